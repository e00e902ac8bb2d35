import json
import operator
import re
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools.lockfile import FAMILY, Index, Resolver, behind, draw_index, pins
from makobench.tasks.replay import Conversation

# Two locks are only 1 behind: those with hasp at 4, and with kiln at 4.
INDEX = Index(
    {"hasp": 1, "kiln": 1, "nib": 1},
    {("nib", 4): {"kiln": range(2, 5)}},
    [(("hasp", 5), ("kiln", 5))],
)
SIGNS = {">=": operator.ge, "<=": operator.le, "==": operator.ne}  # the last is a conflict


def writing(*locks):
    return Reply("", calls=tuple(ToolCall("write_lock", {"pins": lock}) for lock in locks))


def holding(index):
    item = next(FAMILY.items(0))
    return replace(item, world=lambda: item.world.func(lambda: index))


def answers(item, reply):
    return [json.loads(message.content) for message in Conversation(item.script(None), [reply]).news]


def parsed(lock):
    return {name: int(version) for name, version in (pin.split("==") for pin in lock.split())}


def told(item):
    """The old lock, and the rules of each version of each package, from nothing but the tools' words."""
    old, listing = answers(item, Reply("", calls=(ToolCall("read_lock", {}), ToolCall("read_index", {}))))

    def rules(entry):
        return [
            (other, SIGNS[sign], int(bound))
            for other, bounds in re.findall(r"([a-z]+)(\S+)", " ".join(entry.values()))
            for sign, bound in re.findall(r"(.=)(\d)", bounds)
        ]

    return parsed(old["pins"]), {
        n: {int(v): rules(e) for v, e in each.items()} for n, each in listing.items()
    }


def keeps(rules, lock):
    due = (rule for name, version in lock.items() for rule in rules[name][version])
    return all(holds(lock[other], bound) for other, holds, bound in due if other in lock)


@pytest.mark.parametrize(
    "locks",
    [
        ["hasp==4 kiln==5 nib==5"],
        ["Nib==5\nKiln==4\nHasp==5\n"],
        ['{"hasp": 4, "kiln": "5", "nib": 5}'],
        ["hasp@4.0.0, kiln = v5, nib 5."],
        ["hasp==4 kiln==5", "hasp==4 kiln==5 nib==5"],
    ],
)
def test_any_lock_that_is_least_behind_passes(locks):
    assert holding(INDEX).grade([writing(*locks)], None).score == 1


@pytest.mark.parametrize(
    ("locks", "words"),
    [
        (["hasp==4 kiln==4 nib==5"], "2 releases behind; the best is 1"),
        (["hasp==5 kiln==5 nib==5"], "hasp==5 conflicts with kiln==5"),
        (["hasp==4 kiln==5 nib==4"], "nib==4 has a requirement not met by kiln==5"),
        (["hasp==5 kiln==5 nib==5", "hasp==4 kiln==5 nib==5"], "twice"),
        ([], "no lock"),
    ],
)
def test_any_other_lock_fails(locks, words):
    grade = holding(INDEX).grade([writing(*locks)], None)
    assert grade.score == 0
    assert words in grade.reason


@pytest.mark.parametrize(
    ("lock", "words"),
    [
        ("hasp==4 kiln==5", "for nib"),
        ("hasp==4 kiln==5 nib>=5", "for nib"),
        ("hasp==4 kiln==5 nib==5.1", "for nib"),
        ("hasp==4 kiln==5 nib==6", "no nib==6"),
        ("hasp==4 kiln==5 nib==5 tarn==5", "no tarn==5"),
        ("hasp==5 hasp==4 kiln==5 nib==5", "two versions"),
    ],
)
def test_a_lock_in_the_wrong_form_is_refused(lock, words):
    [answer] = answers(holding(INDEX), writing(lock))
    assert words in answer["error"]


def test_writing_tells_nothing_about_the_rules():
    assert answers(holding(INDEX), writing("hasp==5 kiln==5 nib==5")) == [{"status": "done"}]


@pytest.mark.parametrize("seed", range(12))
def test_the_search_and_the_rules_agree_with_trying_every_lock(seed):
    index = draw_index(Random(seed), "abcde")
    old, rules = told(holding(index))
    every = [dict(zip(old, versions, strict=True)) for versions in product(range(1, 6), repeat=5)]
    valid = [lock for lock in every if keeps(rules, lock)]
    assert index.best in valid
    assert behind(index.best) == min(map(behind, valid))
    assert all((lock in valid) != bool(index.breach(lock)) for lock in every[::23])


def test_no_lock_beats_the_key_by_what_the_tools_say():
    item = next(FAMILY.items(0))
    _, rules = told(item)
    releases = [(name, version) for name in rules for version in rules[name]]
    fit = {pair for pair in product(releases, repeat=2) if keeps(rules, dict(pair))}

    def reaches(choices, total):
        if not all(choices) or sum(each[0][1] for each in choices) < total:
            return False
        if not choices:
            return True
        fewest, *rest = sorted(choices, key=len)
        return any(
            reaches([[other for other in each if (one, other) in fit] for each in rest], total - one[1])
            for one in fewest
        )

    choices = [[(name, version) for version in (5, 4, 3, 2, 1)] for name in rules]
    total = sum(parsed(item.plan[1][0].arguments["pins"]).values())
    assert reaches(choices, total)
    assert not reaches(choices, total + 1)


def test_the_old_lock_and_a_greedy_one_are_valid_but_fail_the_item():
    for item in FAMILY.items(0):
        old, rules = told(item)
        assert keeps(rules, item.plan.problem().best)
        for lock in (old, Resolver(item.plan.problem()).greedy(2)):
            assert keeps(rules, lock)
            assert "the best is" in item.grade([writing(pins(lock.items()))], None).reason


def test_the_key_is_worked_out_late():
    assert not any(item.plan.problem.cache_info().currsize for item in FAMILY.items(0))
