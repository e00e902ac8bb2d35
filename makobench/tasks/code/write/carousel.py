"""Foresee a ring of parcels that a porter moves, over far more laps than can be simulated."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Any

from makobench.tasks.code.hidden import Call, load_ours
from makobench.tasks.code.variants import Variant
from makobench.tasks.code.write.item import Problem

_Layout = list[tuple[int, int]]


@lru_cache(maxsize=4)
def _reference(code: str) -> Callable[..., Any]:
    return load_ours(code, "carousel")


def _ring(rng: Random, runs: int, longest: int) -> tuple[int, _Layout]:
    """Equal lengths, repeated patterns and rings that are exactly half full each need care of their own."""
    copies = rng.choice([count for count in (1, 1, 1, 2, 3) if count <= runs])
    pool = [rng.randint(1, longest) for _ in range(rng.choice([3, 2 * runs]))]
    full, empty = (rng.choices(pool, k=runs // copies) for _ in range(2))
    if rng.random() < 0.2:
        empty = rng.sample(full, len(full))
    lengths = [length for pair in zip(empty, full, strict=True) for length in pair] * copies
    edges = list(accumulate(lengths))
    n, back = edges[-1], rng.randrange(edges[1])
    layout = [(max(first - back, 0), end - back) for first, end in zip(edges[::2], edges[1::2], strict=True)]
    # Turned back past its first run's start, the ring has a run that wraps.
    return n, layout + [(n + edges[0] - back, n)] * (back > edges[0])


def _question(rng: Random, variant: Variant, runs: int, longest: int, laps: int, rounds: int) -> Call:
    def entry() -> Call:
        room = rng.choice([2, rng.randint(1, longest), rng.randint(1, 3 * longest)])
        return room, rng.choice([1, -1]) * rng.choice([1, rng.randint(1, laps)])

    n, start = _ring(rng, runs, longest)
    if rng.random() < 0.03:
        start = rng.choice([[], [(0, n)]])
    plan = [entry() for _ in range(rng.randint(1, 3))]
    call = n, start, plan, rng.randint(0, rounds)
    if variant.rules["ask"] == ["reach"]:
        return call
    # Goals come from the reference, since a random one is all but never met.
    route = rng.choice([plan, plan, plan, [*plan, (1, 1)], [entry()]])
    goal, _ = _reference(variant.code)(n, start, route, rng.randint(0, n**runs), start)
    mirrored = [(n - end, n - first) for first, end in reversed(goal)]
    return *call, rng.choice([goal] * 7 + [start, mirrored, goal[1:]])


def _call(rng: Random, variant: Variant, size: int) -> Call:
    return _question(rng, variant, 1 + size // 2, 4, 3, 6)


def _large(rng: Random, variant: Variant) -> list[Call]:
    return [_question(rng, variant, rng.randint(4, 12), 4 * 10**10, 10**6, 10**18) for _ in range(30)]


FAMILY = Problem("carousel", "carousel", _call, 150, _large).family(1, (4,) * 5)
