from dataclasses import replace
from functools import cache
from itertools import permutations
from random import Random

import pytest

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools import pressroom
from makobench.tasks.code.tools.pressroom import FAMILY, Backlog, draw_backlog

# B1 and B2 are alike. They end at minutes 3 and 6 and B3 at 10, for 28 euros; B3 first costs 4 + 14 + 20.
BACKLOG = Backlog(["B1", "B2", "B3"], [2, 2, 3], [2, 2, 1], [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]])


def graded(*turns):
    item = next(FAMILY.items(0))
    world = item.world.func
    replies = [
        Reply("", calls=tuple(ToolCall("queue_job", {"job": job}) for job in turn.split())) for turn in turns
    ]
    return replace(item, world=lambda: world(BACKLOG)).grade(replies, None)


@pytest.mark.parametrize("turns", [["B1 B2 B3"], ["b2 b1 b3"], ["B2", "B1", "B3"]])
def test_any_cheapest_order_passes(turns):
    assert graded(*turns).score == 1


def test_a_mistyped_id_holds_back_the_jobs_after_it():
    assert graded("B1 B7 B3", "B2 B3").score == 1


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("B3 B1 B2", "38 euros; the cheapest costs 28"),
        ("B1 B2", "never queued B3"),
        ("B1 B1 B2 B3", "queued B1 twice"),
    ],
)
def test_any_other_order_fails(order, words):
    grade = graded(order)
    assert grade.score == 0
    assert words in grade.reason


@pytest.mark.parametrize("seed", range(5))
def test_the_key_is_the_cheapest_order_by_what_the_tools_say(seed):
    backlog = draw_backlog(Random(seed), 6)
    (_, listed), (_, table) = backlog.facts()

    def cost(names):
        minute = euros = 0
        for previous, name in zip(["start", *names], names, strict=False):
            printing, penalty = listed["jobs"][name]
            minute += int(table["rows"][previous].split()[table["columns"].split().index(name)]) + printing
            euros += minute * penalty
        return euros

    least = min(map(cost, permutations(listed["jobs"])))
    assert cost([backlog.names[job] for job in backlog.best]) == backlog.cost(backlog.best) == least


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_cuts_off_no_cheaper_order(seed, monkeypatch):
    # With so little help from the beam and the tuning, the last sweep has to find the key.
    monkeypatch.setattr(pressroom, "_BEAM", 1)
    monkeypatch.setattr(pressroom, "_ROUNDS", 8)
    backlog = draw_backlog(Random(seed), 11)

    @cache
    def least(previous, left):
        rate = sum(backlog.penalties[job] for job in left)
        steps = ((job, backlog.setups[previous][job] + backlog.printing[job]) for job in left)
        return min((rate * minutes + least(job, left - {job}) for job, minutes in steps), default=0)

    assert sorted(backlog.best) == list(range(11))
    assert backlog.cost(backlog.best) == least(-1, frozenset(range(11)))


def test_the_key_is_worked_out_late():
    assert not any("best" in vars(item.world.args[0]) for item in FAMILY.items(0))
