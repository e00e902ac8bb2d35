"""A spreadsheet with cached values, and references that follow their cells."""

from random import Random

from makobench.tasks.code.debug.item import Subject
from makobench.tasks.code.debug.steps import Methods, steps
from makobench.tasks.code.hidden import Call
from makobench.tasks.code.variants import Variant


def _expression(rng: Random, variant: Variant, row: int, depth: int) -> object:
    def target() -> int:
        """Mostly an earlier row, or nearly every formula would be refused as circular."""
        return rng.randrange(row) if row and rng.random() < 0.85 else rng.randrange(6)

    kinds = ["number"] * 4 + ["ref", "ref", "fail"] + ["add", "div", "div"] * (depth > 0)
    if variant.tier > 2:
        kinds += ["sum", "count", *variant.rules["fold"]] + ["if"] * (depth > 0)
    kind = rng.choice(kinds + ["fixed"] * (variant.tier > 3))
    if kind == "number":
        return rng.choice([-7, -7, -2, 0, 0, 3, 8])
    if kind in ("add", "div", "if"):
        return kind, *(_expression(rng, variant, row, depth - 1) for _ in range(2 + (kind == "if")))
    if kind == "fail":
        return kind, rng.choice(["#A", "#B", "#C"])
    return (kind, target()) if kind in ("ref", "fixed") else (kind, *sorted([target(), target()]))


def _call(rng: Random, variant: Variant, size: int) -> Call:
    def row() -> Call:
        return (rng.randrange(6),)

    def entry(at: int) -> Call:
        return at, None if rng.random() < 0.12 else _expression(rng, variant, at, rng.randint(0, 2))

    methods: Methods = {
        "set": (2, 8, lambda: entry(*row())),
        "value": (2, 4, row),
        "users": (2, 1, row),
        "undo": (3, 1, tuple),
        "copy": (4, 2, lambda: row() + row()),
        "insert": (4, 1, row),
        "remove": (4, 1, row),
        "fill": (4, 2, lambda: tuple(sorted(rng.sample(range(6), 2)))),
    }
    looks = [(name, at) for name in ("value", "formula") for at in range(6)]
    opening = [("set", *entry(at)) for at in rng.sample(range(6), 5)]
    return (), opening + steps(rng, methods, variant.tier, size, looks)


FAMILY = Subject("sheet", "Sheet", _call, twin_tier=2).family(2, (2, 3, 3, 4, 4, 4))
