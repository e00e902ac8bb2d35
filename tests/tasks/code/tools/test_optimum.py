from random import Random
from types import SimpleNamespace

import pytest

from makobench.tasks.code.tools import crews, pressroom, racks
from makobench.tasks.code.tools.optimum import hard_problem


def above(least):
    def draw(rng):
        size = rng.random()
        return SimpleNamespace(size=size, hard=lambda: size > least)

    return draw


@pytest.mark.parametrize("seed", range(5))
def test_easy_problems_are_passed_over(seed):
    assert hard_problem(Random(seed), above(0.8))().size > 0.8


def test_there_is_a_problem_even_if_none_is_hard():
    assert not hard_problem(Random(0), above(1))().hard()


def test_the_problem_does_not_depend_on_when_it_is_drawn():
    rng = Random(0)
    late = hard_problem(rng, above(0.5))
    rng.random()
    assert late().size == hard_problem(Random(0), above(0.5))().size


@pytest.mark.parametrize("module", [crews, pressroom, racks])
def test_an_item_that_is_never_started_draws_no_problem(module):
    for item in module.FAMILY.items(0):
        assert item.grade([], None).score == 0
        assert not item.plan.problem.cache_info().currsize
