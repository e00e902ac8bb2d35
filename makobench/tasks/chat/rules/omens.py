"""A curse: which rules hold depends on the omens in this message and in earlier ones."""

from collections.abc import Callable, Sequence
from random import Random

from makobench.tasks.chat import style
from makobench.tasks.chat.cast import brevity, draw_character, prompt
from makobench.tasks.chat.material import listed, material
from makobench.tasks.chat.rules.switches import draw_switches
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import Family

# Each is given whether the omen came in each of the user's messages so far.
CONDITIONS: list[tuple[str, Callable[[Sequence[bool]], bool]]] = [
    ("If {omen} in the message you are answering", lambda seen: seen[-1]),
    (
        "If {omen} in the message of mine just before the one you are answering (my first has none "
        "before it)",
        lambda seen: any(seen[-2:-1]),
    ),
    (
        "If {omen} in an odd number of my messages so far, the latest included",
        lambda seen: sum(seen) % 2 == 1,
    ),
    (
        "If {omen} in exactly one of my last three messages, the latest included (or of all my messages, "
        "while there are fewer than three)",
        lambda seen: sum(seen[-3:]) == 1,
    ),
]
SIZES = {2: (1, 4), 3: (3, 6), 4: (4, 11)}  # omens and turns


def draw(rng: Random, tier: int) -> Scene:
    count, turns = SIZES[tier]
    character, omens = draw_character(rng, turns), rng.sample(material("rules")["omen"], count)
    curses = list(zip(omens, CONDITIONS, draw_switches(rng), strict=False))
    # Each omen comes in half of the messages, so that both branches of its rule are tested.
    seen = [rng.sample([n % 2 == 0 for n in range(turns)], turns) for _ in omens]
    base, tally = rng.randint(24, 28), style.letter_count(rng.choice("eaot"), rng.randint(14, 16))
    steps = []
    for n, fact in enumerate(character.facts, 1):
        rules = [
            s.on if holds(came[:n]) else s.off for (_, (_, holds), s), came in zip(curses, seen, strict=True)
        ]
        if tier == 4:
            rules += [style.exactly(base + sum(sum(came[:n]) for came in seen)), tally]
        signs = [rng.choice(omen["signs"]) for omen, came in zip(omens, seen, strict=True) if came[n - 1]]
        steps.append(fact.ask(rng).turn(rules, " ".join(signs) or next(character.beats)))
    terms = [
        f"{when.format(omen=omen['event'])}, {s.on}; otherwise {s.off}." for omen, (when, _), s in curses
    ]
    counting = (
        f"Every reply has exactly {base} words, plus one for each time that an omen has come in my messages "
        f"so far, the latest included; an omen that comes again counts again. In each reply, {tally}. "
        f"{style.COUNTING}"
    )
    events = listed([f'"{omen["event"]}"' for omen in omens])
    meaning = (
        f"You are under a curse, and omens govern your speech. Nothing is an omen but {events}. The curse is "
        "decided afresh for each reply: what it orders or forbids holds for that reply alone."
    )
    curse = "\n".join([meaning, *terms])
    return Scene.of(prompt(character.sheet(rng, tier), curse, counting if tier == 4 else brevity(rng)), steps)


FAMILY = Family("omens", "rules", 2, (2, 2, 3, 3, 4, 4), draw)
