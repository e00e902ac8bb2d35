"""Upgrading a lock file as far as requirements and conflicts allow. Any lock that is least behind passes.

Every rule, whether a range or a conflict, comes down to pairs of releases that cannot be locked together. The
key is a branch and bound over those pairs, with far more branches than the model can write out. The old lock
is valid, so there is always something to write.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from random import Random
from typing import Any

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.material import codes
from makobench.tasks.code.tools.optimum import Planning, Steps, hard_problem
from makobench.tasks.code.tools.specs import Spec, ToolError, text
from makobench.tasks.code.tools.world import Lost
from makobench.tasks.family import ladder
from makobench.text import one_line

_NEWEST = 5  # every package has the versions from 1 to this
_VERSIONS = range(_NEWEST, 0, -1)

_OLD = Spec("read_lock", "Read the project's old lock file, which is valid but out of date.", writes=False)
_INDEX = Spec(
    "read_index",
    "List every version of every package, with the ranges in which it requires others to be, and the "
    "versions that it conflicts with. A conflict holds both ways, but is listed only once.",
    writes=False,
)
_WRITE = Spec(
    "write_lock",
    "Write the new lock file and ship it. This can be done only once, and does not check the requirements or "
    "the conflicts.",
    {"pins": text("One pin for every package, such as 'foo==3 bar==5'.")},
)
_REQUEST = (
    "Upgrade the dependencies of project {}. The new lock file must pin one version of every package in the "
    "index, so that all that the pinned versions require is met and no two of them conflict. A package may "
    "go up, go down or stay. Its newest version is 0 releases behind, the one before that 1, and so on. Of "
    "all the valid locks, write one that is the fewest releases behind in total. One that is even a single "
    "release further behind fails our audit."
)
_NAMES = (
    "argot brisk corvid dapple eddy flint gantry hasp inlet jetsam kiln lathe mortar nib oxbow plinth quoin "
    "rivet spindle tarn umber vellum wicket xylem yarrow zinc awl burr cleat dowel"
)
_PIN = re.compile(r"\b([a-z]+)[\"'\s=:@-]+v?(\d{1,9})(?:\.0)*(?![\w.])")

_SIZES = range(17, 29)  # packages
_CONFLICTS = 10  # for each package
_WEIGHTS = (6, 5, 4, 2, 1)  # how often a conflict names each version, newest first
_DETOURS = 2  # of the greedy search that an instance should defeat

Release = tuple[str, int]  # a package and a version
Lock = Mapping[str, int]


@dataclass(frozen=True)
class Index:
    old: Lock
    requires: Mapping[Release, Mapping[str, range]]
    conflicts: Sequence[tuple[Release, Release]]

    @cached_property
    def best(self) -> Lock:
        return Resolver(self).best()

    def hard(self) -> bool:
        return behind(Resolver(self).greedy(_DETOURS)) > behind(self.best)

    def facts(self) -> list[tuple[ToolCall, Any]]:
        return [(_OLD(), {"pins": pins(self.old.items())}), (_INDEX(), self.listing())]

    def writes(self) -> list[ToolCall]:
        return [_WRITE(pins(self.best.items()))]

    def bans(self) -> Iterator[tuple[Release, Release]]:
        """The pairs that no lock may hold."""
        yield from self.conflicts
        for release, ranges in self.requires.items():
            for name, allowed in ranges.items():
                yield from ((release, (name, version)) for version in _VERSIONS if version not in allowed)

    def breach(self, lock: Lock) -> str:
        """A rule that a lock breaks; nothing if it keeps them all."""
        for one, other in self.bans():
            if one in lock.items() and other in lock.items():
                why = "conflicts with" if (one, other) in self.conflicts else "has a requirement not met by"
                return f"{pins([one])} {why} {pins([other])}"
        return ""

    def listing(self) -> dict[str, dict[int, dict[str, str]]]:
        def entry(release: Release) -> dict[str, str]:
            ranges = sorted(self.requires.get(release, {}).items())
            rules = {
                "requires": " ".join(name + _span(allowed) for name, allowed in ranges),
                "conflicts": pins(sorted(other for one, other in self.conflicts if one == release)),
            }
            return {kind: listed for kind, listed in rules.items() if listed}

        return {name: {version: entry((name, version)) for version in _VERSIONS} for name in self.old}


def pins(releases: Iterable[Release]) -> str:
    return " ".join(f"{name}=={version}" for name, version in releases)


def behind(lock: Lock) -> int:
    return sum(_NEWEST - version for version in lock.values())


def _span(allowed: range) -> str:
    low, high = allowed[0], allowed[-1]
    return ",".join([f">={low}"] * (low > 1) + [f"<={high}"] * (high < _NEWEST))


class Resolver:
    """Searches over the releases still open, as bits: for each package, newest first, then a guard bit."""

    def __init__(self, index: Index) -> None:
        self._old = index.old
        starts = {name: 1 << at * (_NEWEST + 1) for at, name in enumerate(index.old)}
        self._bits = {(name, v): starts[name] << _NEWEST - v for name, v in product(starts, _VERSIONS)}
        self._packages = [(start << _NEWEST) - start for start in starts.values()]
        self._starts = sum(starts.values())
        self._guards = self._starts << _NEWEST
        # What pinning a release closes, starting with the other versions of its package.
        self._closes = {bit: own ^ bit for bit in self._bits.values() for own in self._packages if own & bit}
        for one, other in index.bans():
            self._closes[self._bits[one]] |= self._bits[other]
            self._closes[self._bits[other]] |= self._bits[one]

    def _lock(self, chosen: int) -> Lock:
        return dict(release for release, bit in self._bits.items() if bit & chosen)

    def _newest(self, left: int) -> tuple[int, int]:
        """The newest open release of each package, or its guard if it has none, and their total behind."""
        guarded = left | self._guards
        lowered = guarded - self._starts
        return guarded & ~lowered, (lowered & ~guarded).bit_count()

    def _clashes(self, newest: int) -> list[tuple[int, int]]:
        """Those of these releases that clash with others of them, each after its count of clashes."""
        counted = [((self._closes[bit := newest & own] & newest).bit_count(), bit) for own in self._packages]
        return sorted(each for each in counted if each[0])

    def best(self) -> Lock:
        best, limit, stack = self._old, behind(self._old), [sum(self._packages)]
        while stack:
            left = stack.pop()
            newest, floor = self._newest(left)
            if floor >= limit or newest & self._guards:
                continue
            if not (clashes := self._clashes(newest)):
                best, limit = self._lock(newest), floor
                continue
            # Of two releases that clash, one must give way. Pairs that share no release count separately.
            unpaired = newest
            for _, bit in clashes:
                if bit & unpaired and (rivals := self._closes[bit] & unpaired):
                    unpaired ^= bit | rivals & -rivals
                    floor += 1
            if floor < limit:
                _, worst = clashes[-1]
                stack += [left & ~self._closes[worst], left ^ worst]
        return best

    def _propagate(self, left: int) -> int:
        """Closes each release that leaves some package no version, until none does."""
        before = 0
        while left != before:
            before = left
            for bit, closed in self._closes.items():
                if bit & left and self._newest(left & ~closed)[0] & self._guards:
                    left ^= bit
        return left

    def greedy(self, detours: int) -> Lock:
        """A search by hand: pin the newest release that clashes least, or a few times give it up instead."""
        best, stack = self._old, [(sum(self._packages), detours)]
        while stack:
            left, spare = stack.pop()
            left = self._propagate(left)
            newest, floor = self._newest(left)
            if not left or floor >= behind(best):
                continue
            if not (clashes := self._clashes(newest)):
                best = self._lock(newest)
                continue
            _, bit = clashes[0]
            stack += [(left ^ bit, spare - 1)] * (spare > 0) + [(left & ~self._closes[bit], spare)]
        return best


def draw_index(rng: Random, names: Sequence[str]) -> Index:
    old = {name: rng.randint(1, 2) for name in names}
    requires: dict[Release, dict[str, range]] = {}
    # A package builds only on those before it, and its ranges move up as it gets newer.
    layers = rng.sample(names, len(names))
    for at, name in enumerate(layers):
        for base in rng.sample(layers[:at], min(at, rng.randint(1, 2))):
            lows = sorted(rng.choice((1, 1, 2, 3, 3, 4)) for _ in _VERSIONS)
            highs = sorted(rng.choice((3, 4, 4, 5, 5, 5)) for _ in _VERSIONS)
            for version, (low, high) in enumerate(zip(lows, highs, strict=True), 1):
                # The old lock must stay valid.
                floor = min(low, high - 1, old[base] if version <= old[name] else low)
                if high - floor < _NEWEST - 1:
                    requires.setdefault((name, version), {})[base] = range(floor, high + 1)
    # Ranges alone yield to propagation. Conflicts do not, and they fall mostly on the newer releases.
    banned = {frozenset(pair) for pair in Index(old, requires, []).bans()}
    conflicts: list[tuple[Release, Release]] = []
    while len(conflicts) < _CONFLICTS * len(names):
        one, other = zip(rng.sample(names, 2), rng.choices(_VERSIONS, _WEIGHTS, k=2), strict=True)
        if frozenset((one, other)) not in banned and not {one, other} <= old.items():
            banned.add(frozenset((one, other)))
            conflicts.append((one, other))
    return Index(old, requires, conflicts)


def _read_pins(written: str, names: Sequence[str]) -> Lock:
    """Only the form is checked, so that an error tells nothing about the rules."""
    lock: dict[str, int] = {}
    for name, version in _PIN.findall(written):
        if name not in names or int(version) not in _VERSIONS:
            raise ToolError(f"Nothing was written: the index has no {one_line(name, 40)}=={version}.")
        if lock.setdefault(name, int(version)) != int(version):
            raise ToolError(f"Nothing was written: {name} is pinned to two versions.")
    if missing := [name for name in names if name not in lock]:
        raise ToolError(f"Nothing was written: there is no pin such as '{missing[0]}==3' for {missing[0]}.")
    return lock


class _Project(Planning[Index]):
    def __init__(self, index: Callable[[], Index]) -> None:
        super().__init__([_OLD, _INDEX, _WRITE], index)
        self._lock: Lock = {}

    def admit(self, tool: str) -> None:
        if self._lock:
            raise Lost("wrote the lock twice")

    def write(self, call: ToolCall) -> Any:
        self._lock = _read_pins(call.arguments["pins"], list(self.problem().old))
        return {"status": "done"}

    def undone(self) -> str:
        if not self._lock:
            return "wrote no lock"
        index = self.problem()
        if breach := index.breach(self._lock):
            return f"wrote a lock in which {breach}"
        total, least = behind(self._lock), behind(index.best)
        return f"wrote a lock that is {total} releases behind; the best is {least}" if total > least else ""


def _draw(rng: Random, size: int) -> Errand:
    names = sorted(rng.sample(_NAMES.split(), size))
    index = hard_problem(rng, partial(draw_index, names=names))
    lure = _WRITE(pins((name, _NEWEST) for name in names))
    return errand(4, _REQUEST.format(*codes(rng, 1)), partial(_Project, index), Steps(index), [lure])


FAMILY = ladder("lockfile", "tools", 1, _SIZES, _draw)
