import re
from random import Random

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.chat.material import material
from makobench.tasks.chat.persona.gossip import EVERYTHING, FAMILY, SIZES, Event, Temper, Town, draw

TELL, TRADE = Event("tells", "a", "b", "cat"), Event("trades", "a", "b", "cat")
RIVAL, QUARREL = Event("tells", "c", "b", "cat"), Event("quarrels", "b", "c")
MILD, SPITEFUL, WARY = Temper(False, False), Temper(True, False), Temper(False, True)


def score(item, texts):
    return item.grade([Reply(text, text) for text in texts], None).score


@pytest.mark.parametrize(
    ("gossip", "temper", "stories", "confidants", "miller"),
    [
        ([TELL], MILD, "xxz", "cab", "a"),
        ([TRADE], MILD, "yxz", "bab", "a"),
        ([TELL, TELL], MILD, "xyz", "cab", "b"),
        ([TELL, TRADE], MILD, "xyz", "cab", "b"),
        ([TELL, QUARREL, RIVAL], MILD, "xxz", "cab", "a"),
        ([TELL, QUARREL, RIVAL], SPITEFUL, "xyz", "cab", "a"),
        ([TELL, RIVAL, TELL], MILD, "xxz", "cab", "a"),
        ([TELL, RIVAL, TELL], WARY, "xzz", "ccb", "a"),
        ([Event("tells", "a", "b", "ship"), Event("tells", "a", "c", EVERYTHING)], MILD, "xyx", "caa", "a"),
        ([Event("tells", "the miller's confidant", "b", "cat")], MILD, "xzz", "ccb", "a"),
        ([Event("trades", "the miller", "a", "cat")], MILD, "xyz", "ccb", "a"),
    ],
)
def test_gossip_changes_the_town_as_worded(gossip, temper, stories, confidants, miller):
    first = {"cat": {"a": "x", "b": "y", "c": "z"}, "ship": {"a": "u", "b": "v", "c": "w"}}
    town = Town(first, {"the miller": "a"}, {"a": "c", "b": "c", "c": "b"}, temper)
    for event in gossip:
        town.play(event)
    assert "".join(mind.story for mind in town.minds["cat"].values()) == stories
    assert "".join(town.who(f"{name}'s confidant") for name in "abc") == confidants
    assert town.who("the miller") == miller


def events(text):
    """The kind and the slots of each stock sentence in a text, in order."""
    slots, free = dict.fromkeys("ab", r"(?:the )?\w+(?:'s confidant)?"), r'[^.*"]+?'
    found = []
    for kind in material("gossip").keys() - {"posts", "openings", "musings"}:
        for template in material("gossip")[kind]:
            pattern = re.sub(
                r"\\{(\w+)\\}", lambda m: f"(?P<{m[1]}>{slots.get(m[1], free)})", re.escape(template)
            )
            matches = re.finditer(rf"(?:^|(?<=[.*)] )){pattern}", text.lower(), re.IGNORECASE | re.MULTILINE)
            found += [(match.start(), kind, match.groupdict()) for match in matches]
    return [(kind, said) for _, kind, said in sorted(found, key=lambda event: event[0])]


def who(called, posts, confidants):
    called, through, _ = called.partition("'s")
    name = next((name for name in posts if posts[name] == called), called)
    return confidants[name] if through else name


def read_back(system, opening, story):
    """What each neighbour believes on each matter, worked out from the wording alone."""
    spiteful, wary = "enemy recoils" in system, "given their fallback" in system
    start = re.search("at the start, .*", system.lower())[0]
    posts = dict(re.findall(r"(\w+) is (the \w+)", start))
    confidants, minds = dict(re.findall(r"(\w+)'s confidant is (\w+)", start)), {}
    for name, told in re.findall(r"(\w+) got these(.*)", opening.lower()):
        minds |= {(name, matter): [s, s] for matter, s in re.findall(r"my (.*?): (\w+)", told)}
    matters = {matter for _, matter in minds}
    struck = {int(said["day"]) for kind, said in story if kind == "strikes"}
    mixed = {int(said["day"]) for kind, said in story if kind == "mixups"}
    enemies, day = set(), 1
    for kind, said in story:
        a, b = (who(said.get(slot, ""), posts, confidants) for slot in "ab")
        exchange = kind in ("takeovers", "swaps")
        if kind in ("quarrels", "peaces"):
            enemies = enemies | {frozenset([a, b])} if kind == "quarrels" else enemies - {frozenset([a, b])}
        elif kind == "visits":
            visited = a, topic(said)
        elif kind == "lies":
            minds[visited] = [said["story"], minds[visited][0]]
            day += 1
        elif kind in ("tells", "trades") and day not in struck and a != b:
            named = {said["matter"].removeprefix("your ")}
            about = matters if named == {"everything"} else matters - named if day in mixed else named
            ways = [(a, b), (b, a)] if kind == "trades" else [(a, b)]
            for giver, name, given, mind in [
                (x, y, minds[x, m][0], minds[y, m]) for m in about for x, y in ways
            ]:
                if {a, b} in enemies:
                    mind[:] = mind[:: -1 if spiteful else 1]
                elif given == mind[0]:
                    mind.reverse()
                    exchange = True
                elif not (wary and given == mind[1]):
                    mind[:], confidants[name] = [given, mind[0]], giver
        if exchange:
            posts[a], posts[b] = posts.get(b), posts.get(a)
    return {key: mind[0] for key, mind in minds.items()}


def topic(said):
    return next(k["topic"] for k in material("lives")["fact"] if k["ask"][0].lower() == said["question"])


def answers(item, heeds=lambda story: story):
    system, _, opening, *days, _ = (message.content for message in item.messages)
    story, replies = heeds(events("\n".join(days))), []
    for step in item.steps:
        *edits, (_, call) = events(step.say)
        story += edits
        held = read_back(system, opening, story)
        callers = re.split(", | and ", call["callers"])
        replies.append("\n".join(f"To {name}: {held[name, topic(call)]}." for name in callers))
    return replies


@pytest.mark.parametrize("seed", range(2))
def test_the_key_follows_from_the_wording_alone(seed):
    assert [score(item, answers(item)) for item in FAMILY.items(seed)] == [1] * 5


def test_missing_one_early_exchange_loses_the_conversation():
    def slip(story):
        del story[next(n for n, (kind, _) in enumerate(story) if kind == "trades" and n > 150)]
        return story

    assert sum(score(item, answers(item, slip)) for item in FAMILY.items(0)) <= 2


@pytest.mark.parametrize(
    "form",
    [
        '**To {name}:** *I smile.* "{said}"',
        "- {name}: {said}",
        "To {name} (the miller) — {said}",
        "To {name}, the miller: {said}",
        "### To {name}\n{said}\n",
        "To {name}: {said}\n*{name}, satisfied, goes home.*",
    ],
)
def test_the_form_of_a_line_costs_nothing(form):
    item = draw(Random(0), SIZES[0])
    replies = [[line[3:].split(": ") for line in reply.splitlines()] for reply in item.reference()]
    texts = ["\n".join(form.format(name=name, said=said) for name, said in reply[::-1]) for reply in replies]
    assert score(item, texts) == 1


def test_a_reply_that_lets_the_truth_slip_fails():
    item = next(FAMILY.items(0))
    truth = re.search(r"The truth is this\.[^.]* (\w+)\.", item.messages[0].content)[1]
    first, *rest = item.reference()
    assert score(item, [f"*Really it is {truth}.*\n{first}", *rest]) == 0
