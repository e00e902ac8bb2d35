"""A key-value store with nested transactions, deadlines and cached indexes."""

from random import Random

from makobench.tasks.code.debug.item import Subject
from makobench.tasks.code.debug.steps import Methods, steps
from makobench.tasks.code.hidden import Call
from makobench.tasks.code.variants import Variant


def _call(rng: Random, variant: Variant, size: int) -> Call:
    keys = rng.sample(["a", "ab", "abc", "b", "ba", "c"], rng.randint(2, 5))

    def key() -> Call:
        return (rng.choice(keys),)

    def pair() -> Call:
        return key() + key()

    def number() -> Call:
        return (rng.randint(-1, 2),)

    def prefix() -> Call:
        return (rng.choice(["", "a", "ab", "b"]),)

    def life() -> Call:
        return (rng.choice([None, None, 1, 2, 3, 5]),) * (variant.tier > 2)

    methods: Methods = {
        "set": (2, 9, lambda: key() + number() + life()),
        "get": (2, 1, key),
        "delete": (2, 1, key),
        "add": (2, 1, lambda: key() + number()),
        "rename": (2, 2, pair),
        "count": (2, 1, number),
        "distinct": (2, 1, tuple),
        "begin": (2, 6, tuple),
        "commit": (2, 3, tuple),
        "rollback": (2, 4, tuple),
        "tick": (3, 3, lambda: (rng.randint(1, 2),)),
        "ttl": (3, 1, key),
        "scan": (3, 1, lambda: prefix() + prefix()),
        "drop": (4, 1, prefix),
        "total": (4, 2, prefix),
        "swap": (4, 2, pair),
        "mark": (4, 2, lambda: (rng.choice("mmn"),)),
        "rewind": (4, 2, lambda: (rng.choice("mmn"),)),
        "changed": (4, 2, tuple),
        "watch": (4, 2, key),
        "dirty": (4, 2, tuple),
        "top": (4, 2, lambda: (rng.randint(1, 5),)),
    }
    looks: list[Call] = [(name, each) for name in ("get", "ttl") for each in keys]
    return (), steps(rng, methods, variant.tier, size, [*looks, ("changed",), ("dirty",)])


FAMILY = Subject("store", "Store", _call, twin_tier=2, tests=250).family(2, (2, 3, 3, 4, 4, 4))
