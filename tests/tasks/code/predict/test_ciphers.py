import ast
import hashlib
from random import Random
from string import ascii_lowercase

import pytest

from makobench.tasks.code.predict import ciphers
from makobench.tasks.code.predict.item import run, run_cells


@pytest.fixture(scope="module")
def items():
    return list(ciphers.FAMILY.items(0))


def after_each_step(program, statement):
    """The program with a statement after each line of its loop that sets `s`."""
    tree = ast.parse(program)
    rounds = tree.body[-1]
    extra = ast.parse(statement).body
    rounds.body = [
        each for line in rounds.body for each in [line, *extra * ast.unparse(line).startswith("s = ")]
    ]
    return ast.unparse(tree)


def test_the_keys_are_the_same_on_every_python(items):
    keys = [item.key() for item in items]
    assert hashlib.sha256(repr(keys).encode()).hexdigest()[:16] == "23507d64d0ef118b"


def test_the_text_keeps_its_length_and_variety_and_can_be_written_out(items):
    for item in items:
        printed = run_cells(after_each_step(cell, "print(s)") for cell in item.cells)
        texts = [line for output in printed for line in output if line.isalpha()]
        (length,) = set(map(len, texts))
        assert 52 <= length <= 64
        assert min(len(set(text)) for text in texts) >= 16
        assert len(texts) == 24 * len(item.cells)


@pytest.mark.parametrize(
    "slip",
    [
        "s[:{0}] + A[num(s[{0}]) - 1] + s[{0} + 1:]",
        "s[:{0}] + s[{0} + 1:] + s[{0}]",
        "turn(s, 1)",
    ],
    ids=["a wrong letter", "a misplaced letter", "a wrong start"],
)
def test_one_slip_spoils_most_of_the_last_line(items, slip):
    rng = Random(0)
    for item in items:
        step, wrong = rng.randrange(12), slip.format(rng.randrange(40))
        at = rng.randrange(len(item.cells))
        slipping = after_each_step(item.cells[at], f"n += 1\nif n == {step + 1}: s = {wrong}")
        got, wanted = run_cells([*item.cells[:at], f"n = 0\n{slipping}"])[-1][-1], item.key()[at][-1]
        assert sum(a != b for a, b in zip(got, wanted, strict=True)) > 0.7 * len(wanted), item.id


def test_a_text_that_repeats_or_loses_variety_is_refused():
    text = ascii_lowercase * 2
    assert ciphers.lively_end(text, ["s = turn(s, 1)"], 24)
    assert not ciphers.lively_end(text, ["s = turn(s, 2)"], 24)
    assert not ciphers.lively_end(text, ["s = s[1:] + 'a'", "s = s[1:] + 'b'"], 24)


class FirstChoice(Random):
    def choice(self, options):
        return options[0]

    def randint(self, low, high):
        return low


def test_the_steps_give_what_was_worked_out_by_hand():
    rng = FirstChoice()
    steps = [*ciphers._moves(rng, 6), ciphers._block_sort(rng), *ciphers._changes(rng)]
    got = [run("\n".join(ciphers._program("banana", [step.format(k=1)], 1)))[0][2:] for step in steps]
    assert got == ["bnaana", "naanba", "aaabnn", "baaann", "ccppcc", "aznbbb", "namama"]
