"""Each reply ends in a tablet: a grid of words from a bank, under changing laws and exact letter counts.

The counts are read off a tablet that was laid first, and no rule looks at an earlier reply, so every turn
can be met.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from random import Random

from makobench.tasks.chat.cast import draw_character, prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase
from makobench.tasks.chat.rules.banks import Lines, parts
from makobench.tasks.chat.scene import Check, Scene, Turn
from makobench.tasks.family import ladder

BANK, WIDTH, LAWS, TURNS = 90, 5, 3, 5
# Lines, and letters counted.
SIZES = [(4, 9), (5, 9), (6, 9), (4, 10), (4, 10), (5, 10), (5, 10), (6, 10), (4, 11), (5, 11)]
TRIALS = 12  # tablets laid for each turn
COUNTED = "acdehilnorstu"  # common enough that no count is met by shunning a few words
# The least and most chance that a word suits both its neighbours. With less, too few tablets are left for
# anyone to find one; with more, the words can be chosen first and arranged afterwards.
ROOM = (0.09, 0.16)
_VOWELS = set("aeiou")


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
    Bond("holds the second letter of", "lacks the second letter of", lambda a, b: a[1] in b),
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

    def breaches(self, tablet: Lines) -> Iterator[str]:
        runs = zip(*tablet, strict=True) if self.down else tablet
        return (f"{a} {b}" for run in runs for a, b in pairwise(run) if not self.allows(a, b))


def _decrees(rng: Random) -> Iterator[tuple[str, list[Law]]]:
    """What the user decrees in each turn, and the laws that are then in force."""
    *bonds, spare = rng.sample(BONDS, LAWS + 1)
    ways = rng.sample([False, True] * 2, LAWS)
    laws = [Law(bond, down, rng.random() < 0.5) for bond, down in zip(bonds, ways, strict=True)]

    def reverse(n: int) -> int:
        laws[n] = replace(laws[n], upright=not laws[n].upright)
        return n + 1

    yield " ".join(f"Law {n}: {law}." for n, law in enumerate(laws, 1)), laws[:]
    yield f"Law {reverse(rng.randrange(LAWS))} is reversed.", laws[:]

    # One of each direction, so that both directions stay bound.
    pair = [rng.choice([n for n, law in enumerate(laws) if law.down == down]) for down in (False, True)]
    for n in pair:
        laws[n] = replace(laws[n], down=not laws[n].down)
    yield f"Laws {min(pair) + 1} and {max(pair) + 1} are turned.", laws[:]

    gone = rng.randrange(LAWS)
    new = Law(spare, laws[gone].down, rng.random() < 0.5)
    yield f"Law {gone + 1} is lifted. Law {LAWS + 1}: {new}.", [*laws[:gone], *laws[gone + 1 :], new]
    yield f"Law {LAWS + 1} is lifted. Law {reverse(gone)} returns as it last stood, but reversed.", laws[:]


def _legislate(rng: Random, bank: Sequence[str]) -> list[tuple[str, list[Law]]]:
    """Decrees that leave the right room in every turn, judged on a sample of pairs from the bank."""
    pairs = [rng.sample(bank, 2) for _ in range(600)]
    held = {bond: {n for n, pair in enumerate(pairs) if bond.holds(*pair)} for bond in BONDS}

    def room(laws: Sequence[Law]) -> float:
        across, down = set(range(len(pairs))), set(range(len(pairs)))
        for law in laws:
            allowed = down if law.down else across
            allowed -= allowed - held[law.bond] if law.upright else held[law.bond]
        return len(across) * len(down) / len(pairs) ** 2

    while True:
        decrees = list(_decrees(rng))
        if all(ROOM[0] <= room(laws) <= ROOM[1] for _, laws in decrees):
            return decrees


def _lay(rng: Random, bank: Sequence[str], laws: Sequence[Law], height: int) -> Lines | None:
    """A tablet that keeps the laws, unless a short search finds none."""
    laid: list[str] = []
    order = rng.sample(bank, len(bank))
    for _ in range(10 * height * WIDTH):
        place, start = len(laid), rng.randrange(len(order))
        ties = [
            (law, laid[-WIDTH if law.down else -1])
            for law in laws
            if (place >= WIDTH if law.down else place % WIDTH)
        ]
        free = (word for word in order[start:] + order[:start] if word not in laid)
        if word := next((w for w in free if all(law.allows(before, w) for law, before in ties)), ""):
            laid.append(word)
        else:
            # The fault may lie with the word above, so back out by up to a line.
            del laid[-rng.randint(1, WIDTH) :]
        if len(laid) == height * WIDTH:
            return [laid[start : start + WIDTH] for start in range(0, len(laid), WIDTH)]
    return None


def _typical(rng: Random, bank: Sequence[str], laws: Sequence[Law], height: int) -> Lines | None:
    """The most ordinary of several tablets, since few others would meet the counts of a freak."""
    tablets = [laid for _ in range(TRIALS) if (laid := _lay(rng, bank, laws, height))]
    if len(tablets) < TRIALS:
        return None

    def tally(tablet: Lines) -> list[int]:
        text = "".join(chain.from_iterable(tablet))
        runs = chain(tablet, zip(*tablet, strict=True))
        return [*map(text.count, COUNTED), *(len("".join(run)) for run in runs)]

    sums = [sum(counts) for counts in zip(*map(tally, tablets), strict=True)]
    return min(tablets, key=lambda t: sum((TRIALS * n - s) ** 2 for n, s in zip(tally(t), sums, strict=True)))


def _check(
    bank: Sequence[str], laws: Sequence[Law], laid: Lines, letters: Sequence[str]
) -> tuple[str, Check]:
    """The counts as the user gives them, and the check of the whole tablet."""

    def sizes(runs: Iterable[Sequence[str]]) -> str:
        return listed([str(len("".join(run))) for run in runs])

    def lengths(tablet: Lines) -> str:
        return f"the lines have {sizes(tablet)} letters; the columns have {sizes(zip(*tablet, strict=True))}"

    def totals(tablet: Lines) -> str:
        text = "".join(chain.from_iterable(tablet))
        return f"the whole holds {listed([f'{text.count(letter)} {letter.upper()}' for letter in letters])}"

    def faults(tablet: Lines) -> Iterator[str]:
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
    return terms, Check(wants, lambda reply: next(faults(parts(reply, bank, WIDTH)[1]), ""))


def _turn(
    rng: Random, ask: Ask, decree: str, bank: Sequence[str], laid: Lines, terms: str, check: Check
) -> Turn:
    def reply(answer: str, tablet: Lines = laid) -> str:
        return "\n".join([f"{answer}, and here is your tablet.", *map(" ".join, tablet)])

    (word, *line), *rest = laid
    spare = next(w for w in bank if len(w) != len(word) and w not in chain.from_iterable(laid))
    spoilt = [[[*line, word], *rest], [[spare, *line], *rest], [[word[1:] + word[0], *line], *rest]]
    return Turn(
        f"{ask.say} {decree} {phrase(rng, material('tablets')['orders'], terms=terms)}",
        (Check(ask.check.wants, lambda text: ask.check.fault(parts(text, bank, WIDTH)[0])), check),
        reply(ask.right),
        (reply(ask.rivals[0]), *(reply(ask.right, tablet) for tablet in spoilt)),
        reply(listed(sorted([ask.right, *ask.rivals]), "or")),
    )


def draw(rng: Random, size: tuple[int, int]) -> Scene:
    height, counted = size
    character = draw_character(rng, TURNS)
    while True:
        bank = sorted(rng.sample(material("tablets")["words"].split(), BANK))
        decrees = _legislate(rng, bank)
        tablets = [laid for _, laws in decrees if (laid := _typical(rng, bank, laws, height))]
        if len(tablets) == TURNS:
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
        "above. Each time a law is reversed, it demands the opposite of what it did, in every such pair. "
        'Each time it is turned, it trades "on its left" for "above it", or the other way. The vowels are '
        "a, e, i, o and u; y is a consonant. My counts are exact, and are for that one tablet. They give its "
        "lines from the top and its columns from the left. A column is the words at the same place in every "
        'line, and its count is all their letters. "7 E" means the letter e seven times.'
    )
    scene = Scene.of(prompt(character.sheet(rng, 4), craft, " ".join(bank), terms), steps)
    scene.borrows = True
    return scene


FAMILY = ladder("tablets", "rules", 2, SIZES, draw)
