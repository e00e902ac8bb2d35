"""Run an order book whose matching rules interact."""

from random import Random

from makobench.tasks.code.hidden import Call
from makobench.tasks.code.variants import Variant
from makobench.tasks.code.write.item import Problem


def _order(rng: Random, variant: Variant, name: int) -> Call:
    side, bold = rng.choice("BS"), rng.random() < 0.25
    # Most orders build up the book, and the bold ones sweep several prices.
    price = rng.randint(5, 8) if (side == "B") == bold else rng.randint(2, 5)
    order: Call = ("order", name, rng.choice("pqrs"), side, price, rng.randint(1, 16 if bold else 5))
    if variant.tier > 2:
        order += (rng.choice(["day"] * 5 + ["now", "all"]),)
    return (*order, rng.choice([1, 2, 3, 9])) if variant.rules["ice"] else order


def _opening(rng: Random, variant: Variant) -> list[Call]:
    """A book several prices deep, and an order that sweeps it past a stop of the book's own side."""
    side, other, prices = rng.choice([("B", "S", [6, 5, 5, 4]), ("S", "B", [4, 5, 5, 6])])

    def order(name: int, side: str, price: int, qty: int) -> Call:
        return ("order", 100 + name, rng.choice("pqrstu"), side, price, qty, "day", 3)[
            : 7 + variant.rules["ice"]
        ]

    events = [order(at, side, price, 2) for at, price in enumerate(prices)]
    events.append(("amend", 101, 5, rng.randint(1, 3)))
    if variant.tier > 3:
        events.append(("stop", rng.choice(prices), order(4, side, 5, 2)))
    return [*events, order(5, other, prices[-1], rng.randint(1, 9))]


def _call(rng: Random, variant: Variant, size: int) -> Call:
    kinds = ["order"] * 9 + ["cancel"] + ["amend"] * 3 * variant.rules["amend"]
    kinds += ["stop", "stop", "stop", "uncross", "shift"] * (variant.tier > 3)
    orders: list[Call] = []
    events: list[Call] = []
    for _ in range(2 * size if size < 3 else 5 * size):
        kind = rng.choice(kinds) if len(orders) > 2 else "order"
        if kind in ("order", "stop"):
            orders.append(_order(rng, variant, len(orders) + 1))
            events.append(orders[-1] if kind == "order" else (kind, rng.randint(2, 8), orders[-1]))
            continue
        _, name, owner, _, price, qty, *_ = rng.choice(orders[-8:])
        arguments = {
            "cancel": (name,),
            "amend": (
                name,
                rng.choice([price, price, rng.randint(2, 7)]),
                rng.choice([qty, qty, rng.randint(1, 7)]),
            ),
            "uncross": (price, rng.randint(0, 3)),
            "shift": (owner, rng.randint(-2, 2)),
        }
        events.append((kind, *arguments[kind]))
    return (_opening(rng, variant) * (variant.tier > 2 and size > 2) + events,)


FAMILY = Problem("exchange", "run_market", _call, 200).family(2, (2, 2, 3, 3, 3, 4, 4, 4))
