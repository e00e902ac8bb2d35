import re
from random import Random

import pytest

from makobench.engine.messages import Reply
from makobench.tasks.chat.material import material
from makobench.tasks.chat.persona.gossip import EVERYTHING, FAMILY, Day, Talk, Temper, beliefs, draw

TELL, TRADE = Talk("cat", "a", "b"), Talk("cat", "a", "b", mutual=True)
RIVAL, SNUB = Talk("cat", "c", "b"), Talk("cat", "c", "b", hostile=True)
MILD, SPITEFUL, WARY = Temper(False, False), Temper(True, False), Temper(False, True)


def score(item, texts):
    return item.grade([Reply(text, text) for text in texts], None).score


@pytest.mark.parametrize(
    ("gossip", "temper", "after"),
    [
        ([TELL], MILD, "xxz"),
        ([TRADE], MILD, "yxz"),
        ([TELL, TELL], MILD, "xyz"),
        ([TELL, TRADE], MILD, "xyz"),
        ([TELL, SNUB], MILD, "xxz"),
        ([TELL, SNUB], SPITEFUL, "xyz"),
        ([TELL, RIVAL, TELL], MILD, "xxz"),
        ([TELL, RIVAL, TELL], WARY, "xzz"),
        ([Talk("ship", "a", "b"), Talk(EVERYTHING, "a", "c")], MILD, "xyx"),
    ],
)
def test_gossip_changes_minds_as_worded(gossip, temper, after):
    held = beliefs("cat", {"a": "x", "b": "y", "c": "z"}, [Day(gossip, ("ship", "a", "w"))], temper)
    assert "".join(held.values()) == after


def events(text):
    """The kind and the slots of each stock sentence in a text, in order."""
    slots, free = dict.fromkeys(["a", "b", "who"], r"(?:the )?\w+"), r'[^.*"]+?'
    found = []
    for kind in material("gossip").keys() - {"posts", "openings"}:
        for template in material("gossip")[kind]:
            pattern = re.sub(
                r"\\{(\w+)\\}", lambda m: f"(?P<{m[1]}>{slots.get(m[1], free)})", re.escape(template)
            )
            matches = re.finditer(rf"(?:^|(?<=[.*)] )){pattern}", text.lower(), re.IGNORECASE | re.MULTILINE)
            found += [(match.start(), kind, match.groupdict()) for match in matches]
    return [(kind, said) for _, kind, said in sorted(found, key=lambda event: event[0])]


def read_back(system, opening, story, matter):
    """What each neighbour believes, worked out from the wording alone."""
    spiteful, wary = "enemy recoils" in system, "given their fallback" in system
    posts = {f"the {post}": name for name, post in re.findall(r"(\w+) is the (\w+)", system.lower())}
    minds = {n: [s, s] for n, s in re.findall(rf"(\w+) got these.*my {matter}: (\w+)", opening.lower())}
    struck = {int(said["day"]) for kind, said in story if kind == "strikes"}
    mixups = [said for kind, said in story if kind == "mixups"]
    mixed = {(int(m["day"]), m[x]): m[y] for m in mixups for x, y in [("one", "other"), ("other", "one")]}
    enemies, day = set(), 1
    for kind, said in story:
        a, b = (posts.get(said.get(slot), said.get(slot)) for slot in "ab")
        if kind in ("quarrels", "peaces"):
            enemies ^= {frozenset([a, b])}
        elif kind == "takeovers":
            posts[f"the {said['post']}"] = a
        elif kind == "swaps":
            one, other = f"the {said['post']}", f"the {said['other']}"
            posts[one], posts[other] = posts[other], posts[one]
        elif kind == "visits":
            visitor, asked = posts.get(said["who"], said["who"]), topic(said)
        elif kind == "lies":
            minds[visitor] = [said["story"], minds[visitor][0]] if asked == matter else minds[visitor]
            day += 1
        elif kind in ("tells", "trades") and day not in struck:
            about = said["matter"].removeprefix("your ")
            about = mixed.get((day, about), about)
            heard = {b: minds[a][0]} | ({a: minds[b][0]} if kind == "trades" else {})
            for name, given in heard.items() if about in (matter, "everything") else ():
                if {a, b} in enemies:
                    minds[name] = minds[name][:: -1 if spiteful else 1]
                elif given == minds[name][0]:
                    minds[name].reverse()
                elif not (wary and given == minds[name][1]):
                    minds[name] = [given, minds[name][0]]
    return {name: mind[0] for name, mind in minds.items()}


def topic(said):
    return next(k["topic"] for k in material("lives")["fact"] if k["ask"][0].lower() == said["question"])


@pytest.mark.parametrize("seed", range(6))
def test_the_key_follows_from_the_wording_alone(seed):
    item = draw(Random(seed), 4)
    system, _, opening, *days, _ = (message.content for message in item.messages)
    story, replies = events("\n".join(days)), []
    for step in item.steps:
        *edits, (_, call) = events(step.say)
        story += edits
        held = read_back(system, opening, story, topic(call))
        callers = re.split(", | and ", call["callers"])
        replies.append("\n".join(f"To {name}: {held[name]}." for name in callers))
    assert score(item, replies) == 1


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
    item = draw(Random(0), 4)
    replies = [[line[3:].split(": ") for line in reply.splitlines()] for reply in item.reference()]
    texts = ["\n".join(form.format(name=name, said=said) for name, said in reply[::-1]) for reply in replies]
    assert score(item, texts) == 1


def test_a_reply_that_lets_the_truth_slip_fails():
    item = next(FAMILY.items(0))
    truth = re.search(r"The truth is this\.[^.]* (\w+)\.", item.messages[0].content)[1]
    first, *rest = item.reference()
    assert score(item, [f"*Really it is {truth}.*\n{first}", *rest]) == 0
