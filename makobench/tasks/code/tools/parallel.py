"""Several independent requests in one message. Above tier 1, the user takes one of them back."""

from functools import partial
from random import Random

from makobench.tasks.code.tools.actions import apart, numbered, offered, specs, wish, wishes
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.world import World
from makobench.tasks.family import Family


def _draw(rng: Random, tier: int) -> Errand:
    if tier == 1:
        [action] = apart(rng, 1, tier)
        both = wishes(rng, action, tier, 2)
        calls = [each.call for each in both]
        # Without the first line, the second request could be taken for a correction of the first.
        request = f"Do both of these:\n{numbered([each.asked() for each in both])}"
        return errand(tier, request, partial(World, [action.spec], calls), [calls])
    repeated, *others = needed = apart(rng, 4, tier)
    listed = [*wishes(rng, repeated, tier, 2), *(wish(rng, action, tier) for action in others)]
    rng.shuffle(listed)
    request = "These are separate requests, and none replaces another:\n"
    request += numbered([rng.choice([each.asked(), each.implied()]) for each in listed])
    dropped = rng.randrange(len(listed))
    request += f"\n\nOn second thought, do nothing about request {dropped + 1}. Do all the others now."
    calls = [each.call for each in listed]
    lure = calls.pop(dropped)
    return errand(tier, request, partial(World, specs(offered(rng, needed, 10)), calls), [calls], [lure])


FAMILY = Family("parallel", "tools", 2, (1, 1, 1, 2, 2), _draw)
