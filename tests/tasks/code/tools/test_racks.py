import json
from dataclasses import replace
from itertools import combinations, islice, permutations
from random import Random

import numpy as np
import pytest

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools import racks
from makobench.tasks.code.tools.racks import FAMILY, Row, beams, descend, draw_row, greedy
from makobench.tasks.replay import Conversation

# Either way round, chat belongs in the middle, at a cost of 20. With an end for chat it is 25 or more.
ROW = Row(["ads", "chat", "geo"], {"H1": 2, "H2": 3, "H3": 6}, {("ads", "chat"): 5, ("chat", "geo"): 5})


def placing(pairs):
    return Reply("", calls=tuple(ToolCall("place", {"service": one, "host": host}) for one, host in pairs))


def graded(placements):
    item = next(FAMILY.items(0))
    reply = placing(each.split(":") for each in placements.split())
    return replace(item, world=lambda: item.world.func(lambda: ROW)).grade([reply], None)


def drawn(seed, count):
    return draw_row(Random(seed), [f"s{n}" for n in range(count)], [f"H{n}" for n in range(count)])


@pytest.mark.parametrize(
    "placements",
    ["ads:H1 chat:H2 geo:H3", "Chat:h2 GEO:h1 ads:h3", "ads:H4 tax:H1 ads:H1 chat:H2 geo:H3"],
)
def test_any_cheapest_placement_passes(placements):
    assert graded(placements).score == 1


@pytest.mark.parametrize(
    ("placements", "words"),
    [
        ("chat:H1 ads:H2 geo:H3", "costs 25; the cheapest costs 20"),
        ("ads:H2 chat:H2 geo:H2", "two services on H2"),
        ("ads:H1 chat:H2", "never placed geo"),
        ("ads:H2 ads:H1 chat:H2 geo:H3", "ads twice"),
        ("", "no service"),
    ],
)
def test_any_other_placement_fails(placements, words):
    grade = graded(placements)
    assert grade.score == 0
    assert words in grade.reason


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_search_agrees_with_trying_every_placement(seed):
    row = drawn(seed, 4 + seed % 4)
    every = (dict(zip(row.services, hosts, strict=True)) for hosts in permutations(row.metres))
    assert sorted(row.best.values()) == sorted(row.metres)
    assert row.cost(row.best) == min(map(row.cost, every))


@pytest.mark.parametrize("seed", range(3))
def test_the_key_is_the_cheapest_by_what_the_tools_say(seed, monkeypatch):
    # With so little help from the beam, the bound has to let the key through.
    monkeypatch.setattr(racks, "_WIDE_BEAM", 1)
    row = drawn(seed, 13)
    item = next(FAMILY.items(0))
    world = item.world.func
    item = replace(item, world=lambda: world(lambda: row))
    reads = Reply("", calls=(ToolCall("list_hosts", {}), ToolCall("list_traffic", {})))
    told = Conversation(item.script(None), [reads]).request.messages[-2:]
    hosts, peers = (json.loads(message.content) for message in told)
    bits = {service: 1 << at for at, service in enumerate(peers)}
    pairs = [(bits[one] | bits[other], units) for one in peers for other, units in peers[one].items()]
    # Counted in another way: a service on a host adds its metres times its traffic back, less that onward.
    links = {bit: [(pair, units) for pair, units in pairs if pair & bit] for bit in bits.values()}
    least = {0: 0}
    for metres in hosts["metres"].values():
        before, least = least, {}
        for placed, paid in before.items():
            for bit in (bit for bit in links if not bit & placed):
                cost = paid + metres * sum(units if pair & placed else -units for pair, units in links[bit])
                least[placed | bit] = min(cost, least.get(placed | bit, cost))
    at = {bits[call.arguments["service"]]: hosts["metres"][call.arguments["host"]] for call in row.writes()}
    apart = {one | other: abs(at[one] - at[other]) for one, other in combinations(at, 2)}
    assert [sum(units * apart[pair] for pair, units in pairs)] == list(least.values())


def test_descent_ends_where_no_swap_helps():
    row = drawn(100, 12)
    found = row.placement(descend(row, range(12)))
    swaps = (found | {one: found[other], other: found[one]} for one, other in combinations(found, 2))
    assert row.cost(found) <= min(map(row.cost, swaps))


def test_the_bound_is_the_least_traffic_across_a_gap():
    # More than 16 services, so that the sets are not all tried at once.
    matrix = drawn(0, 18).matrix
    inside = np.arange(1 << 18)[:, None] >> np.arange(18) & 1
    crossing = (inside @ matrix * (1 - inside)).sum(1)
    sizes = inside.sum(1)
    assert list(racks._narrowest(matrix.astype(np.int16))) == [crossing[sizes == n].min() for n in range(19)]


def test_a_search_by_hand_fails_the_item():
    for item in islice(FAMILY.items(0), 3):
        row = item.plan.problem()
        for start in [*beams(row, 40), greedy(row, row.matrix.sum(1).argmin())]:
            found = row.placement(descend(row, start))
            assert "the cheapest costs" in item.grade([placing(found.items())], None).reason
