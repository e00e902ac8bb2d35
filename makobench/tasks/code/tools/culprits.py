"""Finding the commits that slowed a program, from far fewer benchmark builds than there are commits.

Only one answer fits. Each build has a hidden weight. The weights of a guilty commit's builds add up to zero,
and those of any other commit to more. So the weighted sum of the delays is zero, and no account of them can
give an innocent commit any share. The guilty commits can be taken in an order in which each is the only one
left in some build. That fixes their slowdowns, and lets a search find them with nothing but subtraction.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.material import codes
from makobench.tasks.code.tools.specs import Spec, ToolError, text
from makobench.tasks.code.tools.world import World
from makobench.tasks.family import ladder

_COMMITS = Spec(
    "list_commits", "List the new commits, and the benchmark's time with none of them.", writes=False
)
_BUILDS = Spec(
    "list_builds", "List the past builds: the new commits that each held, and its time.", writes=False
)
_REVERT = Spec("revert", "Revert a commit. This cannot be undone.", {"commit": text("The commit's id.")})
_REQUEST = (
    "Benchmark {} has become slower, and exactly {} of the new commits are to blame. Each of them adds its "
    "own fixed, positive, whole number of milliseconds to every build that holds it; two may add the same. "
    "The other commits change nothing, and the times are exact. We cannot make any more builds, but only one "
    "set of commits fits all the past ones. Revert each of the guilty commits once, and no other."
)
_SLOWDOWNS = range(2, 8)  # so close together that a delay can be split in many ways
_SAMPLES = 8  # from which the draw that gives away the least is taken

Builds = tuple[int, ...]  # those that hold a commit, by number


class Size(NamedTuple):
    commits: int
    guilty: int
    builds: int


SIZES = (
    Size(32, 6, 14),
    Size(36, 7, 15),
    Size(40, 7, 16),
    Size(42, 8, 17),
    Size(48, 8, 18),
    Size(54, 9, 20),
) * 2


@dataclass(frozen=True)
class History:
    base: int  # milliseconds, with none of the commits
    held: Mapping[str, Builds]  # by commit
    delays: Sequence[int]  # by build

    def facts(self) -> list[tuple[ToolCall, Any]]:
        builds = [
            {
                "commits": " ".join(each for each in self.held if at in self.held[each]),
                "ms": self.base + delay,
            }
            for at, delay in enumerate(self.delays)
        ]
        return [(_COMMITS(), {"commits": " ".join(self.held), "base_ms": self.base}), (_BUILDS(), builds)]


def _peels(guilty: Collection[Builds]) -> bool:
    """Whether these commits can be taken in an order in which each is the only one left in some build."""
    held = Counter(chain(*guilty))
    rest = [builds for builds in guilty if all(held[at] > 1 for at in builds)]
    return not rest or (len(rest) < len(guilty) and _peels(rest))


def _clues(guilty: Collection[Builds], count: int) -> int:
    """A build with one guilty commit shows its slowdown. Worse, one with none clears all that it holds."""
    held = Counter(chain(*guilty))
    return sum(max(0, 2 - held[at]) ** 2 for at in range(count))


def _weighing(rng: Random, weights: Sequence[int], totals: range) -> Iterator[Builds]:
    """Sets of builds. Their size varies, or else the sum of the delays would give that of the slowdowns."""
    while True:
        builds = rng.sample(range(len(weights)), len(weights) // 3 + rng.randrange(3))
        if sum(weights[at] for at in builds) in totals:
            yield tuple(sorted(builds))


def _guilty(rng: Random, size: Size, level: Iterator[Builds]) -> list[Builds]:
    """The builds of each guilty commit, with just the one clue that peeling needs for a start."""
    while True:
        guilty = list(islice(level, size.guilty))
        for builds in islice(level, 200):
            other = [*rng.sample(guilty, size.guilty - 1), builds]
            if _clues(other, size.builds) <= _clues(guilty, size.builds) and _peels(other):
                guilty = other
                if _clues(guilty, size.builds) == 1:
                    return guilty


def _delays(rng: Random, guilty: Collection[Builds], count: int) -> list[int]:
    slowdowns = {builds: rng.choice(_SLOWDOWNS) for builds in guilty}
    return [sum(ms for builds, ms in slowdowns.items() if at in builds) for at in range(count)]


def draw_history(rng: Random, size: Size, commits: Sequence[str], guilty: Sequence[str]) -> History:
    weights = rng.sample([(1 + at // 2 % 4) * (-1) ** at for at in range(size.builds)], size.builds)
    level, above = (_weighing(rng, weights, totals) for totals in (range(1), range(1, 4)))
    held = dict(zip(guilty, _guilty(rng, size, level), strict=True))
    # Builds that are much slower or quicker than the rest would point at the guilty.
    options = (_delays(rng, held.values(), size.builds) for _ in range(_SAMPLES))
    delays = min(options, key=lambda each: max(each) / min(each))
    for commit in rng.sample(commits, len(commits)):
        # A build of few commits would give its culprit away. Slow builds get a few more than the others,
        # since the guilty are in those by their nature and the innocent should look no better.
        sizes = Counter(chain(*held.values()))
        room = [2 * delay - 3 * sizes[at] for at, delay in enumerate(delays)]
        spare = [size.builds * each - sum(room) for each in room]  # against the mean, so no size is favoured
        while commit not in held:
            builds = max(islice(above, _SAMPLES), key=lambda each: sum(spare[at] for at in each))
            if builds not in held.values():
                held[commit] = builds
    return History(rng.randint(2, 9) * 100, {commit: held[commit] for commit in commits}, delays)


class _Reverts(World):
    def __init__(self, history: History, wanted: Sequence[ToolCall]) -> None:
        super().__init__([_COMMITS, _BUILDS, _REVERT], wanted, history.facts())
        self._commits = history.held

    def write(self, call: ToolCall) -> Any:
        if call.arguments["commit"] not in self._commits:
            raise ToolError("There is no such commit.")
        return super().write(call)


def _draw(rng: Random, size: Size) -> Errand:
    commits = [f"c{number}" for number in range(1, size.commits + 1)]
    lure, *guilty = rng.sample(commits, size.guilty + 1)
    history = draw_history(rng, size, commits, guilty)
    reverts = [_REVERT(commit) for commit in commits if commit in guilty]
    request = _REQUEST.format(*codes(rng, 1), size.guilty)
    plan = [[_COMMITS(), _BUILDS()], reverts]
    return errand(4, request, partial(_Reverts, history, reverts), plan, [_REVERT(lure)])


FAMILY = ladder("culprits", "tools", 1, SIZES, _draw)
