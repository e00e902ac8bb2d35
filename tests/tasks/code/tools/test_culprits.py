import json
from functools import cache
from itertools import combinations
from random import Random

import numpy as np
import pytest
from scipy.optimize import linprog

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools.culprits import FAMILY, Size, draw_history
from makobench.tasks.replay import Conversation


@cache
def items(seed):
    return list(FAMILY.items(seed))


def told(item):
    """By what the tools say: the commits, which builds hold each, and the delay of each build."""
    reads = Reply("", calls=(ToolCall("list_commits", {}), ToolCall("list_builds", {})))
    messages = Conversation(item.script(None), [reads]).request.messages[-2:]
    listed, builds = (json.loads(message.content) for message in messages)
    commits = np.array(listed["commits"].split())
    held = np.array([np.isin(commits, build["commits"].split()) for build in builds], int)
    return commits, held, np.array([build["ms"] - listed["base_ms"] for build in builds])


def key(item):
    return [call.arguments["commit"] for call in item.plan[1]]


def graded(item, commits):
    return item.grade([Reply("", calls=tuple(ToolCall("revert", {"commit": c}) for c in commits))], None)


@pytest.mark.parametrize("seed", range(3))
def test_only_the_key_fits_what_the_tools_say(seed):
    for item in items(seed):
        commits, held, delays = told(item)
        guilty = np.isin(commits, key(item))
        assert f"exactly {guilty.sum()} of" in item.messages[-1].content
        # Even with fractions, and with any number of culprits, the innocent can be given no share.
        most = linprog(guilty - 1, A_eq=held, b_eq=delays)
        assert most.fun == pytest.approx(0, abs=1e-6)
        assert np.linalg.matrix_rank(held[:, guilty]) == guilty.sum()
        slowdowns = most.x[guilty].round()
        assert slowdowns.min() >= 1
        assert (held[:, guilty] @ slowdowns == delays).all()


@pytest.mark.parametrize("seed", range(6))
def test_trying_every_set_finds_only_the_guilty(seed):
    commits = [f"c{n}" for n in range(14)]
    history = draw_history(Random(seed), Size(14, 4, 9), commits, commits[:4])

    def fits(blamed):
        held = np.array([[at in history.held[each] for each in blamed] for at in range(9)], int)
        slowdowns = np.linalg.lstsq(held, history.delays)[0]
        return slowdowns.min() > -1e-6 and np.allclose(held @ slowdowns, history.delays)

    assert list(filter(fits, combinations(commits, 4))) == [tuple(commits[:4])]


def test_one_build_gives_a_start_and_subtraction_does_the_rest():
    for item in items(0):
        commits, held, _ = told(item)
        left = held[:, np.isin(commits, key(item))]
        assert sorted(left.sum(1))[:2] == [1, 2]
        while left.size:
            alone = left[left.sum(1) == 1].any(0)
            assert alone.any()
            left = left[:, ~alone]


def test_blaming_the_likeliest_commits_fails():
    for item in items(0):
        commits, held, delays = told(item)
        for builds in (delays, delays / held.sum(1)):
            ranked = commits[np.argsort(-builds @ held / held.sum(0))].tolist()
            assert graded(item, ranked[: len(key(item))]).score == 0


def test_the_guilty_may_be_reverted_in_any_order_and_an_unknown_id_can_be_mended():
    item = items(0)[0]
    assert graded(item, ["c999", *(commit.upper() for commit in reversed(key(item)))]).score == 1


def test_any_other_set_of_reverts_fails():
    item = items(0)[0]
    first, *rest = key(item)
    innocent = item.lures[0].arguments["commit"]
    for commits in (rest, [innocent, *rest], [first, *rest, innocent], [first, first, *rest]):
        assert graded(item, commits).score == 0
