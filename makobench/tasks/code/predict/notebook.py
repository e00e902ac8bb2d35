"""A long trace, spread over the cells of a notebook: one cell a turn, and all must be right.

A model's hidden thinking is not sent back to it. So a cell may use only the definitions of earlier cells,
and the values that the cell before it printed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from makobench.engine.messages import Message, Reply
from makobench.sandbox.base import Sandbox
from makobench.tasks.code.predict.item import (
    ENDING,
    QUESTION,
    block,
    grade_output,
    hedged,
    run_cells,
    wrong_outputs,
)
from makobench.tasks.item import Grade, ProvedItem, Script

_NEXT = (
    "That is right. The next cell runs in the same interpreter, after everything above. "
    "What does this cell print?\n\n```python\n{}\n```\n\n"
    "Your earlier replies are shown without their working; take the room you need to work this one out. "
    + ENDING
)


@dataclass(kw_only=True)
class Notebook(ProvedItem):
    cells: tuple[str, ...]

    @cached_property
    def outputs(self) -> list[list[str]]:
        return run_cells(self.cells)

    def key(self) -> list[list[str]]:
        return self.outputs

    def script(self, sandbox: Sandbox) -> Script:
        history = list(self.messages)
        reply = yield self.request(history)
        for turn, output in zip(self.turns, self.outputs, strict=False):
            if not grade_output(reply, output).score:
                return
            # Without its working, which would fill the context of a model that thinks aloud.
            history += [Message("assistant", block(output)), Message("user", turn)]
            reply = yield self.request(history)

    def grade(self, replies: Sequence[Reply], sandbox: Sandbox) -> Grade:
        for at, output in enumerate(self.outputs):
            grade = grade_output(replies[at], output) if at < len(replies) else Grade(0.0, "not answered")
            if not grade.score:
                return replace(grade, reason=f"cell {at + 1} of {len(self.cells)}: {grade.reason}")
        return replace(grade, reason=f"the exact output of all {len(self.cells)} cells")

    def reference(self) -> list[str]:
        return [block(output) for output in self.outputs]

    def mutants(self) -> list[list[str]]:
        right = self.reference()
        return [
            [*right[:at], block(wrong), *right[at + 1 :]]
            for at, output in enumerate(self.outputs)
            for wrong in wrong_outputs(output)
        ]

    def all_guesses(self) -> list[str]:
        return [hedged(output) for output in self.outputs]


def notebook(cells: Iterable[Iterable[str]]) -> Notebook:
    first, *later = ("\n".join(lines) for lines in cells)
    opening = (Message("user", QUESTION.format(first)),)
    return Notebook(messages=opening, turns=tuple(map(_NEXT.format, later)), cells=(first, *later))
