import ast
import subprocess
import sys

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.code.predict import ciphers, coroutines, grids, pipelines
from makobench.tasks.code.predict.item import run
from makobench.tasks.code.predict.notebook import notebook
from makobench.tasks.replay import play

FAMILIES = [ciphers.FAMILY, coroutines.FAMILY, grids.FAMILY, pipelines.FAMILY]
SMALL = notebook([["x = 2", "print(x, 1)"], ["x *= 5", "print(x, 2)"], ["print(x + 1, 3)"]])

# The state that a reader can rebuild from the lines that a cell printed, each split into words.
RESTORED = {
    "ciphers": lambda lines: f"s = '{lines[-1][1]}'",
    "coroutines": lambda lines: f"jobs = []\nx, t, *row = {', '.join(lines[-1])}",
    "grids": lambda lines: f"g = {[[int(digit) for digit in line] for line in lines]}",
    "pipelines": lambda lines: f"x, *row = {', '.join(lines[-1][2:])}",
}

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def definitions(cells):
    """The functions, classes and constants of some cells, and none of their state."""
    return [
        ast.unparse(node)
        for node in ast.parse("\n".join(cells)).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef) or ast.unparse(node).startswith(("A =", "num ="))
    ]


@each_family
def test_the_cells_run_as_one_script_print_the_key_and_nothing_else(family):
    """Generators that are still suspended at the end are closed, which must print nothing."""
    for item in family.items(1):
        command = [sys.executable, "-IS", "-c", "\nprint()\n".join(item.cells)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
        outputs = [output.splitlines() for output in done.stdout.split("\n\n")]
        assert (outputs, done.stderr) == (item.key(), ""), item.id


@each_family
def test_a_cell_needs_only_earlier_definitions_and_the_last_printed_output(family):
    for item in family.items(2):
        for at in range(1, len(item.cells)):
            state = RESTORED[family.name]([line.split() for line in item.key()[at - 1]])
            afresh = "\n".join([*definitions(item.cells[:at]), state, item.cells[at]])
            assert run(afresh) == item.key()[at], item.id


@each_family
def test_every_seed_climbs_from_four_turns_to_six(family):
    one, other = ([1 + len(item.turns) for item in family.items(seed)] for seed in (1, 2))
    assert one == other == sorted(one)
    assert set(one) == {4, 5, 6}


@pytest.mark.parametrize(
    ("texts", "score", "reason"),
    [
        (["2 1", "10 2", "11 3"], 1, "the exact output of all 3 cells"),
        (["3 1"], 0, "cell 1 of 3: line 1 should be `2 1`, not `3 1`"),
        (["2 1", ""], 0, "cell 2 of 3: stated no output"),
        (["2 1", "10 2", "10 3"], 0, "cell 3 of 3: line 1 should be `11 3`, not `10 3`"),
    ],
)
def test_it_ends_at_the_last_cell_or_the_first_wrong_answer(texts, score, reason):
    conversation = play(SMALL, texts, None)
    assert (conversation.request, conversation.failure, len(conversation.replies)) == (None, "", len(texts))
    grade = SMALL.grade(conversation.replies, None)
    assert (grade.score, grade.reason) == (score, reason)


def test_a_right_beginning_earns_nothing():
    assert SMALL.grade([Reply("2 1", "2 1")], None).score == 0


def test_the_history_keeps_the_output_of_a_reply_and_not_its_working():
    conversation = play(SMALL, ["Let me see. " * 5_000 + "\n```\n2 1\n```"], None)
    assert [message.content for message in conversation.request.messages[1:]] == [
        "```\n2 1\n```",
        SMALL.turns[0],
    ]
    assert [message.content for message in conversation.news] == [SMALL.turns[0]]
