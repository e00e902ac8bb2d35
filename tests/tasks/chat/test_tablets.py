import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from makobench.engine.messages import Reply
from makobench.tasks.chat.rules.tablets import FAMILY, WIDTH


@cache
def items():
    return list(FAMILY.items(0))


def shared(a, b, among="abcdefghijklmnopqrstuvwxyz"):
    return sum(letter in a and letter in b for letter in among)


def vowels(word):
    return len(re.findall("[aeiou]", word))


# A phrase of the prompt, the phrase of its opposite, and what the first means.
MEANINGS = [
    ("shares at least one vowel", "shares no vowel", lambda a, b: shared(a, b, "aeiou") > 0),
    (
        "shares at least one consonant",
        "shares no consonant",
        lambda a, b: shared(a, b) > shared(a, b, "aeiou"),
    ),
    ("an odd number", "an even number", lambda a, b: shared(a, b) in (1, 3, 5, 7)),
    ("that is in", "that is not in", lambda a, b: b.endswith(tuple(a))),
    ("holds the second", "lacks the second", lambda a, b: b.count(a[1]) > 0),
    ("same number", "different number", lambda a, b: vowels(a) == vowels(b)),
    ("same half", "other half", lambda a, b: shared(a[2] + b[2], "abcdefghijklm") in (0, len({a[2], b[2]}))),
]


def puzzles(item):
    """Each turn's bank, laws, line and column lengths and letter counts, read from the prompt alone."""
    bank, laws, lifted = item.messages[0].content.split("\n\n")[-2].split(), {}, set()
    for say in [item.messages[1].content, *item.turns]:
        for n, text in re.findall(r"Law (\d): (.*?)\.", say):
            ((means, wanted),) = [(m, yes in text) for yes, no, m in MEANINGS if yes in text or no in text]
            laws[n] = [means, wanted, "above" in text]
        for n in re.findall(r"Law (\d) [^.:]*reversed", say):
            laws[n][1] ^= True
        for n in "".join(*re.findall(r"Laws (\d) and (\d) are turned", say) or [""]):
            laws[n][2] ^= True
        lifted ^= set(re.findall(r"Law (\d) (?:is lifted|returns)", say))
        lengths = [int(n) for n in re.findall(r"\d+", re.search("lines have (.*) letters;", say)[1])]
        columns = [int(n) for n in re.findall(r"\d+", re.search("columns have (.*);", say)[1])]
        counts = {letter.lower(): int(n) for n, letter in re.findall(r"(\d+) ([A-Z])\b", say)}
        yield bank, [tuple(law) for n, law in laws.items() if n not in lifted], lengths, columns, counts


def judge(bank, laws, lengths, columns, counts):
    """Gives how far tablets, as rows of indexes into the bank, are from each count and in each pair."""
    tallies = np.array([[word.count(letter) for letter in counts] for word in bank], np.int8)
    sizes = np.array([len(word) for word in bank], np.int8)
    broken = np.zeros((2, len(bank), len(bank)), np.int8)
    for means, wanted, down in laws:
        broken[int(down)] += np.array([[means(a, b) != wanted for b in bank] for a in bank])

    def errors(tablets):
        grids = tablets.T.reshape(len(lengths), len(columns), -1)
        parts = [
            abs(tallies.take(tablets.T, 0).sum(0, dtype=np.int8) - np.int8(list(counts.values()))).T,
            abs(sizes.take(grids).sum(1, dtype=np.int8) - np.int8(lengths)[:, None]),
            abs(sizes.take(grids).sum(0, dtype=np.int8) - np.int8(columns)[:, None]),
            broken[0].take(grids[:, :-1] * len(bank) + grids[:, 1:]),
            broken[1].take(grids[:-1] * len(bank) + grids[1:]),
        ]
        return np.vstack([part.reshape(-1, len(tablets)) for part in parts])

    return errors


def search(puzzle, seed):
    """A tablet, if 300 best exchanges of two words reach one. Stubborn errors gain weight."""
    errors, size, rng = judge(*puzzle), WIDTH * len(puzzle[2]), np.random.default_rng(seed)
    order = rng.permutation(len(puzzle[0]))
    one, other = np.array([pair for pair in combinations(range(len(order)), 2) if pair[0] < size]).T
    exchanges = np.tile(np.arange(len(order)), (len(one), 1))
    exchanges[range(len(one)), one], exchanges[range(len(one)), other] = other, one
    places, now = exchanges[:, :size].T.copy(), errors(order[None, :size])[:, 0]
    weights, moved = np.ones(len(now), np.float32), np.full(len(order), -9)
    for moves in range(300):
        if not now.any():
            return [puzzle[0][n] for n in order[:size]]
        found = errors(order.take(places).T)
        costs = weights @ found + 99 * ((moved[one] > moves - 3) & (moved[other] > moves - 3))
        best = costs.argmin()
        if costs[best] >= weights @ now:
            weights = 0.98 * weights + 0.02 + 0.5 * (now > 0)
        order, now, moved[[one[best], other[best]]] = order[exchanges[best]], found[:, best], moves
    return []


def grade(item, texts):
    return item.grade([Reply(text, text) for text in texts], None)


def test_the_references_do_what_the_prompts_say():
    for item in items():
        for puzzle, reply in zip(puzzles(item), item.reference(), strict=True):
            tablet = [puzzle[0].index(word) for word in reply.split("\n", 1)[1].split()]
            assert len(set(tablet)) == len(tablet)
            assert not judge(*puzzle)(np.array([tablet])).any()


def test_a_short_search_from_the_prompt_alone_finds_other_tablets_that_pass():
    item = items()[0]
    texts = []
    for puzzle, reply in zip(puzzles(item), item.reference(), strict=True):
        said = next(filter(None, (search(puzzle, seed) for seed in range(20))))
        lines = (" ".join(said[start : start + WIDTH]) for start in range(0, len(said), WIDTH))
        texts.append("\n".join([reply.splitlines()[0], *lines]))
    assert not set(texts) & set(item.reference())
    assert grade(item, texts).score == 1


def test_the_grader_agrees_with_the_prompt_on_every_swap_of_two_words():
    item = items()[0]
    for puzzle, step in zip(puzzles(item), item.steps, strict=True):
        errors, said = judge(*puzzle), step.reference.split("\n", 1)[1].split()
        for one, other in combinations(range(len(said)), 2):
            tablet = np.array([puzzle[0].index(word) for word in said])
            tablet[[one, other]] = tablet[[other, one]]
            text = "\n".join(" ".join(puzzle[0][n] for n in line) for line in tablet.reshape(-1, WIDTH))
            assert bool(step.checks[1].fault(text)) == errors(tablet[None]).any()


@pytest.mark.parametrize(
    "dress",
    [
        lambda answer, rows: [answer.split(", and")[0], *rows],
        lambda answer, rows: [answer, "**The tablet**", *(f"*{row.title()},*\n" for row in rows), "Take it."],
        lambda answer, rows: [answer, "```text", *rows, "```"],
        lambda answer, rows: [answer, *(f"Line {n}: {row.upper()} (23)" for n, row in enumerate(rows, 1))],
        lambda answer, rows: [
            answer,
            "|-" * WIDTH + "|",
            *(f"| {row.replace(' ', ' | ')} |" for row in rows),
        ],
    ],
    ids=["bare", "markdown", "fence", "labelled", "table"],
)
def test_the_form_of_a_tablet_costs_nothing(dress):
    for item in items():
        texts = ["\n".join(dress(answer, rows)) for answer, *rows in map(str.splitlines, item.reference())]
        assert grade(item, texts).score == 1


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda line: [line[0][1:] + line[0][0], *line[1:]], "is not in the bank"),
        (lambda line: [line[1], *line[1:]], "comes twice"),
        (lambda line: line[1:], "found no tablet"),
        (lambda line: [*line, "\n", *line], "found no tablet"),
    ],
    ids=["invented word", "repeat", "short line", "extra line"],
)
def test_one_spoilt_line_loses_the_item(spoil, reason):
    item = items()[0]
    *earlier, last = item.reference()
    head, line = last.rsplit("\n", 1)
    result = grade(item, [*earlier, f"{head}\n{' '.join(spoil(line.split()))}"])
    assert result.score == 0
    assert reason in result.reason
