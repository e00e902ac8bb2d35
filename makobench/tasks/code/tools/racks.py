"""Placing services along a row of hosts, where a pair costs its traffic times its distance.

Any cheapest placement passes. Each gap between two hosts is paid for by all the traffic that crosses it, and
that depends only on which services are before the gap, not on their order. So the key is a shortest path
through the sets of services, cut short by the least that can cross each gap. The model cannot write out so
many sets, and must search.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate, chain, combinations, permutations
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.material import codes
from makobench.tasks.code.tools.optimum import Planning, Steps, hard_problem
from makobench.tasks.code.tools.specs import Spec, ToolError, fold, text
from makobench.tasks.code.tools.world import Lost
from makobench.tasks.family import ladder

_HOSTS = Spec("list_hosts", "List the hosts, and how many metres along the row each stands.", writes=False)
_TRAFFIC = Spec(
    "list_traffic",
    "List the services, and the traffic between them. A pair is listed once, under either of the two. "
    "A pair that is not listed has no traffic.",
    writes=False,
)
_PLACE = Spec(
    "place",
    "Install a service on a host. This cannot be undone.",
    {"service": text("The service's name."), "host": text("The host's id.")},
)
_REQUEST = (
    "Place every listed service in server row {}, each on a host of its own. The hosts stand in one straight "
    "line. A pair of services costs the traffic between them times the metres between their hosts. Of all "
    "the placements, make one for which the costs of the pairs add up to the least. One that costs even a "
    "little more is of no use to me."
)
_NAMES = (
    "ads audit auth billing cache cart chat email feed geo index login maps media news orders photos push "
    "queue rank search shop stats stock tax users video wiki"
)
_LINKS = 4  # on each side of a service, before repeats are merged
# Each further service doubles the time that the key takes.
_SIZES = (23, 24, 24, 25, 25, 25, 26, 26, 26, 27, 27)
_HAND_BEAM = 40  # starts that a search by hand might keep in view
_WIDE_BEAM = 400
_NEVER = 10**6  # dearer than any placement
_PLACED = 1000  # more than any service's traffic: twice this bars one that has a host from taking another

Order = Sequence[int]  # the services, by number, from one end of the row to the other


@dataclass(frozen=True)
class Row:
    services: Sequence[str]
    metres: Mapping[str, int]  # by host, rising
    traffic: Mapping[tuple[str, str], int]

    @cached_property
    def matrix(self) -> NDArray[np.int32]:
        half = [[self.traffic.get((one, other), 0) for other in self.services] for one in self.services]
        return np.array(half, np.int32) + np.array(half, np.int32).T

    @cached_property
    def good(self) -> int:
        """The cost of a placement that is quick to find, and nearly always the cheapest."""
        return min(self.cost(self.placement(order)) for order in beams(self, _WIDE_BEAM))

    @cached_property
    def best(self) -> Mapping[str, str]:
        return self.placement(_sweep(self.matrix, list(self.metres.values()), self.good + 1, None))

    def placement(self, order: Order) -> dict[str, str]:
        """The host of each service."""
        return {self.services[each]: host for each, host in zip(order, self.metres, strict=True)}

    def cost(self, placement: Mapping[str, str]) -> int:
        at = {service: self.metres[host] for service, host in placement.items()}
        return sum(units * abs(at[one] - at[other]) for (one, other), units in self.traffic.items())

    def facts(self) -> list[tuple[ToolCall, Any]]:
        peers: dict[str, dict[str, int]] = {service: {} for service in self.services}
        for (one, other), units in sorted(self.traffic.items()):
            peers[one][other] = units
        return [(_HOSTS(), {"metres": dict(self.metres)}), (_TRAFFIC(), peers)]

    def writes(self) -> list[ToolCall]:
        return [_PLACE(*pair) for pair in self.best.items()]

    def hard(self) -> bool:
        """Descent misses, both from narrow beams and from a greedy row that starts with any service."""
        starts = chain(beams(self, _HAND_BEAM), (greedy(self, first) for first in range(len(self.services))))
        return all(self.cost(self.placement(descend(self, order))) > self.good for order in starts)


def _sums(units: NDArray[np.int16]) -> NDArray[np.int16]:
    """The total of every subset. A subset is an index, with a bit for each member."""
    sums = np.zeros(1, np.int16)
    for each in units:
        sums = np.concatenate([sums, sums + each])
    return sums


def _narrowest(matrix: NDArray[np.int16]) -> NDArray[np.int16]:
    """The least traffic between a set of services and the rest, by the size of the set.

    Tries every set: all those of the first services at once, with each set of the others in turn.
    """
    count = len(matrix)
    low, busy = min(count - 1, 15), matrix.sum(1, dtype=np.int16)
    crossing = np.zeros(1, np.int16)
    for service in range(low):
        crossing = np.concatenate([crossing, crossing + busy[service] - 2 * _sums(matrix[service, :service])])
    shared = {service: 2 * _sums(matrix[service, :low]) for service in range(low, count)}
    least = np.full((count - low, 1 << low), np.iinfo(np.int16).max, np.int16)

    def extend(taken: list[int], crossing: NDArray[np.int16]) -> None:
        np.minimum(least[len(taken)], crossing, out=least[len(taken)])
        # A set with the last service is the rest of one without it.
        for service in range(taken[-1] + 1 if taken else low, count - 1):
            change = busy[service] - 2 * matrix[service, taken].sum(dtype=np.int16)
            extend([*taken, service], crossing - shared[service] + change)

    extend([], crossing)
    by_size = np.full(count + 1, np.iinfo(np.int16).max, np.int16)
    sizes = np.bitwise_count(np.arange(1 << low))
    for others, crossings in enumerate(least):
        np.minimum.at(by_size, sizes + others, crossings)
    return np.minimum(by_size, by_size[::-1])


def _sweep(traffic: NDArray[np.int32], metres: Sequence[int], ceiling: int, width: int | None) -> Order:
    """The cheapest order, which must be under `ceiling`. A `width` keeps so many starts, and may miss it."""
    matrix, gaps = traffic.astype(np.int16), abs(np.diff([*metres, metres[-1]]))
    # The bound is costly, and would not change which starts are the cheapest.
    bounds = np.zeros(len(gaps), np.int16) if width else _narrowest(matrix)[1:]
    # Of each start: its services, the traffic that leaves them, and the least that its orders can cost.
    placed, crossing, floor = (np.array([n]) for n in (0, 0, gaps @ bounds))
    change = matrix.sum(1, dtype=np.int16)[None]  # in that traffic, by the service that comes next
    np.fill_diagonal(matrix, -_PLACED)
    orders = np.empty((1, 0), np.int8)
    for gap, narrowest in zip(gaps, bounds, strict=True):
        room = (ceiling - 1 - floor) // max(gap, 1) + narrowest - crossing
        start, service = np.nonzero(change <= np.minimum(room, _PLACED)[:, None])
        placed, crossing = placed[start] | 1 << service, crossing[start] + change[start, service]
        floor = floor[start] + gap * (crossing - narrowest)
        # Of the starts with the same services, only the cheapest matters. The last service settles ties.
        kept = np.argsort((placed * _NEVER + floor) * len(matrix) + service)
        kept = kept[np.diff(placed[kept], prepend=0) > 0]
        if width:
            kept = kept[np.argsort(floor[kept], kind="stable")[:width]]
        placed, crossing, floor, start, service = (a[kept] for a in (placed, crossing, floor, start, service))
        change = change[start] - 2 * matrix[service]
        orders = np.column_stack([orders[start], service.astype(np.int8)])
    return [int(service) for service in orders[0]]


def beams(row: Row, width: int) -> list[Order]:
    """The row filled from each end, with the `width` cheapest starts kept at every host."""
    metres = list(row.metres.values())
    return [_sweep(row.matrix, metres[::way], _NEVER, width)[::way] for way in (1, -1)]


@cache
def _moves(count: int) -> NDArray[np.intp]:
    """Where each place goes in every swap, and when one service moves and those that it passes shift up."""
    moves = [list(range(count))]
    for start, end in permutations(range(count), 2):
        swapped, shifted = list(moves[0]), list(moves[0])
        swapped[start], swapped[end] = end, start
        shifted.insert(start, shifted.pop(end))
        moves += [swapped, shifted]
    return np.unique(moves, axis=0)  # staying put sorts first, and so wins a tie


def greedy(row: Row, first: int) -> Order:
    """The row filled from one service, with the least traffic across each gap in turn."""
    matrix, order = row.matrix, [first]
    while rest := [each for each in range(len(matrix)) if each not in order]:
        order.append(rest[np.argmin((matrix.sum(1) - 2 * matrix[order].sum(0))[rest])])
    return order


def descend(row: Row, order: Order) -> Order:
    """Makes the best move while any helps."""
    matrix = row.matrix
    ones, others = np.triu(matrix).nonzero()
    moves, places = _moves(len(matrix)), np.argsort(order)
    metres = np.array(list(row.metres.values()), np.int16)[moves]
    while move := np.argmin(abs(metres[:, places[ones]] - metres[:, places[others]]) @ matrix[ones, others]):
        places = moves[move][places]
    return [int(each) for each in np.argsort(places)]


def draw_row(rng: Random, services: Sequence[str], hosts: Sequence[str]) -> Row:
    # Uneven gaps make moving one service change the cost of all those that it passes.
    metres = accumulate(rng.randint(1, 6) for _ in hosts)
    # Random rings leave every service about as busy, so that none plainly belongs at an end.
    traffic = dict.fromkeys(combinations(services, 2), 0)
    for _ in range(_LINKS):
        ring = rng.sample(range(len(services)), len(services))
        for at, each in enumerate(ring):
            one, other = sorted((ring[at - 1], each))
            traffic[services[one], services[other]] = rng.randint(4, 9)
    busy = {pair: units for pair, units in traffic.items() if units}
    return Row(services, dict(zip(hosts, metres, strict=True)), busy)


class _Installs(Planning[Row]):
    def __init__(self, row: Callable[[], Row]) -> None:
        super().__init__([_HOSTS, _TRAFFIC, _PLACE], row)
        self._placed: dict[str, str] = {}

    def write(self, call: ToolCall) -> Any:
        service = call.arguments["service"]
        host = {fold(each): each for each in self.problem().metres}.get(call.arguments["host"])
        if service not in self.problem().services or host is None:
            raise ToolError("There is no such service, or no such host.")
        if service in self._placed:
            raise Lost(f"placed {service} twice")
        if host in self._placed.values():
            raise Lost(f"placed two services on {host}")
        self._placed[service] = host
        return {"status": "done"}

    def undone(self) -> str:
        if not self._placed:
            return "placed no service"
        row = self.problem()
        if left := [service for service in row.services if service not in self._placed]:
            return f"never placed {left[0]}"
        paid, least = row.cost(self._placed), row.cost(row.best)
        return f"made a placement that costs {paid}; the cheapest costs {least}" if paid > least else ""


def _draw(rng: Random, count: int) -> Errand:
    services = sorted(rng.sample(_NAMES.split(), count))
    hosts = [f"H{number}" for number in range(1, count + 1)]
    row = hard_problem(rng, partial(draw_row, services=services, hosts=hosts))
    request = _REQUEST.format(*codes(rng, 1))
    return errand(4, request, partial(_Installs, row), Steps(row), [_PLACE(services[0], hosts[0])])


FAMILY = ladder("racks", "tools", 2, _SIZES, _draw)
