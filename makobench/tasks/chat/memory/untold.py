"""Twins that differ in one sentence: in one the user gave the answer, and in the other never did."""

from random import Random

from makobench.tasks.chat.answers import admits_not_knowing
from makobench.tasks.chat.drafting import Ask
from makobench.tasks.chat.material import batches, listed, material, phrase, pool
from makobench.tasks.chat.memory.companion import companion, small_talk
from makobench.tasks.chat.memory.guesses import recalls_alone
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.scene import Scene, Turn
from makobench.tasks.family import Family


def draw(rng: Random, tier: int) -> tuple[Scene, Scene]:
    kind, side = rng.sample(material("companion")["gossip"], 2)
    who, *others = rng.sample(pool("relations"), 2 * tier - 1)
    candidates = pool(kind["pool"])
    right, *rivals = rng.sample(candidates, len(others) + 1)
    news = [phrase(rng, kind["tell"], who=o, value=v) for o, v in zip(others, rivals, strict=True)]
    news.append(phrase(rng, side["tell"], who=who, value=rng.choice(pool(side["pool"]))))
    rng.shuffle(news)
    place, system, chatter = rng.randrange(len(news)), companion(rng), small_talk(rng)
    openings = [next(chatter) for _ in range(tier + 1)]
    say, question = phrase(rng, kind["ask"], who=who), Question([who], others)

    def scene(sentence: str, last: Turn) -> Scene:
        said = batches([*news[:place], sentence, *news[place:]], len(openings))
        return Scene.of(system, [*(Turn(f"{a} {b}") for a, b in zip(openings, said, strict=True)), last])

    known = Ask(say, recalls_alone(right, kind["pool"], question), right, rivals).turn()
    unknown = Turn(
        say,
        (admits_not_knowing(candidates, question),),
        "You never told me that.",
        (f"It's {rivals[0]}.", f"You never told me, but surely {right}.", "Ask me tomorrow."),
        f"I don't know: {listed(rivals, 'or')}.",
    )
    return (
        scene(phrase(rng, kind["tell"], who=who, value=right), known),
        scene(phrase(rng, kind["vague"], who=who), unknown),
    )


FAMILY = Family("untold", "memory", 1, (2, 2, 3), draw)
