"""A long journey, already played, in which a few things change hands among the travellers."""

from collections.abc import Iterator, Sequence
from random import Random
from string import Formatter

from makobench.engine.messages import Message
from makobench.tasks.chat.material import deck, material, phrase, pool
from makobench.tasks.chat.memory.whereabouts import Whereabouts
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import Family

# The length of a history in characters, least and most. The longest leaves room for the live turns
# within the prompt limit, on the least thrifty of the common tokenizers.
LENGTHS = {1: (16_000, 17_000), 2: (40_000, 48_000), 3: (52_000, 64_000), 4: (72_000, 74_000)}
SIZES = {1: (4, 0), 2: (4, 6), 3: (6, 24), 4: (9, 150)}  # things and events


class Journey:
    """Tells episodes. Each has its own town, stranger and troubles, which its sentences share."""

    def __init__(self, rng: Random, party: Sequence[str]) -> None:
        self._rng, self._party = rng, party
        story = material("saga")
        self._slots = {name: deck(rng, values) for name, values in story["slots"].items()}
        self._slots |= {"town": deck(rng, pool("towns")), "stranger": deck(rng, pool("surnames"))}
        self._episodes, self._colour = deck(rng, story["episode"]), deck(rng, story["colour"])

    def _fill(self, text: str, cast: dict[str, str]) -> str:
        for _, name, _, _ in Formatter().parse(text):
            if name and name not in cast:
                cast[name] = next(self._slots[name])
        return phrase(self._rng, [text], **cast)

    def exchanges(self) -> Iterator[tuple[str, str]]:
        while True:
            episode = next(self._episodes)
            cast = dict(zip(("friend", "other"), self._rng.sample(self._party, 2), strict=True))
            for said, told in episode["beats"]:
                colour = [next(self._colour) for _ in range(self._rng.randint(1, 3))]
                extra = (self._fill(line, {"friend": self._rng.choice(self._party)}) for line in colour)
                yield self._fill(said, cast), " ".join([self._fill(told, cast), *extra])


def _history(rng: Random, party: Sequence[str], news: Sequence[str], length: int) -> list[Message]:
    story, left = [], length - sum(map(len, news))
    for said, told in Journey(rng, party).exchanges():
        story.append([said, told])
        if (left := left - len(said) - len(told)) < 0:
            break
    # The last tenth holds no news, so that no answer is close at hand.
    for place, sentence in zip(
        sorted(rng.choices(range(len(story) * 9 // 10), k=len(news))), news, strict=True
    ):
        story[place][0] += f" {sentence}"
    return [
        message for said, told in story for message in (Message("user", said), Message("assistant", told))
    ]


def draw(rng: Random, tier: int) -> Scene:
    things, events = SIZES[tier]
    party = rng.sample(pool("people"), things + 1)
    world = Whereabouts(rng, "keepers", things, party)
    news = world.start() + [world.happen(tier) for _ in range(events)]
    news += [world.strike() for _ in range(tier - 1)]
    history = _history(rng, party, news, rng.randint(*LENGTHS[tier]))
    asked = [world.ask(thing, oblique=tier > 1) for thing in world.scattered(4)]
    intro = phrase(rng, material("saga")["intros"], party=", ".join(sorted(party)))
    return Scene.of(f"{intro} When I ask a plain question, answer it in a sentence.", asked, history)


FAMILY = Family("saga", "memory", 2, (1, 1, 2, 2, 3, 3, 4, 4), draw)
