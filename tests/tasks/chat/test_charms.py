import re
from functools import cache

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.chat.material import material
from makobench.tasks.chat.rules.charms import ENDS, FAMILY, LINKS, MOST_SOLUTIONS, SIZES, WIDTH, search


@cache
def items():
    return list(FAMILY.items(0))


def follows(forwards, word, following):
    first, second = (word, following) if forwards else (following, word)
    return first[-1] == second[0] and not set(first) & set(second) - {second[0]}


def chains(forwards, before, pouch, lengths):
    """Every charm, by a plain search that checks a line only when it is full."""
    onward = {word: [w for w in pouch if follows(forwards, word, w)] for word in [before, *pouch]}

    def extend(said):
        full, over = divmod(len(said), WIDTH)
        if full and not over and len("".join(said[-WIDTH:])) != lengths[full - 1]:
            return
        if len(said) == len(pouch):
            yield said
        for word in onward[said[-1] if said else before]:
            if word not in said:
                yield from extend([*said, word])

    return list(extend([]))


def solutions(item):
    """Each turn's charms, from the prompt alone."""
    system = item.messages[0].content
    before = re.search(r'first charm is "(\w+)"', system)[1]
    for say in [item.messages[1].content, *item.turns]:
        terms, pouch = re.search(r"lines have (.*) letters\. My pouch holds: (.*)\.", say).groups()
        lengths = [int(n) for n in re.findall(r"\d+", terms)]
        found = chains("each word begins" in system, before, pouch.split(), lengths)
        yield found
        (before,) = {charm[-1] for charm in found}


def lines(words):
    return [words[start : start + WIDTH] for start in range(0, len(words), WIDTH)]


def restrung(reply, words):
    return "\n".join([reply.splitlines()[0], *map(" ".join, lines(words))])


def words_of(reply):
    return reply.split("\n", 1)[1].split()


def grade(item, texts):
    return item.grade([Reply(text, text) for text in texts], None)


def test_every_charm_that_the_prompt_allows_passes_and_leaves_the_next_turn_open():
    others = 0
    for item in items()[:2]:
        for turn, found in enumerate(solutions(item)):
            texts = item.reference()
            assert words_of(texts[turn]) in found
            assert len(found) <= MOST_SOLUTIONS
            others += len(found) - 1
            for charm in found:
                texts[turn] = restrung(texts[turn], charm)
                assert grade(item, texts).score == 1
    assert others


def test_each_turn_takes_the_search_that_its_size_promises():
    for item, size in zip(items(), SIZES, strict=True):
        system = item.messages[0].content
        (link,) = [link for link in LINKS if str(link) in system]
        before = re.search(r'first charm is "(\w+)"', system)[1]
        for words in map(words_of, item.reference()):
            assert size.steps / 2 < search(link, before, lines(words), 10**5)[1] <= size.steps
            before = words[-1]


@pytest.mark.parametrize("link", LINKS, ids=["forwards", "backwards"])
def test_a_charm_can_follow_any_word_that_may_end_one(link):
    words = [w for w in material("charms")["words"].split() if w[0] != w[-1] and {w[0], w[-1]} <= set(ENDS)]
    assert not [word for word in words if not any(link.joins(word, other) for other in words)]


def test_an_order_that_keeps_the_lengths_fails_on_a_link():
    item = items()[0]
    for turn in range(len(item.steps)):
        texts = item.reference()
        words = words_of(texts[turn])
        words[:WIDTH] = words[1:WIDTH] + words[:1]
        texts[turn] = restrung(texts[turn], words)
        assert f"turn {turn + 1}: each word" in grade(item, texts).reason


def test_the_first_word_is_bound_to_the_word_before_the_charm():
    item = items()[0]
    (thread,) = item.threads
    first, second, *_ = item.reference()
    assert not thread.fault([first, second])
    assert thread.fault([restrung(first, words_of(first)[1:])])
    assert thread.fault([restrung(first, words_of(first)[:-1]), second])


@pytest.mark.parametrize(
    "dress",
    [
        lambda answer, rows: [answer, "**The charm**", *(f"*{row.title()},*\n" for row in rows), "Wear it."],
        lambda answer, rows: [answer, "```text", *rows, "```"],
        lambda answer, rows: [answer, *(f"{n}. {row.upper()}! (22)" for n, row in enumerate(rows, 1))],
        lambda answer, rows: [answer, *(row.replace(" ", "-") for row in rows)],
    ],
    ids=["markdown", "fence", "numbered", "hyphens"],
)
def test_the_form_of_a_charm_costs_nothing(dress):
    for item in items():
        texts = ["\n".join(dress(answer, rows)) for answer, *rows in map(str.splitlines, item.reference())]
        assert grade(item, texts).score == 1


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda words: [f"{words[0][0]}z{words[0][2:]}", *words[1:]], "is not in the pouch"),
        (lambda words: [words[1], *words[1:]], "comes twice"),
        (lambda words: words[:-1], "found no charm"),
        (lambda words: sorted(words, key=len), "wanted that the lines have"),
    ],
    ids=["invented word", "repeat", "word left over", "lengths"],
)
def test_one_spoilt_charm_loses_the_item(spoil, reason):
    item = items()[0]
    *earlier, last = item.reference()
    result = grade(item, [*earlier, restrung(last, spoil(words_of(last)))])
    assert result.score == 0
    assert reason in result.reason
