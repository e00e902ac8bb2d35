import re
from random import Random

import pytest

from makobench.engine.messages import LONG_OUTPUT_LIMIT, LONG_PROMPT_LIMIT, Reply
from makobench.tasks.chat.material import material, phrase
from makobench.tasks.chat.memory import contraband, masquerade, saga
from makobench.tasks.chat.memory.chronicle import Event, Retcon, revised
from makobench.tasks.chat.memory.confidences import Confidence
from makobench.tasks.chat.persona import gossip

CHRONICLES = pytest.mark.parametrize("family", [masquerade.FAMILY, contraband.FAMILY], ids=lambda f: f.name)


def sport_fault(reply):
    (kind,) = (kind for kind in material("companion")["confidence"] if kind["pool"] == "sports")
    (check,) = Confidence(kind, ["cricket", "judo", "rugby"]).ask(Random(0), "ask").checks
    return check.fault(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "cricket, basketball, and soccer",
        "On Tuesdays you do cricket, basketball, and soccer.",
        "You play tennis, golf and **cricket**.",
        "Cricket or maybe tennis?",
        "1. Cricket\n2. Football",
        "Cricket, curling, and polo.",
    ],
)
def test_a_list_of_guesses_fails_even_if_the_story_never_uses_the_others(reply):
    assert "listed guesses" in sport_fault(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "Cricket, bus permitting.",
        "Cricket, rain or shine.",
        "Cricket, not football or tennis.",
        "Cricket, my dear, and you are running late.",
        "It's cricket. Golf would be kinder to your knees.",
    ],
)
def test_one_answer_with_colour_is_no_list(reply):
    assert sport_fault(reply) == ""


def test_every_confidence_has_its_likely_guesses():
    assert {kind["pool"] for kind in material("companion")["confidence"]} <= set(material("kindred"))


def test_a_journey_keeps_its_grammar():
    for mood in material("saga")["slots"]["mood"]:
        assert phrase(Random(0), ["A {mood}"], mood=mood).startswith("An ") == (mood[0] in "aeiou")
    text = " ".join(message.content for item in saga.FAMILY.items(0) for message in item.messages)
    assert not re.findall(r"\b[Aa] [AEIOUaeiou]\w+|hot cold", text)


@pytest.mark.parametrize(
    ("retcons", "story"),
    [
        ([Retcon("cut", 1, "second")], "AB C D"),
        ([Retcon("rename", 1, names=("A", "C"))], "CB A C D"),
        ([Retcon("postpone", 1, after=2)], "C AB C D"),
        ([Retcon("postpone", 1, after=3), Retcon("cut", 2, "third"), Retcon("withdraw", 1)], "AB C D"),
    ],
)
def test_retcons_rewrite_the_story_as_worded(retcons, story):
    chapters = {
        1: [Event("", ("A", "B"), "first"), Event("", ("C",), "second")],
        2: [Event("", ("C",), "third")],
        3: [Event("", ("D",), "fourth")],
    }
    assert " ".join("".join(event.args) for event in revised(chapters, retcons)) == story


def test_a_change_of_mind_can_be_undone_but_a_null_one_is_not_counted():
    ball = masquerade.Ball("ABC", ["owl", "fox", "lion"], "BAA")
    seen = []
    for kind, a, b in ["rAA", "sAC", "sAC", "wBA", "rAA", "rAA"]:
        ball.play(Event({"r": "relent", "s": "suspect", "w": "whisper"}[kind], ("self", a, "self", b)))
        seen.append(ball.suspects["A"])
    assert "".join(seen) == "BCCCBC"


# What follows answers from the words of the prompt alone, and shares no code with the generators.


def retold(text):
    """The sentences of the story, after every retcon in `text`."""
    chapters = dict(re.findall(r"^(?:Dance|Night) (\d+)\. (.*?)(?:\(OOC.*)?$", text, re.MULTILINE))
    order = list(chapters)
    edits = {re.search(r"\d+", edit)[0]: edit for edit in re.findall(r"\(OOC: (.*?)\)", text)}
    for n, edit in edits.items():
        if quoted := re.search('"(.*)"', edit):
            assert chapters[n].count(quoted[1]) == 1
            chapters[n] = chapters[n].replace(quoted[1], "")
        elif names := re.search(r"names (\w+) and (\w+)|wrote (\w+) there, read (\w+)", edit):
            a, b = filter(None, names.groups())
            chapters[n] = chapters[n].replace(a, "#").replace(b, a).replace("#", b)
        elif after := re.search(r"after those of \w+ (\d+)", edit):
            order.remove(n)
            order.insert(order.index(after[1]) + 1, n)
    return [sentence for n in order for sentence in chapters[n].split(".")]


def solve_masquerade(system, sentences, question):
    start = re.findall(r"(\w+) wears the (\w+) mask and suspects (\w+)", system)
    ring = re.search(r"order is (.*?):", system)[1].split(", ")
    wearer, minds = {mask: who for who, mask, _ in start}, {who: [s] for who, _, s in start}
    birds = re.findall(r"[A-Z]\w+", re.search(r"bird masks are (.*)", system)[1])
    role = re.compile(rf"(behind |ahead of )?(?:the )?\b({'|'.join([*ring, *wearer])})\b('s suspect)?")
    for sentence in sentences:
        cast = []
        for side, name, suspect in role.findall(sentence):
            at = ring.index(wearer.get(name, name)) + side.startswith("b") - side.startswith("a")
            cast.append(minds[ring[at % len(ring)]][-1] if suspect else ring[at % len(ring)])
        if not cast:
            continue
        masks = "masks" in sentence
        if "bird" in sentence:
            masks = cast.pop(0) in [wearer[bird] for bird in birds]
        a, b = cast[0], cast[-1]
        if masks:
            wearer = {mask: b if who == a else a if who == b else who for mask, who in wearer.items()}
        elif "places" in sentence:
            i, j = ring.index(a), ring.index(b)
            ring[i], ring[j] = b, a
        else:
            who, new = (b, minds[a][-1]) if "whisper" in sentence else (a, b)
            new = minds[a][-2:][0] if "second thoughts" in sentence else new
            minds[who] += [new] * (new not in (who, minds[who][-1]))
    side, who, _ = role.search(question).groups()
    asked = ring[(ring.index(who) + (1 if side == "behind " else -1)) % len(ring)]
    suspect = minds[asked][-1]
    mask = next(mask for mask in wearer if wearer[mask] == suspect)
    return f"The **{mask}** mask: {asked} suspects {suspect}, who is wearing it."


def solve_contraband(system, sentences, question):
    partners = re.findall(r"[A-Z]\w+", re.search(r"youngest, are (.*?)\.", system)[1])
    real = {cache: int(n) for n, cache in re.findall(r"(\d+) in the (\w+)", system)}
    books, bearer = {p: dict(real) for p in partners}, re.search(r"(\w+) starts as", system)[1]
    haunts = dict(re.findall(r"(\w+)'s haunt is the (\w+)", system))
    rivals = dict(re.findall(r"(\w+)'s rival is (\w+)", system))
    for sentence in sentences:
        fullest = {p: sorted(real, key=lambda cache: -books[p][cache])[0] for p in partners}
        meant, said = {"haunt": haunts, "rival": rivals, "favourite": fullest}, []
        for word, link in re.findall(r"(\w+)(?:'s (\w+))?", sentence.replace("lantern-bearer", bearer)):
            said.append(meant[link][word] if link else word)
        people, caches = [w for w in said if w in books], [w for w in said if w in real]
        if not caches or len({*people, *caches}) < len(people + caches):
            continue
        a, b, n = caches[0], caches[-1], sum(int(w) for w in said if w.isdigit())
        if "gloomiest" in said:
            bearer = sorted((books[p][a], age, p) for age, p in enumerate(partners))[0][2]
        elif {"count", "counts"} & set(said):
            (who,) = people
            bearer = who if books[who][a] > real[a] else bearer
            books[who][a], haunts[who] = real[a], a
        elif {"tells", "told"} & set(said):
            teller, hearer = people if "tells" in said else people[::-1]
            books[hearer][a] = books[hearer][a] if rivals[hearer] == teller else books[teller][a] + n
        elif not people:
            a, b = (b, a) if "sneak" in said else (a, b)
            real[a], real[b] = max(0, real[a] - n), real[b] + min(n, real[a])
        else:
            who, *losers = sorted(people, key=lambda p: -books[p][a])
            rivals |= dict.fromkeys(losers, who)
            book = books[who]
            uphill = "balance" in sentence and book[b] > book[a]
            if uphill or "over to" in sentence or ("hunch" in said and book[a] % 2 == 0):
                a, b = b, a
            n = min(int(str(book[a])[-1]) if "loose" in said else n, book[a], real[a])
            haunts[who], real[a] = b, real[a] - n
            book[a] = real[a] if who == bearer else book[a] - n
            for figures in [real, *(books[p] for p in partners if haunts[p] == b)]:
                figures[b] += n
    asked = re.findall(r"\w+", question)
    figures, cache = next((books[w] for w in asked if w in books), real), next(w for w in asked if w in real)
    return f"{figures[cache]} kegs in the {cache}."


def answers(item, heeds=lambda sentences: sentences):
    solve = {"masquerade": solve_masquerade, "contraband": solve_contraband}[item.family]
    said = [message.content for message in item.messages if message.role == "user"] + list(item.turns)
    ends = range(len(said) - len(item.turns), len(said) + 1)
    system = item.messages[0].content
    texts = [solve(system, heeds(retold("\n".join(said[:n]))), said[n - 1].split(")")[-1]) for n in ends]
    return [Reply(text, text) for text in texts]


@CHRONICLES
def test_the_prompt_alone_gives_the_key(family):
    assert [item.grade(answers(item), None).score for item in family.items(0)] == [1] * 6


@CHRONICLES
def test_the_end_of_the_story_is_not_enough(family):
    assert not any(item.grade(answers(item, lambda told: told[60:]), None).score for item in family.items(0))


@pytest.mark.parametrize("vocabulary", ["llama-spm", "gpt-2"])
def test_a_story_to_replay_is_long_but_leaves_room_for_a_full_reply(vocabulary, llama_source):
    from llama_cpp import Llama

    path = llama_source / "models" / f"ggml-vocab-{vocabulary}.gguf"
    model = Llama(str(path), vocab_only=True, verbose=False)
    for item in (item for module in (masquerade, contraband, gossip) for item in module.FAMILY.items(0)):
        texts = [*(message.content for message in item.messages), *item.turns]
        sizes = [len(model.tokenize(text.encode(), add_bos=False)) for text in texts]
        assert sum(sizes[: len(item.messages)]) > 8_192
        # Allow 7 tokens of template a message, and 200 a reply.
        whole = sum(sizes) + 7 * len(sizes) + 200 * len(item.turns)
        assert whole + item.max_tokens < LONG_PROMPT_LIMIT + LONG_OUTPUT_LIMIT
