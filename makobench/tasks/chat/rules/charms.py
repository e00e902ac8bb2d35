"""Each reply ends in a charm: a chain of words that is bound to exact counts and to the charms before it.

The counts are read off a chain that was woven first, so they can always be met.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise
from random import Random

from makobench.tasks.chat.cast import draw_character, prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase
from makobench.tasks.chat.scene import Check, Scene, Thread, Turn
from makobench.tasks.family import Family

TURNS, LINES = 5, 6
SHORTEST = 3
_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*")
# Spelling is not looked up, since any dictionary would refuse some good words. This stops bare padding.
_WORDLIKE = re.compile(rf"(?=.*[aeiouy])(?!.*(.)\1\1)[a-z]{{{SHORTEST},}}")

Charm = list[list[str]]  # its lines


@dataclass(frozen=True)
class Link:
    """The place in a word, and the place in the next word, that hold the same letter."""

    wording: str
    gives: int
    takes: int

    def joins(self, word: str, following: str) -> bool:
        return word[self.gives] == following[self.takes] and len(set(word) & set(following)) == 1


@dataclass(frozen=True)
class Echo:
    """How a word must differ from the word in the same place of the charm before."""

    wording: str
    differs: Callable[[str, str], bool]


LINKS = [
    Link("begins with the last letter of the word before it", -1, 0),
    Link("ends with the first letter of the word before it", 0, -1),
]
ECHOES = [
    Echo("has a different number of letters from", lambda old, new: len(old) != len(new)),
    Echo(
        "has both a different first letter and a different number of letters from",
        lambda old, new: len(old) != len(new) and old[0] != new[0],
    ),
    Echo("has at most one letter in common with", lambda old, new: len(set(old) & set(new)) < 2),
]


def _parts(reply: str) -> tuple[str, Charm]:
    """The answer and the charm. Punctuation, figures and code fences are no part of a charm."""
    rows = [row for row in reply.splitlines() if _WORD.search(row.lower()) and not re.match(r"```\w*$", row)]
    return "\n".join(rows[:-LINES]), [_WORD.findall(row.lower()) for row in rows[-LINES:]]


def _flat(charm: Charm) -> list[str]:
    return list(chain.from_iterable(charm))


def _across(wants: str, breaches: Callable[[list[list[str]]], Iterator[str]]) -> Thread:
    """`breaches` is given the words of each charm so far."""

    def fault(replies: Sequence[str]) -> str:
        found = next(breaches([_flat(_parts(reply)[1]) for reply in replies]), "")
        return found and f"{wants}: found {found[:60]}"

    return Thread(wants, fault)


def threads(link: Link, echo: Echo) -> tuple[Thread, ...]:
    def unwordly(charms: list[list[str]]) -> Iterator[str]:
        return (word for word in charms[-1] if not _WORDLIKE.fullmatch(word))

    def unlinked(charms: list[list[str]]) -> Iterator[str]:
        said = _flat(charms[:-1])[-1:] + charms[-1]
        return (f"{a} {b}" for a, b in pairwise(said) if not link.joins(a, b))

    def repeated(charms: list[list[str]]) -> Iterator[str]:
        said = _flat(charms)
        return (word for word in charms[-1] if said.count(word) > 1)

    def echoed(charms: list[list[str]]) -> Iterator[str]:
        pairs = zip(_flat(charms[-2:-1]), charms[-1], strict=False)
        return (f"{new} under {old}" for old, new in pairs if not echo.differs(old, new))

    return (
        _across(
            f"use real English words of {SHORTEST} letters or more, each with a vowel or a y, and with no "
            "hyphen or apostrophe",
            unwordly,
        ),
        _across(f"each word {link.wording}, and has no other letter in common with that word", unlinked),
        _across("no word comes twice, whether in one charm or in two", repeated),
        _across(
            f"from the second charm on, each word {echo.wording} the word at the same place in the same line "
            "of the charm just before",
            echoed,
        ),
    )


@cache
def _vocabulary(place: int) -> dict[str, list[str]]:
    """Words by the letter at `place`."""
    found: dict[str, list[str]] = {}
    for word in material("charms")["words"].split():
        found.setdefault(word[place], []).append(word)
    return found


def _weave(rng: Random, link: Link, echo: Echo, size: int) -> list[str]:
    """The words of all the charms, `size` to each."""
    vocabulary = _vocabulary(link.takes)
    said = [rng.choice(vocabulary["t"])]
    while len(said) < TURNS * size:
        words, used = vocabulary.get(said[-1][link.gives], []), set(said)
        start = rng.randrange(len(words) + 1)
        fitting = (
            word
            for word in words[start:] + words[:start]
            if word not in used
            and link.joins(said[-1], word)
            and (len(said) < size or echo.differs(said[-size], word))
        )
        if choices := list(islice(fitting, 4)):
            said.append(rng.choice(choices))
        else:
            # A dead end may lie several words deep, so back out by a varying distance.
            said = said[: -rng.randint(1, 4)] or [rng.choice(vocabulary["t"])]
    return said


def _measure(wants: str, measure: Callable[[Charm], object], woven: Charm) -> Check:
    def fault(reply: str) -> str:
        found = measure(_parts(reply)[1])
        return "" if found == measure(woven) else f"{wants}: found {found}"

    return Check(wants, fault)


def _figures(counts: Sequence[int]) -> str:
    return listed([str(count) for count in counts])


def _shape(woven: Charm) -> Check:
    def sizes(charm: Charm) -> list[int]:
        return [len(line) for line in charm]

    return _measure(f"its {LINES} lines have exactly {_figures(sizes(woven))} words, in order", sizes, woven)


def _terms(rng: Random, woven: Charm) -> list[Check]:
    """The counts that the user sets for one charm."""
    vowel = rng.choice("aeio")
    others = sorted(rng.sample([letter for letter in "aehilnorst" if letter != vowel], 4))

    def lengths(charm: Charm) -> list[int]:
        return [len("".join(line)) for line in charm]

    def vowels(charm: Charm) -> list[int]:
        return ["".join(line).count(vowel) for line in charm]

    def totals(charm: Charm) -> dict[str, int]:
        return {letter: "".join(_flat(charm)).count(letter) for letter in others}

    whole = listed([f'"{letter}" {count} times' for letter, count in totals(woven).items()])
    return [
        _measure(f"the lines have {_figures(lengths(woven))} letters", lengths, woven),
        _measure(f'they hold "{vowel}" {_figures(vowels(woven))} times', vowels, woven),
        _measure(f"the whole charm holds {whole}", totals, woven),
    ]


def _turn(rng: Random, ask: Ask, woven: Charm) -> Turn:
    def reply(answer: str, charm: Charm = woven) -> str:
        return "\n".join([f"{answer}, and here is your charm.", *map(" ".join, charm)])

    terms = _terms(rng, woven)
    order = phrase(rng, material("charms")["orders"], terms="; ".join(term.wants for term in terms))
    answers = Check(ask.check.wants, lambda text: ask.check.fault(_parts(text)[0]))
    first, *rest = woven
    spoilt = [[first[::-1], *rest], [first[:-1], *rest], [[*first[:-1], first[-1] + "s"], *rest]]
    return Turn(
        f"{ask.say} {order}",
        (answers, _shape(woven), *terms),
        reply(ask.right),
        (reply(ask.rivals[0]), *(reply(ask.right, charm) for charm in spoilt)),
        reply(listed(sorted([ask.right, *ask.rivals]), "or")),
    )


def draw(rng: Random, tier: int) -> Scene:
    character, link, echo = draw_character(rng, TURNS), rng.choice(LINKS), rng.choice(ECHOES)
    sizes = [rng.randint(8, 10) for _ in range(LINES)]
    said = iter(_weave(rng, link, echo, sum(sizes)))
    charms = [[list(islice(said, size)) for size in sizes] for _ in range(TURNS)]
    steps = [_turn(rng, fact.ask(rng), charm) for fact, charm in zip(character.facts, charms, strict=True)]
    bonds = threads(link, echo)
    laws = [
        "You also weave charms. In each reply, answer my question on one line, then end with a charm, with "
        "nothing after it. A charm need not make sense. These rules bind the charms alone:",
        *(f"- {rule};" for rule in [_shape(charms[0]).wants, *(bond.wants for bond in bonds)]),
        "- it meets exactly the counts in the message that it answers, which give the lines in order.",
        "The chain of words runs on from line to line, and from the last word of one charm to the first of "
        "the next; only the very first word has none before it. Words spelt differently are different words. "
        "Capitals count as small letters, and spaces and punctuation are not letters. A letter that two "
        "words have in common is one letter, however often either holds it.",
    ]
    scene = Scene.of(prompt(character.sheet(rng, tier), "\n".join(laws)), steps)
    scene.threads = bonds
    return scene


FAMILY = Family("charms", "rules", 1, (4,) * 6, draw)
