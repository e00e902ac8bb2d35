import json
from dataclasses import replace
from itertools import combinations, permutations
from random import Random

import pytest

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools.racks import FAMILY, Row, descend, draw_row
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


def test_the_key_is_the_cheapest_by_what_the_tools_say():
    item = min(FAMILY.items(0), key=lambda item: len(item.plan[1]))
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
    at = {bits[call.arguments["service"]]: hosts["metres"][call.arguments["host"]] for call in item.plan[1]}
    apart = {one | other: abs(at[one] - at[other]) for one, other in combinations(at, 2)}
    assert [sum(units * apart[pair] for pair, units in pairs)] == list(least.values())


def test_descent_ends_where_no_swap_helps():
    row = drawn(100, 12)
    found = row.placement(descend(row, 0))
    swaps = (found | {one: found[other], other: found[one]} for one, other in combinations(found, 2))
    assert row.cost(found) <= min(map(row.cost, swaps))


def test_descent_from_the_quietest_service_fails_the_item():
    for item in FAMILY.items(0):
        row = item.plan.row()
        found = row.placement(descend(row, row.matrix.sum(1).argmin()))
        assert "the cheapest costs" in item.grade([placing(found.items())], None).reason


def test_the_key_is_worked_out_late():
    assert not any(item.plan.row.cache_info().currsize for item in FAMILY.items(0))
