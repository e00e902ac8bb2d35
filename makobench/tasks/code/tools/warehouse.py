"""Filling orders from lots under a policy, graded by the reservations that stand at the end."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from random import Random
from typing import Any

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.material import codes, words
from makobench.tasks.code.tools.specs import Spec, ToolError, integer, text
from makobench.tasks.code.tools.world import World
from makobench.tasks.family import Family

_ORDER = text("The order's id.")
_ORDERS = Spec("list_orders", "List the open orders.", writes=False)
_LOTS = Spec(
    "list_lots",
    "List a product's lots as they were before any reservation.",
    {"product": text("Its name.")},
    False,
)
_RESERVE = Spec(
    "reserve",
    "Reserve units of a lot for an order. This cannot be undone.",
    {"order": _ORDER, "lot": text("The lot's id."), "units": integer("How many units.")},
)
_DEFER = Spec("defer_order", "Mark an order as one that cannot be filled.", {"order": _ORDER})


@dataclass
class _Lot:
    id: str
    units: int
    expires: int
    price: int
    site: str


@dataclass(frozen=True)
class _Order:
    id: str
    product: str
    units: int
    due: int
    priority: int
    site: str


_QUEUES: dict[str, Callable[[_Order], tuple[int, ...]]] = {
    "lowest priority number first, then earliest due day": lambda o: (o.priority, o.due),
    "earliest due day first": lambda o: (o.due,),
    "most units first, then earliest due day": lambda o: (-o.units, o.due),
    "highest priority number first, then latest due day": lambda o: (-o.priority, -o.due),
}
_PICKS: dict[str, Callable[[_Lot], tuple[int, ...]]] = {
    "earliest expiry first": lambda lot: (lot.expires,),
    "lowest price first, then earliest expiry": lambda lot: (lot.price, lot.expires),
    "fewest units left first, then earliest expiry": lambda lot: (lot.units, lot.expires),
    "most units left first, then earliest expiry": lambda lot: (-lot.units, lot.expires),
}


@dataclass(frozen=True)
class _Policy:
    queue: str
    pick: str
    margin: int  # days from an order's due day to the expiry of its lots
    export: int  # the most that a lot gives to an order of another site; 0 where sites do not matter
    most_lots: int

    def told(self) -> str:
        rules = [
            f"Take the orders one at a time: {self.queue}.",
            f"An order may use only lots of its product that expire {self.margin} or more days "
            "after it is due.",
            f"When its turn comes, rank those of them that still have units left: {self.pick}.",
        ]
        if self.export:
            rules += [
                "Then move the lots at the order's own site ahead of the others, each group still as ranked.",
                f"The order may use only the first {self.most_lots} lots of the resulting list, even if "
                "a later one would fill it.",
                f"It may take at most {self.export} units from each lot at another site.",
            ]
        rules += [
            "Going down the list, it takes from each lot as many units as it may and still needs.",
            "If that would not fill it completely, reserve nothing for it and defer it: the units stay "
            "free for later orders.",
        ]
        return "\n".join(["Deal with every open order by this policy. Dates are day numbers.", *rules])

    def fill(self, order: _Order, lots: list[_Lot]) -> list[ToolCall]:
        """The calls that deal with an order. What they reserve is taken from the lots."""

        def far(lot: _Lot) -> bool:
            return bool(self.export) and lot.site != order.site

        usable = [lot for lot in lots if lot.units and lot.expires >= order.due + self.margin]
        need, taken = order.units, []
        for lot in sorted(usable, key=lambda lot: (far(lot), _PICKS[self.pick](lot)))[: self.most_lots]:
            if units := min(need, lot.units, self.export if far(lot) else need):
                taken.append((lot, units))
                need -= units
        if need:
            return [_DEFER(order.id)]
        for lot, units in taken:
            lot.units -= units
        return [_RESERVE(order.id, lot.id, units) for lot, units in taken]


class _Warehouse(World):
    """Only the totals count, so a reservation may be made in parts."""

    def write(self, call: ToolCall) -> Any:
        if call.name != _RESERVE.name:
            return super().write(call)
        order, lot, units = call.arguments.values()
        if units < 1:
            raise ToolError("'units' must be at least 1.")
        for due in self.wanted:
            *place, whole = due.arguments.values()
            if place == [order, lot] and whole > units:
                self.wanted[self.wanted.index(due)] = _RESERVE(order, lot, whole - units)
                return {"status": "done"}
        return super().write(call)


def _draw(rng: Random, tier: int) -> Errand:
    kinds, shelf, count = {3: (2, 4, 5), 4: (2, 11, 20)}[tier]
    products, sites = words(rng, "products", kinds), ("east", "west")
    ids = iter(codes(rng, kinds * shelf + count))
    stock = {
        product: [
            _Lot(next(ids), rng.randint(14, 70), day, rng.randint(3, 8), rng.choice(sites))
            for day in rng.sample(range(14, 70), shelf)
        ]
        for product in products
    }
    orders = [
        _Order(next(ids), products[n % kinds], rng.randint(20, 68), day, rng.randint(1, 3), rng.choice(sites))
        for n, day in enumerate(rng.sample(range(1, 42), count))
    ]
    policy = _Policy(rng.choice(list(_QUEUES)), rng.choice(list(_PICKS)), rng.randint(4, 12), 0, shelf)
    if tier == 4:
        policy = replace(policy, export=rng.randint(14, 25), most_lots=3)
    facts = [(_ORDERS(), [asdict(order) for order in orders])]
    facts += [(_LOTS(product), [asdict(lot) for lot in lots]) for product, lots in stock.items()]
    calls = [c for o in sorted(orders, key=_QUEUES[policy.queue]) for c in policy.fill(o, stock[o.product])]
    lures = [_DEFER(order.id) for order in orders if _DEFER(order.id) not in calls]
    world = partial(_Warehouse, [_ORDERS, _LOTS, _RESERVE, _DEFER], calls, facts)
    request = f"This week we have orders for {' and '.join(products)}. {policy.told()}"
    return errand(tier, request, world, [[_ORDERS()], [_LOTS(p) for p in products], calls], lures)


FAMILY = Family("warehouse", "tools", 2, (3, 3, 3, 4, 4, 4, 4), _draw)
