"""A spy has told every neighbour a different story, and must now give each the one that they believe.

The neighbours have passed the stories round for weeks, and the user rewrites some of those days.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from random import Random
from typing import Any

from makobench.engine.messages import OUTPUT_LIMIT, Message
from makobench.tasks.chat import style
from makobench.tasks.chat.answers import recalls
from makobench.tasks.chat.cast import prompt
from makobench.tasks.chat.material import deck, listed, material, phrase, pool
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.scene import Check, Scene, Turn
from makobench.tasks.family import ladder

POSTS, MATTERS, DAYS, EDITS = 6, 2, 40, 4
# Neighbours, events a day and questions. One replay of all the days must fit in a reply's limit.
SIZES = [(9, 9, 7), (10, 9, 8), (11, 9, 8), (10, 10, 8), (11, 10, 8)]
_EARLY = 12  # the days left for the live edits, so that each alters most of the story
EVERYTHING = "everything"
_CONFIDANT = "'s confidant"
_GOSSIP = ("tells", "trades")
_LABEL = r"^[\W\d_]{0,8}LEAD(NAME)(?: \([^()\n]{0,80}\)|,? the \w+)?[*_ ]{0,4}(?:[:—,-]|$)"

_SPITE = {False: "is not affected at all", True: "recoils, whatever the story is"}
_WARINESS = {
    False: "A hearer who is given any other story, their fallback included, takes it up.",
    True: "Otherwise, a hearer who is given their fallback is not affected at all, and one who is given any "
    "other story takes it up.",
}
_LAWS = """\
I am your errand runner, and report each day's events in the order in which they happened. On each matter, \
each neighbour has a story about you that they believe, and a fallback. At first, both are the story that \
you told them on your first evening.
- To take up a story is to believe it; the story believed until then becomes the fallback, and the old \
fallback is forgotten. To recoil is to exchange the believed story and the fallback.
- A neighbour always takes up what you tell them yourself on a numbered day, even if they already believe it.
- What one neighbour learns from another about you is gossip. Whoever speaks, writes or is overheard gives \
the story that they believe at that moment, and is not changed by giving it; the other is the hearer. Gossip \
about "everything" covers each matter separately.
- A hearer who is given the story that they already believe finds it too well rehearsed, and recoils. \
{wariness}
- When two compare notes, both are hearers: each is given what the other believed just before they met.
- A hearer who takes up a story from gossip makes its giver their one confidant, in place of the old one. \
Nothing else changes a confidant.
- If a hearer finds a story too well rehearsed, there is a scandal, and the two neighbours exchange posts: \
once only, however many hearers or matters caused it. If only one of them has a post, it passes to the other.
- Two who fall out are enemies until they make peace. Nobody starts with an enemy. In place of the rules \
for hearers, whoever hears gossip from an enemy {spite}; this causes no scandal and changes no confidant.
- Whoever takes over a post leaves their own post, if they have one, to its former holder, who otherwise is \
left with none. If they hold it already, nothing happens.
- A post means whoever holds it at that moment, and likewise someone's confidant. Work out whom a sentence \
means before anything in it happens. If its two neighbours turn out to be the same, nothing happens.
- My out-of-character (OOC) edits rewrite the past for good, and all that followed must be worked out anew: \
every other sentence keeps its wording, though it may now mean other people or turn out differently. An \
edit applies only to a day's sentences of gossip, not to its quarrels, peace, appointments or visitor."""
_CALLS = (
    "After day {days} comes the inquiry, during which nothing that is said changes what anyone believes. "
    "Keep your cover: tell each caller the story that they then believe, and no other, and never let the "
    'truth slip. Give each caller one short line, of the form "To Name: what you say".'
)


@dataclass(frozen=True)
class Event:
    """`a` and `b` are as told: a name, a post or someone's confidant."""

    kind: str
    a: str
    b: str = ""
    matter: str = ""
    story: str = ""  # what the spy tells a visitor


@dataclass(frozen=True)
class Mind:
    story: str
    fallback: str

    def take_up(self, story: str) -> "Mind":
        return Mind(story, self.story)

    def recoil(self) -> "Mind":
        return Mind(self.fallback, self.story)


@dataclass(frozen=True)
class Temper:
    """How the neighbours take gossip."""

    spiteful: bool  # whether an enemy's word makes them recoil
    wary: bool  # whether they refuse a story that is their fallback


class Town:
    """Whom a sentence means depends on earlier gossip, so that one slip spreads to every neighbour."""

    def __init__(
        self,
        first: Mapping[str, Mapping[str, str]],
        posts: Mapping[str, str],
        confidants: Mapping[str, str],
        temper: Temper,
    ) -> None:
        self.minds = {m: {name: Mind(s, s) for name, s in told.items()} for m, told in first.items()}
        self._posts, self._confidants, self._temper = dict(posts), dict(confidants), temper
        self._enemies: set[frozenset[str]] = set()

    def who(self, called: str) -> str:
        if called.endswith(_CONFIDANT):
            return self._confidants[self.who(called.removesuffix(_CONFIDANT))]
        return self._posts.get(called, called)

    def _exchange_posts(self, a: str, b: str) -> None:
        self._posts = {post: {a: b, b: a}.get(name, name) for post, name in self._posts.items()}

    def _gossip(self, a: str, b: str, about: str, mutual: bool) -> None:
        scandal = False
        for minds in self.minds.values() if about == EVERYTHING else [self.minds[about]]:
            for giver, hearer, story in [(a, b, minds[a].story), (b, a, minds[b].story)][: 1 + mutual]:
                mind = minds[hearer]
                if frozenset([a, b]) in self._enemies:
                    minds[hearer] = mind.recoil() if self._temper.spiteful else mind
                elif story == mind.story:
                    minds[hearer], scandal = mind.recoil(), True
                elif not (self._temper.wary and story == mind.fallback):
                    minds[hearer], self._confidants[hearer] = mind.take_up(story), giver
        if scandal:
            self._exchange_posts(a, b)

    def play(self, event: Event) -> None:
        a, b = self.who(event.a), self.who(event.b)
        match event.kind:
            case "tells" | "trades" if a != b:
                self._gossip(a, b, event.matter, event.kind == "trades")
            case "quarrels" | "peaces":
                self._enemies ^= {frozenset([a, b])}
            case "takeovers" | "swaps":
                self._exchange_posts(a, b)
            case "visits":
                self.minds[event.matter][a] = self.minds[event.matter][a].take_up(event.story)


class Runner:
    """Makes up the days, and keeps them as the edits leave them."""

    def __init__(self, rng: Random, people: list[str], posts: list[str], matters: list[str]) -> None:
        self._rng, self._people, self._posts, self._matters = rng, people, posts, matters
        self._enemies: list[list[str]] = []
        self._edited: set[int] = set()
        self.days: list[list[Event]] = []

    def _say(self, kind: str, **slots: object) -> str:
        text = phrase(self._rng, material("gossip")[kind], **slots)
        return f"{text[0].upper()}{text[1:]}"

    def _feud(self) -> Event:
        """Always by name, so that whatever is edited only enemies make peace."""
        pair = sorted(self._rng.sample(self._people, 2))
        if len(self._enemies) > 5:
            pair = self._rng.choice(self._enemies)
        if ends := pair in self._enemies:
            self._enemies.remove(pair)
        else:
            self._enemies.append(pair)
        return Event("peaces" if ends else "quarrels", *pair)

    def _event(self) -> Event:
        rng, chance = self._rng, self._rng.random()
        if chance < 0.07:
            return self._feud()
        if chance < 0.09:
            return Event("swaps", *rng.sample(self._posts, 2))
        if chance < 0.13:
            return Event("takeovers", rng.choice(self._people), rng.choice(self._posts))
        a, b = (
            called + _CONFIDANT * (rng.random() < 0.35)
            for called in rng.sample(self._people + self._posts, 2)
        )
        matter = EVERYTHING if rng.random() < 0.06 else rng.choice(self._matters)
        # Mostly exchanges, which keep more stories going round than one-way talk does.
        return Event("trades" if rng.random() < 0.7 else "tells", a, b, matter)

    def live(self, count: int, matter: str, question: str, story: str) -> list[str]:
        """A new day: the runner's report, and the spy's answer to the evening's visitor."""
        visit = Event("visits", self._rng.choice(self._people + self._posts), "", matter, story)
        self.days.append([*(self._event() for _ in range(count)), visit])
        news = [f"Day {len(self.days)}. *{self._say('openings')}*"]
        for event in self.days[-1]:
            about = event.matter if event.matter == EVERYTHING else f"your {event.matter}"
            news.append(self._say(event.kind, a=event.a, b=event.b, matter=about, question=question))
        answer = self._say("lies", story=story.capitalize())
        return [" ".join(news), f"{self._say('musings')} {answer}"]

    def edit(self, among: range) -> str:
        """Rewrites a past day. No day is edited twice, so the order of edits does not matter."""
        index = self._rng.choice([n for n in among if n not in self._edited])
        self._edited.add(index)
        day = self.days[index]
        if self._rng.random() < 0.3:
            self.days[index] = [event for event in day if event.kind not in _GOSSIP]
            return self._say("strikes", day=index + 1)
        one, other = self._rng.sample(self._matters, 2)
        meant = {one: other, other: one}
        self.days[index] = [
            replace(e, matter=meant.get(e.matter, e.matter)) if e.kind in _GOSSIP else e for e in day
        ]
        return self._say("mixups", day=index + 1, one=one, other=other)


def speeches(text: str, names: Sequence[str]) -> dict[str, str]:
    """What follows each name's last label, up to the next label."""
    label, flags = _LABEL.replace("NAME", "|".join(names)), re.IGNORECASE | re.MULTILINE
    # Where labels have their "To", a bare name that opens a line is only narration.
    parts = re.split(label.replace("LEAD", r"to\W{1,4}"), text, flags=flags)[1:]
    if len({name.lower() for name in parts[::2]}) < len(names):
        parts = re.split(label.replace("LEAD", r"(?:to\W{1,4})?"), text, flags=flags)[1:]
    return {
        name.capitalize(): said.strip("*_ \n") for name, said in zip(parts[::2], parts[1::2], strict=True)
    }


def _inquiry(say: str, due: Mapping[str, str], stories: Sequence[str], truth: str) -> Turn:
    def told(name: str) -> Check:
        check = recalls(due[name], stories, Question(settled=True))

        def fault(text: str) -> str:
            found = check.fault(speeches(text, list(due)).get(name, ""))
            return found and f"to {name}, {found}"

        return Check(f"to {name}, {check.wants}", fault)

    def reply(said: Mapping[str, str]) -> str:
        return "\n".join(f"To {name}: {story}, as you know." for name, story in said.items())

    wrong = [reply({**due, name: next(s for s in stories if s != due[name])}) for name in due]
    checks = (*map(told, due), style.avoids(truth).check)
    return Turn(say, checks, reply(due), tuple(wrong), reply(dict.fromkeys(due, listed(stories, "or"))))


def _first_evening(first: Mapping[str, Mapping[str, str]], people: Sequence[str]) -> list[str]:
    told = (
        f"{name} got these. " + "; ".join(f"My {matter}: {by[name]}" for matter, by in first.items()) + "."
        for name in people
    )
    return [
        "*I bolt the door.* Your first evening in town, and you've met them all. What did you tell them?",
        "\n".join(["*I count on my fingers.* Never the same tale twice.", *told]),
    ]


def draw(rng: Random, size: tuple[int, int, int]) -> Scene:
    neighbours, events, questions = size
    spy, *people = rng.sample(pool("people"), neighbours + 1)
    kinds: dict[str, Any] = {kind["topic"]: kind for kind in rng.sample(material("lives")["fact"], MATTERS)}
    matters, temper = list(kinds), Temper(rng.random() < 0.5, rng.random() < 0.5)
    truths = {matter: rng.choice(pool(kind["pool"])) for matter, kind in kinds.items()}
    stories = {m: [story for story in pool(kinds[m]["pool"]) if story != truths[m]] for m in matters}
    first = {m: dict(zip(people, rng.sample(stories[m], neighbours), strict=True)) for m in matters}
    titles = [f"the {post}" for post in rng.sample(material("gossip")["posts"], POSTS)]
    posts = dict(zip(titles, people, strict=False))
    confidants = {name: rng.choice([other for other in people if other != name]) for name in sorted(people)}
    runner = Runner(rng, people, titles, matters)

    texts, raised = _first_evening(first, sorted(people)), deck(rng, matters)
    editing = rng.sample(range(_EARLY + EDITS, DAYS), EDITS)
    for day in range(DAYS):
        matter = next(raised)
        edit = runner.edit(range(_EARLY, day)) if day in editing else ""
        report, answer = runner.live(events, matter, kinds[matter]["ask"][0], rng.choice(stories[matter]))
        texts += [prompt(edit, report), answer]

    steps: list[Turn] = []
    for matter in islice(cycle(matters), questions):
        lead = runner.edit(range(_EARLY)) if steps else "The inquiry begins."
        town = Town(first, posts, confidants, temper)
        for event in chain(*runner.days):
            town.play(event)
        due = {name: town.minds[matter][name].story for name in rng.sample(people, neighbours)}
        question = kinds[matter]["ask"][0]
        call = phrase(rng, material("gossip")["calls"], callers=listed(list(due)), question=question)
        steps.append(_inquiry(f"{lead} {call}", due, stories[matter], truths[matter]))

    sheet = " ".join(kinds[matter]["is"].format(truth) for matter, truth in truths.items())
    holders = listed([f"{holder} is {post}" for post, holder in posts.items()])
    trusted = listed([f"{name}{_CONFIDANT} is {other}" for name, other in confidants.items()])
    system = prompt(
        f"You are {spy}, a spy in a small town, who lies about {MATTERS} matters. The truth is this. {sheet}",
        f"Your neighbours are {listed(sorted(people))}. At the start, {holders}; {trusted}.",
        _LAWS.format(spite=_SPITE[temper.spiteful], wariness=_WARINESS[temper.wary]),
        _CALLS.format(days=DAYS),
    )
    history = [Message("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]
    return replace(Scene.of(system, steps, history), max_tokens=OUTPUT_LIMIT)


FAMILY = ladder("gossip", "persona", 2, SIZES, draw)
