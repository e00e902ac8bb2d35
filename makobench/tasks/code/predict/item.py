"""The item that every Predict family makes, and the running of its program."""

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
_FULL = (
    "What does this Python 3 program print?\n\n```python\n{}\n```\n\n"
    "End your reply with the exact output, and nothing else, in one code block."
)


def run(program: str) -> list[str]:
    """The lines printed by a program that we generated. Never give it a model's text."""
    printed = io.StringIO()
    exec(program, {"__name__": "program", "print": partial(print, file=printed)})
    return printed.getvalue().splitlines()


@dataclass(kw_only=True)
class Prediction(ProvedItem):
    program: str

    @cached_property
    def output(self) -> list[str]:
        return run(self.program)

    def key(self) -> list[str]:
        return self.output

    def grade(self, replies: Sequence[Reply], sandbox: Sandbox) -> Grade:
        reply = replies[-1]
        try:
            lines = stated_output(reply.text, self.output, finished=reply.finish == "stop")
        except SeveralGuesses:
            return Grade(0.0, "gave several guesses, not one output")
        if not lines:
            return Grade(0.0, "stated no output")
        answer = "\n".join(lines)[:2_000]
        for number, (got, wanted) in enumerate(zip(lines, self.output, strict=False), 1):
            if tidy(got) != tidy(wanted):
                return Grade(0.0, f"line {number} is `{wanted}`, not `{one_line(got, 60)}`", answer)
        if len(lines) != len(self.output):
            return Grade(0.0, f"gave {len(lines)} lines; the program prints {len(self.output)}", answer)
        return Grade(1.0, "the exact output", answer)

    def reference(self) -> list[str]:
        return [_block(self.output)]

    def mutants(self) -> list[list[str]]:
        lines = self.output
        wrong = [
            [_nudge(lines[0], 1), *lines[1:]],
            [*lines[:-1], _nudge(lines[-1], 2)],
            [*lines, lines[-1]],
            lines[:-1],
            lines[::-1],
        ]
        return [[_block(each)] for each in wrong if each != lines]

    def all_guesses(self) -> list[str]:
        guesses = [[*self.output[:-1], _nudge(self.output[-1], by)] for by in (1, 2)]
        return ["The output is\n" + "\nor\n".join(map(_block, [*guesses, self.output]))]


def _block(lines: list[str]) -> str:
    return "\n".join(["```", *lines, "```"])


def _nudge(line: str, by: int) -> str:
    changed = re.sub(r"\d+", lambda found: str(int(found[0]) + by), line, count=1)
    return changed if changed != line else line + "x" * by


def prediction(lines: Iterable[str]) -> Prediction:
    """The item for a program above tier 1."""
    program = "\n".join(lines)
    return Prediction(messages=(Message("user", _FULL.format(program)),), program=program)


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
