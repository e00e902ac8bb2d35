"""Count the strings whose stretches copy and mirror each other, and measure one too long to write out."""

from itertools import accumulate, pairwise
from random import Random

from makobench.tasks.code.hidden import Call
from makobench.tasks.code.variants import Variant
from makobench.tasks.code.write.item import Problem

_SWAPS = ["acb", "cba", "bac"]
_KEYS = ["abc", "bca", "cab", *_SWAPS]

# A rule without its key: the kind, the starts of the two stretches, and their length.
_Tie = tuple[str, int, int, int]


def _any_scale(rng: Random, most: int) -> int:
    return rng.randint(1, max(1, most >> rng.randrange(most.bit_length())))


def _stretches(rng: Random, n: int, count: int) -> list[tuple[int, int]]:
    """Starts and lengths that tile the ribbon. A narrow one beside wide ones stalls a step-by-step method."""
    cuts = {rng.randint(0, n) for _ in range(count - 1)}
    if rng.random() < 0.5:
        cuts = {rng.choice([_any_scale(rng, n), n - _any_scale(rng, n)]) for _ in range(count - 1)}
    return [(start, end - start) for start, end in pairwise(sorted({0, n, *cuts}))]


def _shuffled(rng: Random, n: int) -> list[_Tie]:
    """The ribbon equals its own stretches in another order, which ties letters in very long chains."""
    stretches = _stretches(rng, n, rng.randint(3, 5))[::-1]
    if rng.random() < 0.5:
        stretches[1:] = rng.sample(stretches[1:], len(stretches) - 1)
    targets = accumulate((length for _, length in stretches), initial=0)
    return [
        ("mirror" if rng.random() < 0.15 else "copy", start, target, length)
        for (start, length), target in zip(stretches, targets, strict=False)
    ]


def _folded(rng: Random, n: int) -> list[_Tie]:
    """Two tilings by palindromes."""
    return [("mirror", at, at, length) for _ in range(2) for at, length in _stretches(rng, n, 3)]


def _scattered(rng: Random, n: int) -> list[_Tie]:
    lengths = [length for _, length in _stretches(rng, n, rng.randint(2, 5))]
    lengths += [n - _any_scale(rng, n) + 1] * rng.randint(0, 1)
    return [
        (rng.choice(["copy", "mirror"]), rng.randint(0, n - length), rng.randint(0, n - length), length)
        for length in lengths
    ]


def _ribbon(rng: Random, variant: Variant, n: int) -> Call:
    # Keys that all leave one letter alone cannot contradict each other.
    keys = rng.choice([_KEYS, ["abc", *_SWAPS], ["abc", rng.choice(_SWAPS)]])
    rules: list[Call] = []
    for kind, i, j, length in rng.choice([_shuffled, _shuffled, _folded, _scattered])(rng, n):
        # Slack opens closed chains, which random keys would mostly contradict.
        slack = min(length - 1, rng.choice([0, 0, 1, 2, 5]))
        key = rng.choice(["abc", keys[-1]] if i == j and rng.random() < 0.9 else keys)
        rules.append((kind, i + slack * (kind == "mirror"), j, length - slack, key))
    limit = variant.rules["limit"][0]
    for _ in range(rng.randint(0, 3)):
        length = _any_scale(rng, _any_scale(rng, n))
        letters = "".join(sorted(rng.sample("abc", 1 if limit == "ban" else 2)))
        rules.append((limit, rng.randint(0, n - length), length, letters))
    return n, rng.sample(rules, len(rules)), _any_scale(rng, 10**6) - 1


def _call(rng: Random, variant: Variant, size: int) -> Call:
    return _ribbon(rng, variant, rng.randint(size, 5 * size))


def _large(rng: Random, variant: Variant) -> list[Call]:
    return [_ribbon(rng, variant, rng.randint(10**11, 10**12)) for _ in range(20)]


FAMILY = Problem("ribbon", "weave", _call, 150, _large).family(1, (4,) * 5)
