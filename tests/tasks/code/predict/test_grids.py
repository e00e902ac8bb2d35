import hashlib
import re
from random import Random

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.code.predict.grids import FAMILY
from makobench.tasks.code.predict.item import run_cells

ITEMS = list(FAMILY.items(0))
HEAD = "    h, w = len(g), len(g[0])\n"  # the first line of every generation

each_item = pytest.mark.parametrize("item", ITEMS, ids=lambda item: item.id)


def with_line(item, line):
    """What the item's cells print, with one more line at the start of every generation."""
    assert all(cell.count(HEAD) == 1 for cell in item.cells)
    return run_cells(cell.replace(HEAD, f"{HEAD}    {line}\n") for cell in item.cells)


def generations(item):
    """For each turn, the grid before each generation, as rows of digits."""
    printed = with_line(item, "print(*(''.join(map(str, row)) for row in g))")
    return [
        [line.split() for line in lines[: -len(key)]] for lines, key in zip(printed, item.key(), strict=True)
    ]


def share_changed(lines, key):
    pairs = list(zip(" ".join(lines).split(), " ".join(key).split(), strict=True))
    return sum(one != other for one, other in pairs) / len(pairs)


def test_the_keys_are_the_same_on_every_python():
    """The digest changes only with the family's revision."""
    keys = [item.key() for item in ITEMS]
    assert hashlib.sha256(repr(keys).encode()).hexdigest()[:16] == "880feb4b9e67ae64"


def test_each_turn_can_be_worked_through_in_one_reply():
    updates = [len(trace) * len("".join(trace[0])) for item in ITEMS for trace in generations(item)]
    assert 350 < min(updates) < max(updates) < 600


@each_item
def test_the_grid_never_settles_or_cycles(item):
    grids = ["".join(grid) for trace in generations(item) for grid in trace]
    assert len(set(grids)) == len(grids)
    assert all(max(map(grid.count, set(grid))) < len(grid) / 2 for grid in grids)


@each_item
def test_one_wrong_digit_spoils_most_of_the_grid_that_its_turn_prints(item):
    rng, count = Random(item.id), len(generations(item)[0])
    for at, key in enumerate(item.key()):
        digit = f"g[{rng.randrange(7)}][{rng.randrange(7)}]"
        slipped = with_line(item, f"if t == {at * count}: {digit} = abs({digit} - 1)")
        assert share_changed(slipped[at], key) > 0.5


@each_item
@pytest.mark.parametrize("old", ["g", "[row[:] for row in g]"], ids=["in place", "copied"])
def test_it_matters_which_generations_read_a_copy(item, old):
    for at, key in enumerate(item.key()):
        changed = re.sub(r"old = .*", f"old = {old}", item.cells[at])
        assert share_changed(run_cells([*item.cells[:at], changed])[-1], key) > 0.5


@each_item
@pytest.mark.parametrize("form", ["t={}\n{}", "Generation {}:\n```\n{}\n```"], ids=["bare", "fenced"])
def test_a_reply_that_shows_every_generation_is_graded_by_its_last_grid(item, form):
    workings = [
        "\n".join(form.format(t, "\n".join(grid)) for t, grid in enumerate(trace))
        for trace in generations(item)
    ]
    for answers, score in [(item.reference(), 1), (item.mutants()[-1], 0)]:
        texts = [
            f"{working}\nThe output:\n{answer}" for working, answer in zip(workings, answers, strict=True)
        ]
        assert item.grade([Reply(text, text) for text in texts], None).score == score
