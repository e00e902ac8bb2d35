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
from makobench.tasks.family import ladder

CACHES, NIGHTS = 6, 32
# Partners, events a night and questions. One replay of the story must fit in a reply's limit.
SIZES = [(4, 10, 7), (4, 10, 8), (5, 9, 8), (5, 10, 8), (5, 10, 8), (6, 9, 8)]
_KINDS = [*["balance", "loose", "hunch", "quarrel"] * 2, "count", "count", "tell", "lie", "secret", "lantern"]
_PARTNERS = ["named"] * 4 + ["bearer", "rival", "rival"]
_CACHES = ["named"] * 14 + ["haunt"] * 5 + ["fullest"]


class Gang:
    def __init__(self, partners: Sequence[str], kegs: Mapping[str, int]) -> None:
        self.kegs = dict(kegs)
        self.books = {partner: dict(kegs) for partner in partners}
        self._haunts = dict(zip(partners, kegs, strict=False))
        self._rivals = dict(zip(partners, [*partners[1:], partners[0]], strict=True))
        self._bearer = partners[0]

    def _meant(self, relation: str, base: str) -> str:
        match relation:
            case "bearer":
                return self._bearer
            case "rival":
                return self._rivals[base]
            case "haunt":
                return self._haunts[base]
            case "fullest":
                return max(self.kegs, key=self.books[base].__getitem__)
        return base

    def _move(self, count: int, source: str, target: str) -> int:
        count = min(count, self.kegs[source])
        self.kegs[source] -= count
        self.kegs[target] += count
        return count

    def _carry(self, who: str, count: int, source: str, target: str) -> None:
        book = self.books[who]
        count = self._move(min(count, book[source]), source, target)
        book[source] -= count
        self._haunts[who] = target
        for partner, haunt in self._haunts.items():
            if haunt == target:
                self.books[partner][target] += count
        if who == self._bearer:
            book[source] = self.kegs[source]

    def play(self, event: Event) -> None:
        *roles, amount = event.args
        who, whom, a, b = map(self._meant, roles[::2], roles[1::2])
        if a == b or (who and who == whom):
            return
        book, n = self.books.get(who, {}), int(amount)
        match event.kind:
            case "count":
                if self.kegs[a] < book[a]:
                    self._bearer = who
                book[a], self._haunts[who] = self.kegs[a], a
            case "tell" | "lie" if self._rivals[whom] != who:
                self.books[whom][a] = book[a] + n * (event.kind == "lie")
            case "balance":
                self._carry(who, n, *((a, b) if book[a] >= book[b] else (b, a)))
            case "loose":
                self._carry(who, book[a] % 10, a, b)
            case "hunch":
                self._carry(who, n, *((a, b) if book[a] % 2 else (b, a)))
            case "quarrel":
                winner, loser = (who, whom) if book[a] >= self.books[whom][a] else (whom, who)
                self._rivals[loser] = winner
                self._carry(winner, n, a, b)
            case "secret":
                self._move(n, a, b)
            case "lantern":
                self._bearer = min(self.books, key=lambda partner: self.books[partner][a])


def _event(rng: Random, partners: Sequence[str], caches: Sequence[str]) -> Event:
    wording, kind, n = material("contraband"), rng.choice(_KINDS), rng.randint(2, 13)
    template = rng.choice(wording["events"][kind])
    args: list[str] = []
    said = {}
    bases = [*rng.sample(partners, 2), *rng.sample(caches, 2)]
    for slot, base in zip(["who", "whom", "a", "b"], bases, strict=True):
        relation = rng.choice(_PARTNERS if base in partners else _CACHES)
        if relation in ("haunt", "fullest"):
            base = rng.choice(partners)
        said[slot] = wording["relations"][relation].format(base if base in partners else f"the {base}")
        # The arguments hold no name that was not told, since a retcon may exchange any that they hold.
        args += [relation, base * (relation != "bearer")] if f"{{{slot}}}" in template else ["", ""]
    if len(set(said.values())) < len(said):
        return _event(rng, partners, caches)
    told = template.format(n=n, **said)
    return Event(kind, (*args, str(n)), told[0].upper() + told[1:])


def _quiz(partners: Sequence[str], kegs: Mapping[str, int], events: Sequence[Event]) -> list[Ask]:
    gang, questions = Gang(partners, kegs), material("contraband")["questions"]
    for event in events:
        gang.play(event)
    return [
        Ask(questions["book" if who else "truth"].format(who=who, a=cache), counts(n), str(n), [str(n + 1)])
        for who, figures in {"": gang.kegs, **gang.books}.items()
        for cache, n in figures.items()
    ]


def draw(rng: Random, size: tuple[int, int, int]) -> Scene:
    members, events, questions = size
    wording, partners = material("contraband"), rng.sample(pool("people"), members)
    caches = rng.sample(wording["caches"], CACHES)
    kegs = dict(zip(caches, rng.sample(range(35, 65), CACHES), strict=True))
    start = listed([f"{count} in the {cache}" for cache, count in kegs.items()])
    places = [
        wording["start"].format(who=who, haunt=haunt, rival=rival)
        for who, haunt, rival in zip(partners, caches, [*partners[1:], partners[0]], strict=False)
    ]
    system = prompt(
        phrase(rng, wording["intros"]),
        wording["gang"].format(partners=listed(partners), start=start, bearer=partners[0]),
        " ".join(places),
        wording["rules"],
    )
    quiz = partial(_quiz, partners, kegs)
    while True:
        nights = {n: [_event(rng, partners, caches) for _ in range(events)] for n in range(1, NIGHTS + 1)}
        if scene := Chronicle(rng, wording, nights, partners).scene(system, quiz, questions):
            return scene


FAMILY = ladder("contraband", "memory", 2, SIZES, draw)
