"""A quartermaster keeps count of stores through gains, losses and a late correction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from makobench.tasks.chat.answers import counts
from makobench.tasks.chat.cast import brevity
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import batches, material, phrase, pool
from makobench.tasks.chat.scene import Scene, Turn
from makobench.tasks.family import Family

# Goods, entries, messages that tell them, and the kinds of entry.
SIZES = {
    1: (2, 0, 2, []),
    2: (2, 5, 3, ["gain", "lose"]),
    3: (3, 20, 4, ["gain", "lose", "trade", "larger", "third"]),
    4: (5, 160, 8, ["gain", "trade", "larger", "third", "odd", "tenth"]),
}
_LEAST = 2  # "one" and "none" are too common in prose to be read as answers


@dataclass(frozen=True)
class Entry:
    kind: str
    a: str
    b: str
    n: int
    m: int = 0

    def apply(self, stock: Mapping[str, int]) -> dict[str, int]:
        a, b, n, m = self.a, self.b, self.n, self.m
        has, other = stock.get(a, 0), stock.get(b, 0)
        changes = {
            "count": {a: n},
            "gain": {a: n},
            "lose": {a: -n},
            "trade": {a: -n, b: m},
            "larger": {a: -n} if has > other else {b: m},
            "third": {a: -(has // 3)},
            "odd": {b: n} if has % 2 else {b: -m},
            "tenth": {b: has // 10},
        }[self.kind]
        return {**stock, **{good: stock.get(good, 0) + change for good, change in changes.items()}}


def _total(entries: Sequence[Entry]) -> dict[str, int]:
    """The stock at the end; empty if anything ran too low on the way."""
    stock: dict[str, int] = {}
    for entry in entries:
        stock = entry.apply(stock)
        if min(stock.values()) < _LEAST:
            return {}
    return stock


def draw(rng: Random, tier: int) -> Scene:
    kinds_of_goods, length, messages, kinds = SIZES[tier]
    wording, goods = material("stores"), rng.sample(pool("goods"), kinds_of_goods)
    starts = rng.sample(range(12, 45 * tier), len(goods))
    entries = [Entry("count", good, good, n) for good, n in zip(goods, starts, strict=True)]
    stock = _total(entries)
    while len(entries) < len(goods) + length:
        a, b = rng.sample(goods, 2)
        entry = Entry(rng.choice(kinds), a, b, rng.randint(2, 6 * tier), rng.randint(2, 6 * tier))
        if min((after := entry.apply(stock)).values()) >= _LEAST:
            entries.append(entry)
            stock = after
    news = [phrase(rng, wording[entry.kind], **vars(entry)) for entry in entries]
    if tier > 1:
        # The first count was wrong, and all that depended on it must be worked again.
        for extra in rng.sample(range(1, 20), 19):
            first = replace(entries[0], n=entries[0].n + extra)
            if corrected := _total([first, *entries[1:]]):
                news.append(phrase(rng, wording["correction"], a=first.a, n=first.n))
                stock = corrected
                break
    asked = []
    for good in rng.sample(goods, min(len(goods), 3)):
        right = stock[good]
        say = phrase(rng, wording["ask" if tier > 1 else "ask_simply"], a=good)
        asked.append(Ask(say, counts(right), str(right), [str(right + 1), str(right + 7)]).turn())
    system = f"{phrase(rng, wording['intros'], name=rng.choice(pool('people')))} {brevity(rng)}"
    return Scene.of(system, [*map(Turn, batches(news, messages)), *asked])


FAMILY = Family("stores", "memory", 2, (1, 1, 2, 3, 3, 4, 4), draw)
