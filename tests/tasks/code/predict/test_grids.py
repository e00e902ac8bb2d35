import hashlib
import subprocess
import sys
from random import Random

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.code.predict.grids import FAMILY
from makobench.tasks.code.predict.item import run

ITEMS = list(FAMILY.items(0))
HEAD = "    h, w = len(g), len(g[0])\n"  # the first line of every generation

each_item = pytest.mark.parametrize("item", ITEMS, ids=lambda item: item.id)


def with_line(item, line):
    """The item's program, with one more line at the start of every generation."""
    assert item.program.count(HEAD) == 1
    return item.program.replace(HEAD, f"{HEAD}    {line}\n")


def generations(item):
    """The grid before each generation, as rows of digits."""
    printed = run(with_line(item, "print(*(''.join(map(str, row)) for row in g))"))
    return [line.split() for line in printed[: -len(item.key())]]


def share_changed(lines, key):
    pairs = list(zip(" ".join(lines).split(), " ".join(key).split(), strict=True))
    return sum(one != other for one, other in pairs) / len(pairs)


@each_item
def test_the_program_run_as_a_script_prints_the_key(item):
    command = [sys.executable, "-IS", "-c", item.program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert (done.stdout.splitlines(), done.stderr) == (item.key(), "")


def test_the_keys_are_the_same_on_every_python():
    """The digest changes only with the family's revision."""
    keys = [item.key() for item in ITEMS]
    assert hashlib.sha256(repr(keys).encode()).hexdigest()[:16] == "a4eab86dc82035c4"


def test_the_items_grow_but_can_be_worked_through_in_one_reply():
    traces = [generations(item) for item in ITEMS]
    updates = [len(trace) * len("".join(trace[0])) for trace in traces]
    assert len(updates) == 12
    assert 2 * updates[0] < updates[-1] == max(updates) < 700


@each_item
def test_the_grid_never_settles_or_cycles(item):
    grids = ["".join(grid) for grid in generations(item)]
    assert len(set(grids)) == len(grids)
    assert all(max(map(grid.count, set(grid))) < len(grid) / 2 for grid in grids)


@each_item
def test_one_wrong_cell_spoils_most_of_the_final_grid(item):
    rng, count = Random(item.id), len(generations(item))
    for t in (0, count - 6):
        cell = f"g[{rng.randrange(7)}][{rng.randrange(7)}]"
        slipped = with_line(item, f"if t == {t}: {cell} = abs({cell} - 1)")
        assert share_changed(run(slipped), item.key()) > 0.5


@each_item
@pytest.mark.parametrize("old", ["g", "[row[:] for row in g]"], ids=["in place", "copied"])
def test_it_matters_which_generations_read_a_copy(item, old):
    lines = [
        f"    old = {old}" if line.startswith("    old =") else line for line in item.program.split("\n")
    ]
    assert share_changed(run("\n".join(lines)), item.key()) > 0.5


@each_item
@pytest.mark.parametrize("form", ["t={}\n{}", "Generation {}:\n```\n{}\n```"], ids=["bare", "fenced"])
def test_a_reply_that_shows_every_generation_is_graded_by_its_last_grid(item, form):
    working = "\n".join(form.format(t, "\n".join(grid)) for t, grid in enumerate(generations(item)))
    for answer, score in [(item.reference()[0], 1), (item.mutants()[0][0], 0)]:
        text = f"{working}\nThe output:\n{answer}"
        assert item.grade([Reply(text, text, finish="stop")], None).score == score
