"""Each reply ends in a charm: all the words of a pouch, in one chain whose lines have exact lengths.

A pouch is a chain that was woven first, so it can always be strung. It is kept only if a search of every
order takes a set number of steps, and if every solution ends in the word that the next charm follows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from random import Random

from makobench.tasks.chat.cast import draw_character, prompt
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import listed, material, phrase
from makobench.tasks.chat.rules.banks import Lines, parts
from makobench.tasks.chat.scene import Check, Scene, Thread, Turn
from makobench.tasks.family import ladder

TURNS, WIDTH = 4, 5
ENDS = "dghklmnprtw"  # letters that both begin and end many words
MOST_SOLUTIONS = 2


@dataclass(frozen=True)
class Size:
    lines: int
    ends: int  # how many different letters begin and end the words
    steps: int  # the most words that a full search lays down; it lays at least two thirds as many


SIZES = [
    Size(7, 8, 1500),
    Size(8, 10, 2000),
    Size(8, 9, 2400),
    Size(9, 10, 2800),
    Size(9, 11, 3300),
    Size(9, 10, 4000),
]


@dataclass(frozen=True)
class Link:
    """A word hands its letter at `gives` to the next word, which holds it at `takes`."""

    wording: str
    gives: int
    takes: int

    def __str__(self) -> str:
        return f"each word {self.wording}, and has no other letter in common with that word"

    def joins(self, word: str, following: str) -> bool:
        return word[self.gives] == following[self.takes] and len(set(word) & set(following)) == 1


LINKS = [
    Link("begins with the last letter of the word before it", -1, 0),
    Link("ends with the first letter of the word before it", 0, -1),
]


def _lengths(charm: Lines) -> list[int]:
    return [len("".join(line)) for line in charm]


def _pairings(link: Link, givers: Sequence[str], takers: Sequence[str]) -> list[tuple[str, ...]]:
    """Each way to give every giver a taker of its own. The taker "" ends the charm."""
    found: list[tuple[str, ...]] = [()]
    for word in givers:
        fitting = [taker for taker in takers if not taker or link.joins(word, taker)]
        found = [(*taken, taker) for taken in found for taker in fitting if taker not in taken]
    return found


def search(link: Link, before: str, woven: Lines, limit: int) -> tuple[list[list[str]], int]:
    """Every charm of the same words and line lengths, and the steps taken. It stops just past `limit`.

    Like a careful solver, it lays no word that leaves another unpaired or its line's length out of reach.
    """
    words, lengths = list(chain.from_iterable(woven)), _lengths(woven)
    shortest, longest = min(map(len, words)), max(map(len, words))
    # For each word, those that may follow it, each with a bit for every pairing at that letter that has both.
    onward: dict[str, dict[str, int]] = {word: {} for word in [before, *words]}
    for letter in {word[link.takes] for word in words}:
        givers = [word for word in onward if word[link.gives] == letter]
        takers = [word for word in words if word[link.takes] == letter]
        for bit, taken in enumerate(_pairings(link, givers, takers + [""] * (len(givers) - len(takers)))):
            for giver, taker in zip(givers, taken, strict=True):
                if taker:
                    onward[giver][taker] = onward[giver].get(taker, 0) | 1 << bit
    possible = {word[link.gives]: -1 for word in onward}
    said, found, steps = [before], [], 0

    def extend(owed: int) -> None:
        nonlocal steps
        line, place = divmod(len(said) - 1, WIDTH)
        if line == len(woven):
            found.append(said[1:])
            return
        owed, rest = owed if place else lengths[line], WIDTH - place - 1
        letter = said[-1][link.gives]
        open_ = possible[letter]
        for word, pairings in onward[said[-1]].items():
            if steps <= limit and open_ & pairings and rest * shortest <= owed - len(word) <= rest * longest:
                steps += 1
                possible[letter] = open_ & pairings
                said.append(word)
                extend(owed - len(word))
                said.pop()
        possible[letter] = open_

    extend(0)
    return found, steps


@cache
def _words(link: Link) -> dict[tuple[str, str], list[str]]:
    """Words by the letter that they take and the letter that they give."""
    found = defaultdict(list)
    for word in material("charms")["words"].split():
        found[word[link.takes], word[link.gives]].append(word)
    return found


def _weave(rng: Random, link: Link, before: str, size: Size) -> Lines:
    """A chain that comes about as often to each of a few letters, or nothing if it runs aground."""
    ends = [before[link.gives], *rng.sample(ENDS.replace(before[link.gives], ""), size.ends - 1)]
    count, said, visits = size.lines * WIDTH, [before], Counter(ends[:1])
    # Two words with the same ends could often trade places, which would multiply the solutions.
    free = {letter: [end for end in ends if end != letter] for letter in ends}
    while len(said) <= count:
        letter = said[-1][link.gives]
        for end in sorted(free[letter], key=lambda end: visits[end] + 2 * rng.random()):
            if words := [w for w in _words(link)[letter, end] if link.joins(said[-1], w) and w != before]:
                said.append(rng.choice(words))
                free[letter].remove(end)
                visits[end] += 1
                break
        else:
            return []
    return [said[start : start + WIDTH] for start in range(1, count, WIDTH)]


def _charm(rng: Random, link: Link, before: str, size: Size) -> Lines:
    while True:
        if woven := _weave(rng, link, before, size):
            found, steps = search(link, before, woven, size.steps)
            few = len(found) <= MOST_SOLUTIONS and len({charm[-1] for charm in found}) == 1
            if few and size.steps * 2 // 3 <= steps <= size.steps:
                return woven


def _turn(rng: Random, ask: Ask, woven: Lines) -> Turn:
    pouch = sorted(chain.from_iterable(woven))

    def lengths(charm: Lines) -> str:
        return f"the lines have {listed([str(length) for length in _lengths(charm)])} letters"

    def faults(charm: Lines) -> Iterator[str]:
        said = list(chain.from_iterable(charm))
        if [len(line) for line in charm] != [WIDTH] * len(woven):
            yield f"found no charm of {len(woven)} lines of {WIDTH} words from the pouch"
        yield from (f"{word[:30]} is not in the pouch" for word in said if word not in pouch)
        yield from (f"{word} comes twice" for word in said if said.count(word) > 1)
        if lengths(charm) != lengths(woven):
            yield f"wanted that {lengths(woven)}, but {lengths(charm)}"

    def reply(answer: str, charm: Lines = woven) -> str:
        return "\n".join([f"{answer}, and here is your charm.", *map(" ".join, charm)])

    order = phrase(rng, material("charms")["orders"], terms=lengths(woven))
    (word, *line), *rest = woven
    spoilt = [[[*line, word], *rest], [line, *rest], [[f"{word[0]}z{word[2:]}", *line], *rest]]
    return Turn(
        f"{ask.say} {order} My pouch holds: {' '.join(pouch)}.",
        (
            Check(ask.check.wants, lambda text: ask.check.fault(parts(text, pouch, WIDTH)[0])),
            Check(lengths(woven), lambda text: next(faults(parts(text, pouch, WIDTH)[1]), "")),
        ),
        reply(ask.right),
        (reply(ask.rivals[0]), *(reply(ask.right, charm) for charm in spoilt)),
        reply(listed(sorted([ask.right, *ask.rivals]), "or")),
    )


def _thread(link: Link, opening: str, charms: Sequence[Lines]) -> Thread:
    def fault(replies: Sequence[str]) -> str:
        *earlier, charm = (
            parts(reply, set(chain.from_iterable(woven)), WIDTH)[1]
            for reply, woven in zip(replies, charms, strict=False)
        )
        before = earlier[-1][-1][-1:] if earlier and earlier[-1] else [opening]
        pairs = pairwise(chain(before, *charm))
        return next((f"{link}: found {a[:30]} {b[:30]}" for a, b in pairs if not link.joins(a, b)), "")

    return Thread(str(link), fault)


def draw(rng: Random, size: Size) -> Scene:
    character, link = draw_character(rng, TURNS), rng.choice(LINKS)
    opening = rng.choice(_words(link)["t", rng.choice("dhklnp")])
    charms: list[Lines] = []
    for _ in range(TURNS):
        charms.append(_charm(rng, link, charms[-1][-1][-1] if charms else opening, size))
    steps = [_turn(rng, fact.ask(rng), charm) for fact, charm in zip(character.facts, charms, strict=True)]
    craft = (
        "You also string charms. With each question I hand you a pouch of words. In each reply, answer my "
        f"question on one line, then end with a charm: {size.lines} lines of {WIDTH} words, which use "
        "every word of that pouch once, just as it is spelt. It need not make sense."
    )
    laws = (
        f"A charm is one chain: {link}. The chain runs on from line to line, and from the last word of one "
        f'charm to the first of the next. The word before the first charm is "{opening}", which you do not '
        "write. A letter that two words have in common is one letter, however often either holds it. I also "
        "say exactly how many letters each line has, from the top; spaces are not letters. Every pouch can "
        "be strung, and any charm that keeps these rules will do."
    )
    scene = Scene.of(prompt(character.sheet(rng, 4), craft, laws), steps)
    scene.threads, scene.borrows = (_thread(link, opening, charms),), True
    return scene


FAMILY = ladder("charms", "rules", 2, SIZES, draw)
