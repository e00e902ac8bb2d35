from dataclasses import replace
from itertools import islice, product
from random import Random

import pytest
from scipy.optimize import milp

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools.crews import FAMILY, Tender, draw_tender

# Ash has time for two jobs and Elm for one. The plans that give Elm B1 or B2 cost 40, and B3 41.
HOURS = dict.fromkeys(product(["B1", "B2", "B3"], ["Ash", "Elm"]), 5)
EUROS = dict(zip(HOURS, [10, 20, 10, 20, 10, 21], strict=True))
PLANTED = {"B1": "Ash", "B2": "Ash", "B3": "Elm"}
TENDER = Tender({"Ash": 10, "Elm": 5}, HOURS, EUROS, [], {"Ash": 2, "Elm": 3}, PLANTED)


def graded(bookings, tender=TENDER):
    item = next(FAMILY.items(0))
    world = item.world.func
    calls = tuple(ToolCall("book", {"job": each[:2], "crew": each[3:]}) for each in bookings.split())
    return replace(item, world=lambda: world(lambda: tender)).grade([Reply("", calls=calls)], None)


@pytest.mark.parametrize(
    "bookings", ["B1:Elm B2:Ash B3:Ash", "b3:ash b2:ELM b1:ash", "B1:Oak B1:Elm B2:Ash B3:Ash"]
)
def test_any_cheapest_plan_passes(bookings):
    assert graded(bookings).score == 1


@pytest.mark.parametrize(
    ("bookings", "words"),
    [
        ("B1:Ash B2:Ash B3:Elm", "the cheapest costs 40"),
        ("B1:Ash B2:Ash B3:Ash", "more than its 10 free hours"),
        ("", "booked no job"),
        ("B1:Ash B2:Ash", "never booked B3"),
        ("B1:Ash B1:Elm B2:Ash B3:Ash", "twice"),
    ],
)
def test_any_other_plan_fails(bookings, words):
    grade = graded(bookings)
    assert grade.score == 0
    assert words in grade.reason


def test_jobs_that_clash_may_not_share_a_crew():
    assert "clash" in graded("B1:Elm B2:Ash B3:Ash", replace(TENDER, clashes=[("B2", "B3")])).reason


@pytest.mark.parametrize("seed", range(20))
def test_the_search_agrees_with_trying_every_plan(seed):
    tender = draw_tender(Random(seed), ["Ash", "Elm", "Oak"], [f"B{n}" for n in range(7)])
    # With hours to spare, the planted plan is seldom the best.
    tender = replace(tender, free={crew: free + seed for crew, free in tender.free.items()})
    plans = (dict(zip(tender.planted, crews, strict=True)) for crews in product(tender.free, repeat=7))
    assert not tender.breach(tender.best)
    assert tender.cost(tender.best) == min(tender.cost(plan) for plan in plans if not tender.breach(plan))


@pytest.mark.parametrize("seed", range(4))
def test_the_key_agrees_with_an_integer_program_of_what_the_tools_say(seed):
    tender = draw_tender(Random(seed), ["Ash", "Elm", "Oak", "Yew"], [f"B{n}" for n in range(13)])
    (_, crews), (_, jobs), (_, quotes) = tender.facts()
    cells = list(product(jobs["jobs"], quotes["columns"]))
    hours, euros = (
        [int(n) for job in jobs["jobs"] for n in quotes[table][job].split()] for table in ("hours", "euros")
    )
    rules = [([job == each for job, _ in cells], 1, 1) for each in jobs["jobs"]]
    for each, free in crews["free_hours"].items():
        rules.append(([n * (crew == each) for n, (_, crew) in zip(hours, cells, strict=True)], 0, free))
        rules += [([job in pair and crew == each for job, crew in cells], 0, 1) for pair in jobs["clashes"]]
    solved = milp(euros, constraints=rules, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
    assert not tender.breach(tender.best)
    assert tender.cost(tender.best) == round(solved.fun)


def test_the_plan_that_the_hours_were_cut_to_fit_fails_the_item():
    for item in islice(FAMILY.items(0), 3):
        calls = [
            ToolCall("book", {"job": job, "crew": crew}) for job, crew in item.plan.problem().planted.items()
        ]
        assert "the cheapest costs" in item.grade([Reply("", calls=tuple(calls))], None).reason


def test_a_few_jobs_are_not_hard():
    assert not TENDER.hard()
