"""Smugglers move kegs by what their own books say, and every book is out of date in its own way."""

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random

from makobench.tasks.chat.answers import counts
from makobench.tasks.chat.cast import prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase, pool
from makobench.tasks.chat.memory.chronicle import Chronicle, Event
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import Family

PARTNERS, CACHES, NIGHTS, EVENTS = 4, 6, 32, 13
BEARER = "the lantern-bearer"
_KINDS = [*["count", "balance", "loose", "hunch"] * 2, "tell", "lie", "quarrel", "secret", "lantern"]
_LEAST = 20  # no cache and no figure runs out, so the rules need not say what would happen


class Gang:
    def __init__(self, partners: Sequence[str], kegs: Mapping[str, int]) -> None:
        self.kegs = dict(kegs)
        self.books = {partner: dict(kegs) for partner in partners}
        self.bearer = partners[0]

    def _carry(self, who: str, count: int, source: str, target: str) -> None:
        """With nobody for `who`, no book records it."""
        for figures in (self.kegs, self.books[who]) if who else (self.kegs,):
            figures[source] -= count
            figures[target] += count

    def play(self, event: Event) -> None:
        who, whom, a, b, amount = event.args
        who, n = self.bearer if who == BEARER else who, int(amount)
        book = self.books.get(who, {})
        match event.kind:
            case "count":
                book[a] = self.kegs[a]
            case "tell":
                self.books[whom][a] = book[a]
            case "lie":
                self.books[whom][a] = book[a] + n
            case "balance":
                self._carry(who, n, *((a, b) if book[a] >= book[b] else (b, a)))
            case "loose":
                self._carry(who, book[a] % 10, a, b)
            case "hunch":
                self._carry(who, n, *((a, b) if book[a] % 2 else (b, a)))
            case "quarrel":
                self._carry(who if book[a] >= self.books[whom][a] else whom, n, a, b)
            case "secret":
                self._carry("", n, a, b)
            case "lantern":
                self.bearer = min(self.books, key=lambda partner: self.books[partner][a])


def _event(rng: Random, partners: Sequence[str], caches: Sequence[str]) -> Event:
    kind, (who, whom), (a, b) = rng.choice(_KINDS), rng.sample(partners, 2), rng.sample(caches, 2)
    template, n = rng.choice(material("contraband")["events"][kind]), rng.randint(2, 13)
    # The bearer only acts alone, or a retcon could leave someone talking to themselves.
    if "{whom}" not in template:
        who, whom = BEARER if rng.random() < 0.35 else who, ""
    told = template.format(who=who, whom=whom, a=a, b=b, n=n)
    return Event(kind, (who if "{who}" in template else "", whom, a, b, str(n)), told[0].upper() + told[1:])


def _quiz(partners: Sequence[str], kegs: Mapping[str, int], events: Sequence[Event]) -> list[Ask]:
    gang, questions = Gang(partners, kegs), material("contraband")["questions"]
    views = {"": gang.kegs, **gang.books}
    for event in events:
        gang.play(event)
        if min(min(figures.values()) for figures in views.values()) < _LEAST:
            return []
    return [
        Ask(questions["book" if who else "truth"].format(who=who, a=cache), counts(n), str(n), [str(n + 1)])
        for who, figures in views.items()
        for cache, n in figures.items()
    ]


def draw(rng: Random, tier: int) -> Scene:
    wording, partners = material("contraband"), rng.sample(pool("people"), PARTNERS)
    caches = rng.sample(wording["caches"], CACHES)
    kegs = dict(zip(caches, rng.sample(range(150, 200), CACHES), strict=True))
    start = listed([f"{count} in the {cache}" for cache, count in kegs.items()])
    system = prompt(
        phrase(rng, wording["intros"]),
        wording["rules"].format(partners=listed(partners), start=start, bearer=partners[0]),
    )
    while True:
        nights = {n: [_event(rng, partners, caches) for _ in range(EVENTS)] for n in range(1, NIGHTS + 1)}
        if scene := Chronicle(rng, wording, nights, partners).scene(system, partial(_quiz, partners, kegs)):
            return scene


FAMILY = Family("contraband", "memory", 1, (4,) * 6, draw)
