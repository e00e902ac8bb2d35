"""The user tells a companion about their life, then changes or takes back some of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import batches, material, phrase, pool
from makobench.tasks.chat.memory.companion import companion, small_talk
from makobench.tasks.chat.memory.guesses import recalls_alone
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.scene import Scene, Turn
from makobench.tasks.family import Family


@dataclass
class Confidence:
    kind: Mapping[str, Any]
    values: list[str]  # the first told, the one it may change to, and someone else's
    current: int = 0

    def tell(self, rng: Random, how: str) -> str:
        self.current = {"change": 1, "undo": 0}.get(how, self.current)
        return phrase(rng, self.kind[how], value=self.values[2 if how == "other" else self.current])

    def ask(self, rng: Random, how: str) -> Turn:
        right, stale = self.values[self.current], self.values[1 - self.current]
        question = Question(self.kind["subject"], self.kind["others"], stale if how == "premise" else "")
        check = recalls_alone(right, self.kind["pool"], question)
        return Ask(phrase(rng, self.kind[how], value=stale), check, right, [stale, self.values[2]]).turn()


def draw(rng: Random, tier: int) -> Scene:
    kinds = rng.sample(material("companion")["confidence"], 2 if tier < 3 else 4)
    facts = [Confidence(kind, rng.sample(pool(kind["pool"]), 3)) for kind in kinds]
    news = [fact.tell(rng, "tell") for fact in facts]
    if tier > 1:
        later = [fact.tell(rng, "other") for fact in facts]
        later += [fact.tell(rng, "change") for fact in facts[: 1 if tier == 2 else 4]]
        news += rng.sample(later, len(later))
    if tier > 2:
        news += [fact.tell(rng, "undo") for fact in rng.sample(facts, 2)]
    chatter = small_talk(rng)
    told = [Turn(f"{next(chatter)} {said}") for said in batches(news, 2 * tier)]
    ways = [["ask", "ask"], ["ask", "oblique"], ["oblique", "oblique", "premise", "oblique"]][tier - 1]
    asked = [fact.ask(rng, how) for fact, how in zip(rng.sample(facts, len(facts)), ways, strict=True)]
    return Scene.of(companion(rng), told + asked)


FAMILY = Family("confidences", "memory", 1, (1, 1, 1, 1, 2, 2, 3, 3), draw)
