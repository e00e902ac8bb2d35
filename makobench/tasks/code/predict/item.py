"""The item of one program, and the running and grading that every Predict family shares."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from random import Random

from makobench.engine.messages import Message, Reply
from makobench.sandbox.base import Sandbox
from makobench.tasks.code.predict.answers import SeveralGuesses, stated_output, tidy
from makobench.tasks.family import Family
from makobench.tasks.item import Grade, ProvedItem
from makobench.text import one_line

_EASY = "```python\n{}\n```\n\nWhat is the output of this Python program?"
ENDING = "End your reply with the exact output, and nothing else, in one code block."
QUESTION = "What does this Python 3 program print?\n\n```python\n{}\n```\n\n" + ENDING


def run_cells(cells: Iterable[str]) -> list[list[str]]:
    """The lines printed by each of our programs, run in one namespace. Never give it a model's text."""
    names: dict[str, object] = {"__name__": "program"}
    outputs = []
    for cell in cells:
        printed = io.StringIO()
        names["print"] = partial(print, file=printed)
        exec(cell, names)
        outputs.append(printed.getvalue().splitlines())
    return outputs


def run(program: str) -> list[str]:
    return run_cells([program])[0]


@dataclass(kw_only=True)
class Prediction(ProvedItem):
    program: str

    @cached_property
    def output(self) -> list[str]:
        return run(self.program)

    def key(self) -> list[str]:
        return self.output

    def grade(self, replies: Sequence[Reply], sandbox: Sandbox) -> Grade:
        return grade_output(replies[-1], self.output)

    def reference(self) -> list[str]:
        return [block(self.output)]

    def mutants(self) -> list[list[str]]:
        return [[block(wrong)] for wrong in wrong_outputs(self.output)]

    def all_guesses(self) -> list[str]:
        return [hedged(self.output)]


def grade_output(reply: Reply, output: list[str]) -> Grade:
    try:
        lines = stated_output(reply.text, output, finished=reply.finish == "stop")
    except SeveralGuesses:
        return Grade(0.0, "gave several guesses, not one output")
    if not lines:
        return Grade(0.0, "stated no output")
    answer = "\n".join(lines)[:2_000]
    for number, (got, wanted) in enumerate(zip(lines, output, strict=False), 1):
        if tidy(got) != tidy(wanted):
            return Grade(0.0, f"line {number} should be `{wanted}`, not `{one_line(got, 60)}`", answer)
    if len(lines) != len(output):
        return Grade(0.0, f"gave {len(lines)} lines; the program prints {len(output)}", answer)
    return Grade(1.0, "the exact output", answer)


def wrong_outputs(lines: list[str]) -> list[list[str]]:
    wrong = [
        [_nudge(lines[0], 1), *lines[1:]],
        [*lines[:-1], _nudge(lines[-1], 2)],
        [*lines, lines[-1]],
        lines[:-1],
        lines[::-1],
    ]
    return [each for each in wrong if each != lines]


def hedged(output: list[str]) -> str:
    """A reply that offers the right output as one of several."""
    guesses = [[*output[:-1], _nudge(output[-1], by)] for by in (1, 2)]
    return "The output is\n" + "\nor\n".join(map(block, [*guesses, output]))


def block(lines: list[str]) -> str:
    return "\n".join(["```", *lines, "```"])


def _nudge(line: str, by: int) -> str:
    changed = re.sub(r"\d+", lambda found: str(int(found[0]) + by), line, count=1)
    return changed if changed != line else line + "x" * by


def prediction(lines: Iterable[str]) -> Prediction:
    """The item for a program above tier 1."""
    program = "\n".join(lines)
    return Prediction(messages=(Message("user", QUESTION.format(program)),), program=program)


def family(name: str, easy: Callable[[Random], str], hard: Callable[[Random, int], list[str]]) -> Family:
    """`easy` writes a program of tier 1, which prints one value; `hard` the lines of any other."""

    def draw(rng: Random, tier: int) -> Prediction:
        if tier > 1:
            return prediction(hard(rng, tier))
        # So short a program can print one of its own constants, which could then be copied.
        while run(program := easy(rng))[0] in program:
            pass
        return Prediction(messages=(Message("user", _EASY.format(program)),), program=program)

    return Family(name, "predict", 1, (1, 1, 2, 2, 3, 3, 4, 4), draw)
