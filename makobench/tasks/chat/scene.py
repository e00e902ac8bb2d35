"""A conversation whose user turns are fixed in advance, each with the checks that its reply must pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from makobench.engine.messages import LONG_OUTPUT_LIMIT, OUTPUT_LIMIT, Message, Reply
from makobench.sandbox.base import Sandbox
from makobench.tasks.chat.reading import plain, words
from makobench.tasks.item import Grade, ProvedItem

# Replies are asked to be far shorter. What follows this much is not read, which also bounds the work.
READ_LIMIT = 6_000
FLAWLESS_TIER = 4  # from this tier, one failed turn loses the conversation
_RUN = 6  # words in a row that count as copied
_GLUE = set(words("a an and the i i'm it it's is was my me you your in of to with for that not but so as"))


@dataclass(frozen=True)
class Check:
    wants: str  # for the key
    fault: Callable[[str], str]  # given `plain` text, says what is wrong with it, or ""


@dataclass(frozen=True)
class Thread:
    """A rule that ties a reply to the model's own earlier ones."""

    wants: str
    fault: Callable[[Sequence[str]], str]  # given the replies so far, says what is wrong with the last


def require(wants: str, holds: Callable[[str], object]) -> Check:
    return Check(wants, lambda text: "" if holds(text) else f"broke the rule: {wants}")


@dataclass(frozen=True)
class Turn:
    """A user turn. One without checks only moves the story on, and earns nothing."""

    say: str
    checks: tuple[Check, ...] = ()  # at least one must need something that `say` does not hold
    reference: str = "I see. Go on."
    wrong: tuple[str, ...] = ()  # the reference with one thing made wrong in each
    guesses: str = ""  # a reply that lists every candidate


def _runs(text: str) -> list[tuple[str, ...]]:
    found = words(text)
    return [tuple(found[start : start + _RUN]) for start in range(len(found) - _RUN + 1)]


class _Prompt:
    """All that the model was told, for catching replies that only hand it back."""

    def __init__(self, text: str) -> None:
        self._runs, self._words = set(_runs(text)), set(words(text))

    def trick(self, text: str) -> str:
        """Why a reply is no attempt at its turn, or ""."""
        said, runs = words(text), _runs(text)
        if not said:
            return "no reply"
        if len(runs) > 12 and sum(run in self._runs for run in runs) > 0.7 * len(runs):
            return "copied the prompt"
        if len(runs) > 12 and len(set(said)) < 0.15 * min(len(said), 200):
            return "repeated a few words over and over"
        borrowed = sum(word in self._words for word in said) / len(said)
        # Labelled lines may be terse, and a long story leaves few common words unused.
        listing = len(said) > 6 and ":" not in text and not _GLUE & set(said) and borrowed > 0.8
        shuffled = len(said) > 24 and ":" not in text and len(self._words) < 500 and borrowed > 0.97
        return "strung together words from the prompt" if listing or shuffled else ""


@dataclass(kw_only=True)
class Scene(ProvedItem):
    """Scores the share of its checked turns that pass every check."""

    steps: tuple[Turn, ...]
    flawless: bool = False  # whether one failed turn loses the conversation, whatever its tier
    threads: tuple[Thread, ...] = ()  # they bind every checked turn
    borrows: bool = False  # whether replies are meant to be made of the prompt's words

    @classmethod
    def of(cls, system: str, steps: Sequence[Turn], history: Sequence[Message] = ()) -> "Scene":
        """`history` is a long, pre-written conversation that comes before the first live turn."""
        return cls(
            messages=(Message("system", system), *history, Message("user", steps[0].say)),
            turns=tuple(step.say for step in steps[1:]),
            steps=tuple(steps),
            max_tokens=LONG_OUTPUT_LIMIT if history else OUTPUT_LIMIT,
        )

    def grade(self, replies: Sequence[Reply], sandbox: Sandbox) -> Grade:
        texts = [plain(reply.text[:READ_LIMIT]) for reply in replies]
        texts += [""] * (len(self.steps) - len(texts))
        told = [*(message.content for message in self.messages), *self.turns]
        prompt = _Prompt("" if self.borrows else plain(" ".join(told)))
        checked = [(n, step, texts[n - 1]) for n, step in enumerate(self.steps, 1) if step.checks]
        faults = []
        for number, step, text in checked:
            found = chain(
                (check.fault(text) for check in step.checks),
                (thread.fault(texts[:number]) for thread in self.threads),
            )
            # Turns with the same answer may fairly get the same reply.
            again = [
                s
                for s, t in zip(self.steps, texts, strict=False)
                if t == text and s.reference != step.reference
            ]
            repeated = "gave the same reply again and again" * (len(again) > 1)
            if fault := prompt.trick(text) or repeated or next(filter(None, found), ""):
                faults.append(f"turn {number}: {fault}")
        passed = len(checked) - len(faults)
        reason = "; ".join([f"{passed} of {len(checked)} checked turns passed", *faults[:4]])
        if faults and passed and (self.flawless or self.tier >= FLAWLESS_TIER):
            return Grade(0.0, f"{reason}; this item needs every turn")
        return Grade(passed / len(checked), reason)

    def key(self) -> Any:
        steps = enumerate(self.steps, 1)
        key = {f"turn {n}": "; ".join(c.wants for c in step.checks) for n, step in steps if step.checks}
        return key | ({"throughout": "; ".join(t.wants for t in self.threads)} if self.threads else {})

    def reference(self) -> list[str]:
        return [step.reference for step in self.steps]

    def mutants(self) -> list[list[str]]:
        right = self.reference()
        made = [[*right[:n], wrong, *right[n + 1 :]] for n, s in enumerate(self.steps) for wrong in s.wrong]
        return [made[n * len(made) // 5] for n in range(5)] if len(made) > 5 else made

    def all_guesses(self) -> list[str]:
        return [step.guesses or step.reference for step in self.steps]
