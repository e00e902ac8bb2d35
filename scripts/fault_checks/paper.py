"""Suites whose every reply and score is known, since the model that sits them is made to match."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tests.support.parrot import cue, spoken, write_parrot

NAP_SECONDS = 4


@dataclass(frozen=True)
class Question:
    id: str
    score: float
    body: str = ""  # of the function that the model writes, which should return 1. Without one, it is a chat
    turns: int = 1
    reason: str = ""  # words that the stored reason must hold

    def reply(self) -> str:
        if not self.body:
            return f"Paris, for {self.id}."
        code = textwrap.indent(f"import mmap, os, socket, sys, time\n{self.body.strip()}", "    ")
        return f"For {self.id}:\n```python\ndef f():\n{code}\n```"

    def toml(self, number: int) -> str:
        if self.body:
            prompt = json.dumps(f"Write f. {cue(number)}")
            return f'[[function]]\nid = "{self.id}"\nname = "f"\nprompt = {prompt}\ntests = "f() == 1"\n'
        wanted = ["Paris" if turn < self.score * self.turns else "Oslo" for turn in range(self.turns)]
        turns = ", ".join(f'{{say = "{cue(number)}", contains = "{city}"}}' for city in wanted)
        return f'[[conversation]]\nid = "{self.id}"\nturn = [{turns}]\n'


# The long chat keeps a run asking while a fault is injected.
USUAL = (
    Question("long-chat", 0.75, turns=32),
    Question("short-chat", 0.5, turns=2),
    Question("right", 1, "return 1"),
    Question("wrong", 0, "return 2", reason="gave 2"),
)
# Its one program keeps the sandbox busy while a fault is injected.
NAPPING = (Question("chat", 0.5, turns=2), Question("nap", 1, f"time.sleep({NAP_SECONDS})\nreturn 1"))


@dataclass(frozen=True)
class Paper:
    questions: tuple[Question, ...]

    def write(self, suite: Path, model: Path) -> None:
        suite.write_text("".join(question.toml(n) for n, question in enumerate(self.questions)))
        write_parrot(model, [question.reply() for question in self.questions])

    def replies(self) -> dict[tuple[str, int], str]:
        texts = [question.reply() for question in self.questions]
        return {
            (question.id, turn): spoken(texts, number)
            for number, question in enumerate(self.questions)
            for turn in range(question.turns)
        }
