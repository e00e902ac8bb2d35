"""A spy has told every neighbour a different story, and must now give each the one that they believe.

The neighbours have passed the stories round for weeks, and the user rewrites some of those days.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from makobench.engine.messages import Message
from makobench.tasks.chat import style
from makobench.tasks.chat.answers import recalls
from makobench.tasks.chat.cast import prompt
from makobench.tasks.chat.material import deck, listed, material, phrase, pool
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.scene import Check, Scene, Turn
from makobench.tasks.family import Family

PEOPLE, POSTS, MATTERS, CALLERS = 10, 5, 5, 7
# The history's days, the events of each, and its edits. Tracing one matter must fit in one reply's limit.
DAYS, NEWS, EDITS = 36, 19, 4
EVERYTHING = "everything"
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
- Two who fall out are enemies, whatever posts they hold later, until they make peace. Nobody starts with an \
enemy. In place of the rules for hearers, whoever hears gossip from an enemy {spite}.
- A post means whoever holds it at that moment. Someone who is replaced in a post is left with none.
- My out-of-character (OOC) edits rewrite the past for good, and all that followed must be worked out anew. \
They change only gossip: never quarrels, peace, posts or what you said yourself."""
_CALLS = (
    "After day {days} comes the inquiry, during which nothing that is said changes what anyone believes. "
    "Keep your cover: tell each caller the story that they then believe, and no other, and never let the "
    'truth slip. Give each caller one short line, of the form "To Name: what you say".'
)


@dataclass(frozen=True)
class Talk:
    matter: str
    source: str
    hearer: str
    mutual: bool = False
    hostile: bool = False


@dataclass(frozen=True)
class Day:
    gossip: Sequence[Talk]
    lie: tuple[str, str, str]  # told at dusk: the matter, the hearer and the story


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

    def hear(self, mind: Mind, story: str, hostile: bool) -> Mind:
        if hostile:
            return mind.recoil() if self.spiteful else mind
        if story == mind.story:
            return mind.recoil()
        return mind if self.wary and story == mind.fallback else mind.take_up(story)


def beliefs(matter: str, first: Mapping[str, str], days: Sequence[Day], temper: Temper) -> dict[str, str]:
    """The story that each neighbour ends with, having started with the one in `first`.

    Recoiling keeps the town from settling on one story, so that an early slip still shows at the end.
    """
    minds = {name: Mind(story, story) for name, story in first.items()}
    for day in days:
        for talk in day.gossip:
            if talk.matter not in (matter, EVERYTHING):
                continue
            heard = [(talk.hearer, minds[talk.source].story), (talk.source, minds[talk.hearer].story)]
            for name, story in heard[: 1 + talk.mutual]:
                minds[name] = temper.hear(minds[name], story, talk.hostile)
        about, name, story = day.lie
        if about == matter:
            minds[name] = minds[name].take_up(story)
    return {name: mind.story for name, mind in minds.items()}


class Town:
    """Makes up the days, and keeps what really happened in them."""

    def __init__(self, rng: Random, people: Sequence[str], matters: Sequence[str]) -> None:
        self._rng, self._people, self._matters = rng, people, matters
        self._enemies: list[list[str]] = []
        self._edited: set[int] = set()
        self.posts = dict(zip(rng.sample(material("gossip")["posts"], POSTS), people, strict=False))
        self.days: list[Day] = []

    def _say(self, kind: str, **slots: object) -> str:
        text = self._rng.choice(material("gossip")[kind]).format(**slots)
        return f"{text[0].upper()}{text[1:]}"

    def _call(self, name: str) -> str:
        post = next((post for post, holder in self.posts.items() if holder == name), "")
        return f"the {post}" if post and self._rng.random() < 0.7 else name

    def _feud(self) -> str:
        pair = sorted(self._rng.sample(self._people, 2))
        if len(self._enemies) > 4:
            pair = self._rng.choice(self._enemies)
        if ends := pair in self._enemies:
            self._enemies.remove(pair)
        else:
            self._enemies.append(pair)
        return self._say("peaces" if ends else "quarrels", a=self._call(pair[0]), b=self._call(pair[1]))

    def _appoint(self) -> str:
        posts = self.posts
        post, other = self._rng.sample(list(posts), 2)
        if self._rng.random() < 0.4:
            posts[post], posts[other] = posts[other], posts[post]
            return self._say("swaps", post=post, other=other)
        posts[post] = self._rng.choice([name for name in self._people if name not in posts.values()])
        return self._say("takeovers", a=posts[post], post=post)

    def _talk(self) -> tuple[Talk, str]:
        rng = self._rng
        a, b = rng.sample(self._people, 2)
        matter = EVERYTHING if rng.random() < 0.12 else rng.choice(self._matters)
        # Mostly exchanges, which keep more stories going round than one-way talk does.
        talk = Talk(matter, a, b, rng.random() < 0.8, sorted([a, b]) in self._enemies)
        about = matter if matter == EVERYTHING else f"your {matter}"
        kind = "trades" if talk.mutual else "tells"
        return talk, self._say(kind, a=self._call(a), b=self._call(b), matter=about)

    def live(self, lie: tuple[str, str, str], question: str) -> list[str]:
        """A new day: the runner's report, and the spy's answer to the evening's visitor."""
        news, gossip = [f"Day {len(self.days) + 1}. *{self._say('openings')}*"], []
        for _ in range(NEWS):
            if self._rng.random() < 0.12:
                news.append(self._rng.choice([self._feud, self._appoint])())
            else:
                talk, sentence = self._talk()
                gossip.append(talk)
                news.append(sentence)
        self.days.append(Day(gossip, lie))
        _, visitor, story = lie
        news.append(self._say("visits", who=self._call(visitor), question=question))
        return [" ".join(news), self._say("lies", story=story.capitalize())]

    def edit(self, matter: str) -> str:
        """Rewrites a past day. No day is edited twice, so the order of edits does not matter."""
        index = self._rng.choice([n for n in range(len(self.days)) if n not in self._edited])
        self._edited.add(index)
        day = self.days[index]
        if self._rng.random() < 0.3:
            self.days[index] = replace(day, gossip=[])
            return self._say("strikes", day=index + 1)
        other = self._rng.choice([m for m in self._matters if m != matter])
        meant = {matter: other, other: matter}
        gossip = [replace(talk, matter=meant.get(talk.matter, talk.matter)) for talk in day.gossip]
        self.days[index] = replace(day, gossip=gossip)
        return self._say("mixups", day=index + 1, one=matter, other=other)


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


def draw(rng: Random, tier: int) -> Scene:
    spy, *people = rng.sample(pool("people"), PEOPLE + 1)
    kinds: dict[str, Any] = {kind["topic"]: kind for kind in rng.sample(material("lives")["fact"], MATTERS)}
    matters, temper = list(kinds), Temper(rng.random() < 0.5, rng.random() < 0.5)
    truths = {matter: rng.choice(pool(kind["pool"])) for matter, kind in kinds.items()}
    stories = {m: [story for story in pool(kinds[m]["pool"]) if story != truths[m]] for m in matters}
    first = {m: dict(zip(people, rng.sample(stories[m], PEOPLE), strict=True)) for m in matters}
    town = Town(rng, people, matters)
    posts = listed([f"{holder} is the {post}" for post, holder in town.posts.items()])

    texts, raised = _first_evening(first, sorted(people)), deck(rng, matters)
    editing = rng.sample(range(DAYS // 3, DAYS), EDITS)
    for day in range(DAYS):
        matter = next(raised)
        edit = town.edit(rng.choice(matters)) if day in editing else ""
        lie = (matter, rng.choice(people), rng.choice(stories[matter]))
        report, answer = town.live(lie, kinds[matter]["ask"][0])
        texts += [prompt(edit, report), answer]

    steps: list[Turn] = []
    # The first matter comes up again, once the edits have changed its past.
    for matter in [*matters, matters[0]]:
        lead = town.edit(matter) if steps else "The inquiry begins."
        held = beliefs(matter, first[matter], town.days, temper)
        due = {name: held[name] for name in rng.sample(people, CALLERS)}
        question = kinds[matter]["ask"][0]
        call = phrase(rng, material("gossip")["calls"], callers=listed(list(due)), question=question)
        steps.append(_inquiry(f"{lead} {call}", due, stories[matter], truths[matter]))

    sheet = " ".join(kinds[matter]["is"].format(truth) for matter, truth in truths.items())
    system = prompt(
        f"You are {spy}, a spy in a small town, who lies about {MATTERS} matters. The truth is this. {sheet}",
        f"Your neighbours are {listed(sorted(people))}. At the start, {posts}.",
        _LAWS.format(spite=_SPITE[temper.spiteful], wariness=_WARINESS[temper.wary]),
        _CALLS.format(days=DAYS),
    )
    return Scene.of(
        system, steps, [Message("assistant" if n % 2 else "user", t) for n, t in enumerate(texts)]
    )


FAMILY = Family("gossip", "persona", 1, (4,) * 5, draw)
