"""Placing services along a row of hosts, where a pair costs its traffic times its distance.

Any cheapest placement passes. Each gap between two hosts is paid for by all the traffic that crosses it, and
that depends only on which services are before the gap, not on their order. So the key is a shortest path
through the sets of services. The model cannot write out so many sets, and must search.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate, combinations, permutations
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, Turn, errand
from makobench.tasks.code.tools.material import codes
from makobench.tasks.code.tools.specs import Spec, ToolError, fold, text
from makobench.tasks.code.tools.world import Lost, World
from makobench.tasks.family import Family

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
_STARTS = 6  # of the descent that an instance should defeat
_TRIES = 5  # at such an instance; each costs an exact search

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
    def best(self) -> Mapping[str, str]:
        return self.placement(_cheapest(self))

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


def _crossing(matrix: NDArray[np.int32]) -> NDArray[np.int32]:
    """The traffic between each set of services and the rest. A set is an index, with a bit for each."""
    crossing = np.zeros(1, np.int32)
    for service, traffic in enumerate(matrix):
        change = traffic.sum(keepdims=True, dtype=np.int32)
        for units in traffic[:service]:
            change = np.concatenate([change, change - 2 * units])
        crossing = np.concatenate([crossing, crossing + change])
    return crossing


def _cheapest(row: Row) -> Order:
    count, crossing = len(row.services), _crossing(row.matrix)
    sizes = np.bitwise_count(np.arange(1 << count, dtype=np.int32))
    # The least that the gaps up to the one after a set can cost. Larger sets stay out of reach until due.
    least = np.full(1 << count, np.iinfo(np.int32).max, np.int32)
    least[0] = 0
    for size, gap in enumerate(np.diff(list(row.metres.values())), 1):
        sets = np.flatnonzero(sizes == size)
        before = least[sets]
        for service in range(count):
            np.minimum(before, least.take(sets ^ 1 << service), out=before)
        least[sets] = before + gap * crossing[sets]
    order: list[int] = []
    left = (1 << count) - 1
    while left:
        _, last = min((least[left ^ 1 << each], each) for each in range(count) if left >> each & 1)
        order.insert(0, last)
        left ^= 1 << last
    return order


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


def descend(row: Row, first: int) -> Order:
    """A search by hand: fill the row greedily from one service, then make the best move while any helps."""
    matrix, order = row.matrix, [first]
    while rest := [each for each in range(len(matrix)) if each not in order]:
        order.append(rest[np.argmin((matrix.sum(1) - 2 * matrix[order].sum(0))[rest])])
    ones, others = np.triu(matrix).nonzero()
    moves, places = _moves(len(matrix)), np.argsort(order)
    metres = np.array(list(row.metres.values()))[moves]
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


def _hard_row(seed: int, services: Sequence[str], hosts: Sequence[str]) -> Row:
    """The first in which descent from each of the quietest services misses, or else the last one tried."""
    rng = Random(seed)
    for _ in range(_TRIES):
        row = draw_row(rng, services, hosts)
        starts = np.argsort(row.matrix.sum(1), kind="stable")[:_STARTS]
        if all(row.cost(row.placement(descend(row, first))) > row.cost(row.best) for first in starts):
            break
    return row


class _Installs(World):
    def __init__(self, row: Callable[[], Row]) -> None:
        super().__init__([_HOSTS, _TRAFFIC, _PLACE], [])
        self._row = row
        self._placed: dict[str, str] = {}

    def read(self, call: ToolCall) -> Any:
        return next(result for known, result in self._row().facts() if known == call)

    def admit(self, tool: str) -> None:
        """No host is wrong in itself, since several placements may be the cheapest."""

    def write(self, call: ToolCall) -> Any:
        service = call.arguments["service"]
        host = {fold(each): each for each in self._row().metres}.get(call.arguments["host"])
        if service not in self._row().services or host is None:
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
        row = self._row()
        if left := [service for service in row.services if service not in self._placed]:
            return f"never placed {left[0]}"
        paid, least = row.cost(self._placed), row.cost(row.best)
        return f"made a placement that costs {paid}; the cheapest costs {least}" if paid > least else ""


@dataclass
class _Steps(Sequence[Turn]):
    """Read all, then place all. Only the second turn needs the search."""

    row: Callable[[], Row]

    def __len__(self) -> int:
        return 2

    def __getitem__(self, at: Any) -> Any:
        return [[_HOSTS(), _TRAFFIC()], [_PLACE(*pair) for pair in self.row().best.items()]][at]


def _draw(rng: Random, tier: int) -> Errand:
    # Each further service doubles the time that the key takes.
    services = sorted(rng.sample(_NAMES.split(), rng.randint(16, 20)))
    hosts = [f"H{number}" for number in range(1, len(services) + 1)]
    # Choosing a hard row takes its key, so the row too is put off until it is first needed.
    row = cache(partial(_hard_row, rng.getrandbits(64), services, hosts))
    request = _REQUEST.format(*codes(rng, 1))
    return errand(tier, request, partial(_Installs, row), _Steps(row), [_PLACE(services[0], hosts[0])])


FAMILY = Family("racks", "tools", 1, (4,) * 11, _draw)
