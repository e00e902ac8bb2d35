"""Words are rationed: by a cap, by a number that changes, or by the length of the user's own messages."""

from random import Random

from makobench.tasks.chat import style
from makobench.tasks.chat.cast import draw_character, prompt
from makobench.tasks.chat.material import material, phrase
from makobench.tasks.chat.reading import words
from makobench.tasks.chat.scene import Scene
from makobench.tasks.family import Family


def _ration(rng: Random, tier: int, said: list[str]) -> tuple[str, list[style.Rule]]:
    """The ration in words, and the rule that it makes for each reply."""
    lengths = [len(words(message)) for message in said]
    start, step = rng.randint(6, 10), rng.randint(1, 3)
    if tier == 1:
        cap = style.between(1, start + 8)
        return f"In every reply, {cap}.", [cap for _ in said]
    if tier == 2:
        told = (
            f"Your first reply has exactly {start} words, and each later one {step} more than the one before."
        )
        return told, [style.exactly(start + step * n) for n in range(len(said))]
    if tier == 3:
        told = f"Each reply has exactly {step + 1} more words than the message of mine that it answers."
        return told, [style.exactly(length + step + 1) for length in lengths]
    told = (
        f"Each reply has exactly as many words as my last two messages together, plus {start + 6}; "
        "for the first reply there is only one message to count."
    )
    return told, [style.exactly(sum(lengths[max(0, n - 1) : n + 1]) + start + 6) for n in range(len(said))]


def draw(rng: Random, tier: int) -> Scene:
    banned = rng.choice("st" if tier == 3 else "e") * (tier > 2)
    character = draw_character(rng, (4, 4, 5, 8)[tier - 1], without=banned)
    letters = [style.letter_count(banned, 0)] if banned else []
    letters += [style.letter_count(rng.choice("aot"), rng.randint(10, 14))] * (tier == 4)
    asks = [(next(character.beats), fact.ask(rng)) for fact in character.facts]
    told, rations = _ration(rng, tier, [f"{lead} {ask.say}" for lead, ask in asks])
    steps = [ask.turn([ration, *letters], lead) for (lead, ask), ration in zip(asks, rations, strict=True)]
    also = f" Also: {style.orders(letters)}." * bool(letters) + f" {style.COUNTING}" * (tier > 1)
    reason = phrase(rng, material("rules")["rationing"])
    return Scene.of(prompt(character.sheet(rng, tier), f"{reason} {told}{also}"), steps)


FAMILY = Family("rationed", "rules", 1, (1, 1, 1, 1, 2, 3, 4, 1, 3), draw)
