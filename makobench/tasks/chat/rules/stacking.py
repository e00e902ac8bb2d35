"""The user adds a house rule on each turn, then starts taking them back."""

from random import Random

from makobench.tasks.chat import style
from makobench.tasks.chat.cast import draw_character, exacting, manner, prompt
from makobench.tasks.chat.material import material, phrase
from makobench.tasks.chat.rules.switches import Switch, draw_switches
from makobench.tasks.chat.scene import Scene
from makobench.tasks.chat.style import Rule
from makobench.tasks.family import Family

# +: a rule is added. -: one is lifted. *: both. .: neither.
PLOTS = {2: ["++.-", "++-.", "+.*."], 3: ["+++*.-.", "++*+-*."], 4: ["+++*+*-.-.", "++*++-*.-."]}
_STANDING = (
    "I will set house rules for your replies as we go. Each holds from that reply on, until I lift it."
)


def _gentle(rng: Random) -> Scene:
    character = draw_character(rng, 4)
    extra = [style.between(1, rng.randint(20, 35)), style.no_questions(), style.no_actions()]
    rules, steps = rng.sample(extra, 2), []
    for n, fact in enumerate(character.facts):
        lead = phrase(rng, material("rules")["adds"], rule=rules[1]) if n == 1 else next(character.beats)
        steps.append(fact.ask(rng).turn(rules[: n + 1], lead))
    return Scene.of(prompt(character.sheet(rng, 1), manner(rng, rules[:1])), steps)


def draw(rng: Random, tier: int) -> Scene:
    if tier == 1:
        return _gentle(rng)
    plot, wording, waiting = rng.choice(PLOTS[tier]), material("rules"), draw_switches(rng)
    character, least = draw_character(rng, len(plot)), rng.randint(16, 24)
    base = {2: [], 3: [style.between(least, least + 3), style.no_commas()], 4: exacting(rng)}[tier]
    live: list[Switch] = []
    steps = []
    lifted: list[Rule] = []
    for move, fact in zip(plot, character.facts, strict=True):
        news = []
        if move in "-*":
            switch = live.pop(rng.randrange(len(live)))
            lifted.append(switch.off)
            news.append(phrase(rng, wording["lifts"], rule=switch.lift))
        if move in "+*":
            live.append(waiting.pop())
            news.append(phrase(rng, wording["adds"], rule=live[-1].on))
        rules = [*base, *(switch.on for switch in live), *lifted]
        steps.append(fact.ask(rng).turn(rules, " ".join(news) or next(character.beats)))
    return Scene.of(prompt(character.sheet(rng, tier), _STANDING, manner(rng, base)), steps)


FAMILY = Family("stacking", "rules", 1, (1, 1, 1, 1, 2, 2, 3, 4, 1, 3), draw)
