"""Dancers trade masks, places and secret suspicions, and are seldom called by their own names."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from random import Random

from makobench.tasks.chat.answers import recalls
from makobench.tasks.chat.cast import prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase, pool
from makobench.tasks.chat.memory.chronicle import Chronicle, Event
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import ladder

DANCES, EVENTS = 32, 14
SIZES = [(10, 7), (10, 8), (11, 8), (12, 7), (12, 8), (12, 8)]  # dancers and questions
_KINDS = ["masks"] * 3 + ["places"] * 3 + ["either", "suspect", "suspect", "whisper", "relent"]
_RELATIONS = ["self"] * 3 + ["behind", "ahead", "suspect", "suspect"]


class Ball:
    def __init__(self, ring: Sequence[str], masks: Sequence[str], suspects: Sequence[str]) -> None:
        self.ring = list(ring)  # each is directly behind the one before
        self.masks = dict(zip(ring, masks, strict=True))
        self.suspects = dict(zip(ring, suspects, strict=True))
        self._former = dict(self.suspects)

    def who(self, relation: str, base: str) -> str:
        """`base` is a dancer's name or a mask."""
        dancer = base if base in self.masks else next(d for d, mask in self.masks.items() if mask == base)
        if relation == "suspect":
            return self.suspects[dancer]
        step = {"self": 0, "behind": 1, "ahead": -1}[relation]
        return self.ring[(self.ring.index(dancer) + step) % len(self.ring)]

    def _suspect(self, dancer: str, suspect: str) -> None:
        if suspect not in (dancer, self.suspects[dancer]):
            self._former[dancer], self.suspects[dancer] = self.suspects[dancer], suspect

    def play(self, event: Event) -> None:
        a, b = self.who(*event.args[:2]), self.who(*event.args[2:4])
        kind = event.kind
        if kind == "either":
            kind = "masks" if self.masks[event.args[4]] in material("masquerade")["birds"] else "places"
        if kind == "masks":
            self.masks[a], self.masks[b] = self.masks[b], self.masks[a]
        elif kind == "places":
            self.ring = [{a: b, b: a}.get(dancer, dancer) for dancer in self.ring]
        elif kind == "suspect":
            self._suspect(a, b)
        elif kind == "whisper":
            self._suspect(b, self.suspects[a])
        else:
            self._suspect(a, self._former[a])


def _event(rng: Random, dancers: Sequence[str], masks: Sequence[str]) -> Event:
    wording, kind, third = material("masquerade"), rng.choice(_KINDS), rng.choice(dancers)
    roles = [(rng.choice(_RELATIONS), base) for base in rng.sample([*dancers, *masks], 2)]
    a, b = (
        wording["relations"][relation].format(base if base in dancers else f"the {base.title()}")
        for relation, base in roles
    )
    told = phrase(rng, wording["events"][kind], a=a, b=b, c=third)
    # A lone dancer stands in both roles, so that the arguments hold no name that was not told.
    args = roles[0] * 2 if kind == "relent" else (*roles[0], *roles[1], *[third] * (kind == "either"))
    return Event(kind, args, told[0].upper() + told[1:])


def _quiz(ring: list[str], masks: list[str], suspects: list[str], events: Sequence[Event]) -> list[Ask]:
    """Each question goes through a place, a suspicion and a mask, so that a late slip in any can show."""
    ball, questions, asks = Ball(ring, masks, suspects), material("masquerade")["questions"], []
    for event in events:
        ball.play(event)
    for dancer, (side, question) in product(ring, questions.items()):
        right = ball.masks[ball.suspects[ball.who(side, dancer)]]
        rivals = [mask for mask in masks if mask != right]
        asks.append(Ask(question.format(who=dancer), recalls(right, masks), right, rivals))
    return asks


def draw(rng: Random, size: tuple[int, int]) -> Scene:
    dancers, questions = size
    wording, ring = material("masquerade"), rng.sample(pool("people"), dancers)
    birds = rng.sample(wording["birds"], dancers // 2)
    masks = rng.sample(birds + rng.sample(wording["beasts"], dancers - len(birds)), dancers)
    suspects = [rng.choice([other for other in ring if other != dancer]) for dancer in ring]
    start = [
        wording["start"].format(who=who, mask=mask.title(), suspect=suspect)
        for who, mask, suspect in zip(ring, masks, suspects, strict=True)
    ]
    system = prompt(
        phrase(rng, wording["intros"]),
        wording["ring"].format(ring=", ".join(ring), first=ring[0], second=ring[1], last=ring[-1]),
        " ".join(start),
        wording["rules"].format(birds=listed([bird.title() for bird in birds])),
    )
    quiz = partial(_quiz, ring, masks, suspects)
    while True:
        dances = {n: [_event(rng, ring, masks) for _ in range(EVENTS)] for n in range(1, DANCES + 1)}
        if scene := Chronicle(rng, wording, dances, ring).scene(system, quiz, questions):
            return scene


FAMILY = ladder("masquerade", "memory", 2, SIZES, draw)
