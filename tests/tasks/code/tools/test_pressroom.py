from dataclasses import replace
from functools import cache
from itertools import islice, permutations
from random import Random

import pytest

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools import pressroom
from makobench.tasks.code.tools.pressroom import FAMILY, Backlog, descend, draw_backlog

# B1 and B2 are alike. They end at minutes 3 and 6 and B3 at 10, for 28 euros; B3 first costs 4 + 14 + 20.
BACKLOG = Backlog(["B1", "B2", "B3"], [2, 2, 3], [2, 2, 1], [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]])


def graded(*turns):
    item = next(FAMILY.items(0))
    world = item.world.func
    replies = [
        Reply("", calls=tuple(ToolCall("queue_job", {"job": job}) for job in turn.split())) for turn in turns
    ]
    return replace(item, world=lambda: world(lambda: BACKLOG)).grade(replies, None)


def drawn(seed, count):
    return draw_backlog(Random(seed), [f"B{n}" for n in range(count)])


@pytest.mark.parametrize("turns", [["B1 B2 B3"], ["b2 b1 b3"], ["B2", "B1", "B3"]])
def test_any_cheapest_order_passes(turns):
    assert graded(*turns).score == 1


def test_a_mistyped_id_holds_back_the_jobs_after_it():
    assert graded("B1 B7 B3", "B2 B3").score == 1


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("B3 B1 B2", "38 euros; the cheapest costs 28"),
        ("", "queued no job"),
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
    backlog = drawn(seed, 6)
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
    monkeypatch.setattr(pressroom, "_WIDE_BEAM", 1)
    monkeypatch.setattr(pressroom, "_ROUNDS", 8)
    backlog = drawn(seed, 11)

    @cache
    def least(previous, left):
        rate = sum(backlog.penalties[job] for job in left)
        steps = ((job, backlog.setups[previous][job] + backlog.printing[job]) for job in left)
        return min((rate * minutes + least(job, left - {job}) for job, minutes in steps), default=0)

    assert sorted(backlog.best) == list(range(11))
    assert backlog.cost(backlog.best) == least(-1, frozenset(range(11)))


def test_descent_ends_where_moving_no_job_helps():
    backlog = drawn(0, 12)
    found = descend(backlog, list(range(12)))
    assert sorted(found) == list(range(12))
    for start, end in permutations(range(12), 2):
        moved = list(found)
        moved.insert(end, moved.pop(start))
        assert backlog.cost(moved) >= backlog.cost(found)


def test_descent_from_the_order_by_ratio_misses_the_key():
    for item in islice(FAMILY.items(0), 3):
        backlog = item.plan.problem()
        by_ratio = sorted(backlog.best, key=lambda job: (backlog.printing[job] / backlog.penalties[job], job))
        assert backlog.hard()
        assert backlog.cost(descend(backlog, by_ratio)) > backlog.cost(backlog.best)


def test_a_few_jobs_are_not_hard():
    assert not drawn(0, 6).hard()
