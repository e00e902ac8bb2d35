"""A long story, already played in numbered chapters, which the user keeps rewriting between questions.

No event says what came of it, so every event can still be played after any retcon.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from makobench.engine.messages import OUTPUT_LIMIT, Message
from makobench.tasks.chat.cast import prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import deck, material, phrase
from makobench.tasks.chat.scene import Scene, Turn

_EARLY = 8  # the chapters left for the live retcons, so that each alters most of the story
_TOLD = ["cut", "rename", "postpone", "cut", "withdraw", "rename", "postpone", "rename", "withdraw", "cut"]
_LIVE = ["cut", "cut", "rename", "rename", "rename", "postpone", "postpone", "withdraw"]


@dataclass(frozen=True)
class Event:
    kind: str
    args: tuple[str, ...]
    told: str = ""


@dataclass(frozen=True)
class Retcon:
    kind: str
    chapter: int
    line: str = ""  # the one that is cut
    names: tuple[str, ...] = ()  # the two that trade parts
    after: int = 0  # the chapter that a postponed one follows


Chapters = Mapping[int, Sequence[Event]]
# Every question that could follow these events, always in the same order.
Quiz = Callable[[Sequence[Event]], Sequence[Ask]]


def revised(chapters: Chapters, retcons: Sequence[Retcon]) -> list[Event]:
    """What really happened, in order."""
    story, order = dict(chapters), list(chapters)
    for retcon in {retcon.chapter: retcon for retcon in retcons}.values():
        number = retcon.chapter
        if retcon.kind == "cut":
            story[number] = [event for event in story[number] if event.told != retcon.line]
        elif retcon.kind == "rename":
            other = dict(zip(retcon.names, reversed(retcon.names), strict=True))
            story[number] = [replace(e, args=tuple(other.get(a, a) for a in e.args)) for e in story[number]]
        elif retcon.kind == "postpone":
            order.remove(number)
            order.insert(order.index(retcon.after) + 1, number)
    return [event for number in order for event in story[number]]


class Chronicle:
    def __init__(self, rng: Random, wording: Mapping[str, Any], chapters: Chapters, names: Sequence[str]):
        self._rng, self._wording, self._chapters, self._names = rng, wording, chapters, names
        self._retcons: list[Retcon] = []

    def _retcon(self, kind: str, among: range, latest: int) -> str:
        """No two retcons touch the same chapter, unless one withdraws the other, so none can clash."""
        rng, touched = self._rng, {n for retcon in self._retcons for n in (retcon.chapter, retcon.after)}
        if kind == "withdraw":
            last = {retcon.chapter: retcon.kind for retcon in self._retcons}
            # Never a live one, which would only bring back a story that has been worked out already.
            retcon = Retcon(kind, rng.choice([n for n in last if last[n] != kind and n > _EARLY]))
        else:
            number = rng.choice([n for n in among if n not in touched])
            lines = [event.told for event in self._chapters[number]]
            named = [name for name in self._names if any(name in e.args for e in self._chapters[number])]
            later = [n for n in range(max(number, _EARLY) + 1, latest + 1) if n not in touched]
            if kind == "postpone" and later:
                retcon = Retcon(kind, number, after=rng.choice(later))
            elif kind == "rename" and len(named) > 1:
                retcon = Retcon(kind, number, names=tuple(rng.sample(named, 2)))
            else:
                unique = [line for line in lines if " ".join(lines).count(line) == 1]
                retcon = Retcon("cut", number, rng.choice(unique))
        self._retcons.append(retcon)
        return phrase(rng, material("chronicle")[retcon.kind], unit=self._wording["unit"], **vars(retcon))

    def _history(self) -> list[Message]:
        rng, wording, history = self._rng, self._wording, []
        openings, colour = deck(rng, wording["openings"]), deck(rng, wording["colour"])
        slots = {name: deck(rng, values) for name, values in wording["slots"].items()}
        # Every other chapter at most, so that an untouched one is always to be had.
        places = sorted(rng.sample(range(_EARLY + 3, len(self._chapters) + 1, 2), len(_TOLD)))
        kinds = dict(zip(places, _TOLD, strict=True))
        for number, events in self._chapters.items():
            said = [f"{wording['unit'].title()} {number}.", next(openings), *(event.told for event in events)]
            if number in kinds:
                said.append(self._retcon(kinds[number], range(_EARLY + 1, number), number))
            told = [phrase(rng, [next(colour)], **{n: next(d) for n, d in slots.items()}) for _ in range(4)]
            history += [Message("user", " ".join(said)), Message("assistant", " ".join(told))]
        return history

    def _turns(self, quiz: Quiz, questions: int) -> list[Turn]:
        """Each answer differs from the one before its retcon, and from that of the story as first told."""
        first, before = quiz(revised(self._chapters, [])), quiz(revised(self._chapters, self._retcons))
        asked: list[Ask] = []
        turns = []
        for kind in self._rng.sample(_LIVE, questions):
            lead = self._retcon(kind, range(1, _EARLY + 1), len(self._chapters))
            now = quiz(revised(self._chapters, self._retcons))
            fresh = [
                replace(ask, rivals=list(dict.fromkeys([stale.right, naive.right, *ask.rivals])))
                for ask, stale, naive in zip(now, before, first, strict=True)
                if ask.right not in (stale.right, naive.right)
                and not any(ask.right == old.right or ask.say == old.say for old in asked)
            ]
            if not fresh:
                return []
            asked.append(self._rng.choice(fresh))
            turns.append(asked[-1].turn(lead=lead))
            before = now
        return turns

    def scene(self, system: str, quiz: Quiz, questions: int) -> Scene | None:
        """None if a live retcon leaves nothing new to ask."""
        history = self._history()
        if not (turns := self._turns(quiz, questions)):
            return None
        rules = material("chronicle")["rules"].format(unit=self._wording["unit"])
        scene = Scene.of(prompt(system, rules), turns, history)
        # Each answer takes a replay of the story, and the history is short enough to leave room for one.
        scene.max_tokens = OUTPUT_LIMIT
        return scene
