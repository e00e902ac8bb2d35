"""The user directs the point of view and the tense of the narration, often only by what changes."""

from dataclasses import dataclass, replace
from random import Random

from makobench.tasks.chat import style
from makobench.tasks.chat.cast import draw_character, exacting, manner, prompt
from makobench.tasks.chat.material import material, phrase
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import Family


@dataclass(frozen=True)
class View:
    third: bool
    past: bool


def _direct(move: str, views: list[View]) -> View:
    view = views[-1]
    if move == "rewind":
        return views[-3]
    return replace(
        view, third=view.third != (move in ("person", "both")), past=view.past != (move in ("tense", "both"))
    )


def _plot(rng: Random, tier: int) -> list[str]:
    """A direction for each turn; "stay" gives none."""
    moves = [["person", "tense"], ["person", "tense", "stay"], ["person", "tense", "both", "both", "stay"]][
        tier - 2
    ]
    ending = [["stay"], ["rewind", "silence"], ["rewind", "stay", "rewind", "silence"]][tier - 2]
    return ["stay", *rng.sample(moves, len(moves)), *ending]


def draw(rng: Random, tier: int) -> Scene:
    plot = _plot(rng, tier)
    character, least = draw_character(rng, len(plot)), rng.randint(15, 25)
    base = {2: [], 3: [style.between(least, least + 3)], 4: exacting(rng)}[tier]
    views, steps = [View(rng.random() < 0.5, rng.random() < 0.5)], []

    def narration(view: View) -> style.Rule:
        return style.action(character.name if view.third else "I", view.past)

    for move, fact in zip(plot, character.facts, strict=True):
        views.append(_direct(move, views))
        rule = style.no_actions() if move == "silence" else narration(views[-1])
        lead = next(character.beats) if move == "stay" else phrase(rng, material("rules")["directions"][move])
        steps.append(fact.ask(rng).turn([rule, *base], lead))
    changes = (
        "I may change the action's person (first or third) or its tense (simple present or simple past) as "
        "we go. A change starts with your reply to the message that asks for it, and stands until the next. "
        f'In the first person the action starts with "I", in the third with "{character.name}". '
        "After the action comes what you say, in any person and tense."
    )
    return Scene.of(
        prompt(character.sheet(rng, tier), manner(rng, [narration(views[0]), *base]), changes), steps
    )


FAMILY = Family("viewpoint", "rules", 2, (2, 2, 3, 3, 4, 4), draw)
