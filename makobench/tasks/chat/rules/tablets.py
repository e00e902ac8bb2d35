"""Each reply ends in a tablet: a grid of words from a bank, under changing laws and exact letter counts.

The counts are read off a tablet that was laid first, and no rule looks at an earlier reply, so every turn
can be met.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from random import Random

from makobench.tasks.chat.cast import draw_character, prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase
from makobench.tasks.chat.scene import Check, Scene, Turn
from makobench.tasks.family import Family

BANK, WIDTH = 80, 4
# Lines, letters counted and turns.
SIZES = [
    (4, 7, 4),
    (4, 7, 5),
    (4, 8, 4),
    (4, 8, 5),
    (5, 8, 4),
    (5, 8, 5),
    (5, 9, 4),
    (5, 9, 5),
    (6, 9, 4),
    (6, 9, 5),
]
COUNTED = "acdehilnorstu"  # common enough that no count is met by shunning a few words
ROOM = 0.17  # the least share of pairs that may be neighbours
_VOWELS = set("aeiou")
_LABEL = re.compile(r"^\W*(?:line|row) \d+")

Tablet = list[list[str]]  # its lines


@dataclass(frozen=True)
class Bond:
    """A tie between a word and the one before it. It holds for about half of all pairs."""

    wording: str
    opposite: str
    holds: Callable[[str, str], bool]


def _vowels(word: str) -> int:
    return sum(letter in _VOWELS for letter in word)


BONDS = [
    Bond(
        "shares at least one vowel with", "shares no vowel with", lambda a, b: bool(set(a) & set(b) & _VOWELS)
    ),
    Bond(
        "shares at least one consonant with",
        "shares no consonant with",
        lambda a, b: bool(set(a) & set(b) - _VOWELS),
    ),
    Bond(
        "shares an odd number of different letters with",
        "shares an even number (zero is even) of different letters with",
        lambda a, b: len(set(a) & set(b)) % 2 == 1,
    ),
    Bond("ends in a letter that is in", "ends in a letter that is not in", lambda a, b: b[-1] in a),
    Bond(
        "has the same number of vowels, repeats included, as",
        "has a different number of vowels, repeats included, from",
        lambda a, b: _vowels(a) == _vowels(b),
    ),
    Bond(
        "has its third letter in the same half of the alphabet (a-m or n-z) as the third letter of",
        "has its third letter in the other half of the alphabet (a-m or n-z) from the third letter of",
        lambda a, b: (a[2] < "n") == (b[2] < "n"),
    ),
]


@dataclass(frozen=True)
class Law:
    bond: Bond
    down: bool  # whether it binds a word to the one above, and not to the one on its left
    upright: bool  # whether it asks for the bond, and not for its opposite

    def __str__(self) -> str:
        tie = self.bond.wording if self.upright else self.bond.opposite
        return f"each word {tie} the word {'above it' if self.down else 'on its left'}"

    def allows(self, before: str, word: str) -> bool:
        return self.bond.holds(before, word) == self.upright

    def breaches(self, tablet: Tablet) -> Iterator[str]:
        runs = zip(*tablet, strict=True) if self.down else tablet
        return (f"{a} {b}" for run in runs for a, b in pairwise(run) if not self.allows(a, b))


def _decrees(rng: Random) -> Iterator[tuple[str, list[Law]]]:
    """What the user decrees in each turn, and the laws that are then in force."""
    ways = rng.sample([False, True], 2) + rng.sample([False, True], 2)
    laws = [
        Law(bond, down, rng.random() < 0.5) for bond, down in zip(rng.sample(BONDS, 4), ways, strict=True)
    ]
    yield f"Law 1: {laws[0]}. Law 2: {laws[1]}.", laws[:2]

    flipped = rng.randrange(2)
    laws[flipped] = replace(laws[flipped], upright=not laws[flipped].upright)
    yield f"Law {flipped + 1} is reversed. Law 3: {laws[2]}.", laws[:3]

    one, other = sorted([2, ways.index(not ways[2])])
    for n in one, other:
        laws[n] = replace(laws[n], down=not laws[n].down)
    yield f"Laws {one + 1} and {other + 1} are turned.", laws[:3]

    # The new law takes the direction of the one that goes, so that both directions stay bound.
    gone = rng.randrange(3)
    laws[3] = replace(laws[3], down=laws[gone].down)
    yield f"Law {gone + 1} is lifted. Law 4: {laws[3]}.", laws[:gone] + laws[gone + 1 :]

    laws[gone] = replace(laws[gone], upright=not laws[gone].upright)
    yield f"Law 4 is lifted. Law {gone + 1} returns as it last stood, but reversed.", laws[:3]


def _roomy(bank: Sequence[str], laws: Sequence[Law]) -> bool:
    """Laws that all but contradict each other leave too few tablets for anyone to find one."""
    pairs = list(zip(bank, [*bank[31:], *bank[:31]], strict=True))  # far apart in the alphabet
    return all(
        sum(all(law.allows(*pair) for law in laws if law.down == down) for pair in pairs) >= ROOM * len(pairs)
        for down in (False, True)
    )


def _lay(rng: Random, bank: Sequence[str], laws: Sequence[Law], height: int) -> Tablet | None:
    """A tablet that keeps the laws, unless a few tries find none."""
    for _ in range(3):
        laid: list[str] = []
        free = rng.sample(bank, len(bank))
        for place in range(height * WIDTH):
            ties = [
                (law, laid[-WIDTH if law.down else -1])
                for law in laws
                if (place >= WIDTH if law.down else place % WIDTH)
            ]
            word = next((w for w in free if all(law.allows(before, w) for law, before in ties)), None)
            if word is None:
                break
            laid.append(word)
            free.remove(word)
        else:
            return [laid[start : start + WIDTH] for start in range(0, len(laid), WIDTH)]
    return None


def _parts(reply: str, bank: Sequence[str]) -> tuple[str, Tablet]:
    """The answer, and the tablet: the last run of lines that are mostly words of the bank."""
    rows = [(row, re.findall("[a-z]+", _LABEL.sub("", row.lower()))) for row in reply.splitlines()]
    rows = [(row, said) for row, said in rows if said]
    carved = [sum(word in bank for word in said) > max(len(said), WIDTH) / 2 for _, said in rows]
    start = end = max((n + 1 for n, found in enumerate(carved) if found), default=0)
    while start and carved[start - 1]:
        start -= 1
    return "\n".join(row for row, _ in rows[:start] + rows[end:]), [said for _, said in rows[start:end]]


def _check(
    bank: Sequence[str], laws: Sequence[Law], laid: Tablet, letters: Sequence[str]
) -> tuple[str, Check]:
    """The counts as the user gives them, and the check of the whole tablet."""

    def lengths(tablet: Tablet) -> str:
        return f"the lines have {listed([str(len(''.join(line))) for line in tablet])} letters"

    def totals(tablet: Tablet) -> str:
        text = "".join(chain.from_iterable(tablet))
        return f"the whole holds {listed([f'{text.count(letter)} {letter.upper()}' for letter in letters])}"

    def faults(tablet: Tablet) -> Iterator[str]:
        said = list(chain.from_iterable(tablet))
        if [len(line) for line in tablet] != [WIDTH] * len(laid):
            yield f"found no tablet of {len(laid)} lines of {WIDTH} words from the bank"
        yield from (f"{word[:30]} is not in the bank" for word in said if word not in bank)
        yield from (f"{word} comes twice" for word in said if said.count(word) > 1)
        yield from (f"{law}: found {pair}" for law in laws for pair in law.breaches(tablet))
        for count in lengths, totals:
            if count(tablet) != count(laid):
                yield f"wanted that {count(laid)}, but {count(tablet)}"

    terms = f"{lengths(laid)}; {totals(laid)}"
    wants = "; ".join([*map(str, laws), terms])
    return terms, Check(wants, lambda reply: next(faults(_parts(reply, bank)[1]), ""))


def _turn(
    rng: Random, ask: Ask, decree: str, bank: Sequence[str], laid: Tablet, terms: str, check: Check
) -> Turn:
    def reply(answer: str, tablet: Tablet = laid) -> str:
        return "\n".join([f"{answer}, and here is your tablet.", *map(" ".join, tablet)])

    (word, *line), *rest = laid
    spare = next(w for w in bank if len(w) != len(word) and w not in chain.from_iterable(laid))
    spoilt = [[[*line, word], *rest], [[spare, *line], *rest], [[word[1:] + word[0], *line], *rest]]
    return Turn(
        f"{ask.say} {decree} {phrase(rng, material('tablets')['orders'], terms=terms)}",
        (Check(ask.check.wants, lambda text: ask.check.fault(_parts(text, bank)[0])), check),
        reply(ask.right),
        (reply(ask.rivals[0]), *(reply(ask.right, tablet) for tablet in spoilt)),
        reply(listed(sorted([ask.right, *ask.rivals]), "or")),
    )


def draw(rng: Random, tier: int) -> Scene:
    height, counted, turns = rng.choice(SIZES)
    character = draw_character(rng, turns)
    while True:
        bank = sorted(rng.sample(material("tablets")["words"].split(), BANK))
        decrees = list(_decrees(rng))[:turns]
        if not all(_roomy(bank, laws) for _, laws in decrees):
            continue
        tablets = [laid for _, laws in decrees if (laid := _lay(rng, bank, laws, height))]
        if len(tablets) == turns:
            break
    steps = []
    for fact, (decree, laws), laid in zip(character.facts, decrees, tablets, strict=True):
        terms, check = _check(bank, laws, laid, sorted(rng.sample(COUNTED, counted)))
        steps.append(_turn(rng, fact.ask(rng), decree, bank, laid, terms, check))
    craft = (
        "You also carve tablets. In each reply, answer my question on one line, then end with a tablet: "
        f"{height} lines of {WIDTH} words, all different, and all from this bank. It need not make sense."
    )
    terms = (
        "I make laws for the tablets, and each holds until I lift it. A law binds only words that have the "
        "neighbour it names: directly on the left in the same line, or at the same place in the line just "
        'above. A reversed law demands the opposite in every such pair. A turned law trades "on its left" '
        'for "above it", or the other way. The vowels are a, e, i, o and u; y is a consonant. My counts are '
        'exact, are for that one tablet, and give its lines in order; "7 E" means the letter e seven times.'
    )
    scene = Scene.of(prompt(character.sheet(rng, tier), craft, " ".join(bank), terms), steps)
    scene.borrows = True
    return scene


FAMILY = Family("tablets", "rules", 1, (4,) * len(SIZES), draw)
