"""Guests come and go while things are moved, so that each knows only part of what happened."""

from itertools import combinations
from random import Random

from makobench.tasks.chat.answers import recalls
from makobench.tasks.chat.cast import brevity, prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import batches, listed, material, phrase, pool
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.scene import Scene, Turn
from makobench.tasks.family import Family

# Guests, things, events, and messages that tell them.
SIZES = {2: (3, 2, 9, 3), 3: (4, 3, 30, 4), 4: (7, 4, 240, 8)}
_TRUTH = ["really", "actually", "in fact", "in truth", "unaware", "know", "knowing", "moved", "now"]


class Parlour:
    def __init__(self, rng: Random, guests: int, things: int) -> None:
        self.rng, self.wording = rng, material("witnesses")
        self.guests = rng.sample(pool("people"), guests)
        self.things = rng.sample(list(material("whereabouts")["things"]), things)
        self.spots = rng.sample(self.wording["spots"], things + 4)
        self.present = list(self.guests)
        self.at: dict[str, str] = {}
        # For one guest, or a pair, where they last both saw or heard that a thing was.
        self.known: dict[tuple[frozenset[str], str], str] = {}

    def _learn(self, guests: list[str], thing: str, spot: str) -> None:
        for group in (*combinations(guests, 1), *combinations(guests, 2)):
            self.known[frozenset(group), thing] = spot

    def move(self, thing: str) -> str:
        kind = "move" if thing in self.at else "put"
        spot = self.at[thing] = self.rng.choice([s for s in self.spots if s != self.at.get(thing)])
        self._learn(self.present, thing, spot)
        return phrase(self.rng, self.wording[kind], thing=thing, spot=spot)

    def door(self) -> str:
        away = [guest for guest in self.guests if guest not in self.present]
        if len(self.present) > max(1, self.rng.randrange(len(self.guests))):
            who = self.present.pop(self.rng.randrange(len(self.present)))
            return phrase(self.rng, self.wording["leave"], who=who)
        self.present.append(self.rng.choice(away))
        return phrase(self.rng, self.wording["enter"], who=self.present[-1])

    def note(self) -> str:
        (who, whom), thing = self.rng.sample(self.guests, 2), self.rng.choice(self.things)
        self._learn([who, whom], thing, self.known[frozenset([who]), thing])
        return phrase(self.rng, self.wording["note"], who=who, whom=whom, thing=thing)

    def happen(self, step: int, notes: float) -> str:
        if self.rng.random() < notes:
            return self.note()
        return self.move(self.rng.choice(self.things)) if step % 2 else self.door()

    def ask(self, thing: str, depth: int) -> Turn:
        """About a mistaken belief where there is one, since the truth is too easy a guess."""
        groups = [self.rng.sample(group, depth) for group in combinations(self.guests, depth)]
        mistaken = [group for group in groups if self.known[frozenset(group), thing] != self.at[thing]]
        group = self.rng.choice(mistaken or groups)
        right = self.known[frozenset(group), thing]
        say = phrase(self.rng, self.wording[f"ask{depth}"], who=group[0], whom=group[-1], thing=thing)
        question = Question(["think", "believe", "look", "expect"], _TRUTH)
        rivals = [spot for spot in dict.fromkeys([self.at[thing], *self.spots]) if spot != right]
        return Ask(say, recalls(right, self.spots, question), right, rivals).turn()


def draw(rng: Random, tier: int) -> Scene:
    guests, things, events, messages = SIZES[tier]
    room = Parlour(rng, guests, things)
    news = [room.move(thing) for thing in room.things]
    # At the top tier the notes grow thicker, so that a belief has passed through many hands.
    news += [room.happen(step, (tier == 4) * 0.9 * step / events) for step in range(events)]
    asked = [room.ask(thing, 1 + (tier > 2 and n % 2)) for n, thing in enumerate(room.things)]
    intro = phrase(rng, room.wording["intros"], guests=listed(room.guests))
    system = prompt(intro, room.wording["seeing"], room.wording["notes"] * (tier == 4), brevity(rng))
    return Scene.of(system, [*map(Turn, batches(news, messages)), *asked])


FAMILY = Family("witnesses", "memory", 2, (2, 2, 3, 3, 4, 4, 4), draw)
