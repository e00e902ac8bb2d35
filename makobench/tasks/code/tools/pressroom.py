"""Ordering overdue print jobs on one press, for the least penalty. Any cheapest order passes.

A minute on the press costs the penalties of all the jobs not yet finished, so the cost of what is left to do
depends only on which jobs are done and which came last. The key is a search over those pairs, cut short by a
Lagrangian bound.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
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

_JOBS = Spec("list_jobs", "List the jobs, with the printing time and the penalty of each.", writes=False)
_SETUPS = Spec(
    "get_setups",
    "A table of set-up times in minutes. The row is the job just printed, or 'start' if there is none yet; "
    "the column is the job to be printed next.",
    writes=False,
)
_QUEUE = Spec(
    "queue_job",
    "Put a job at the end of the press's queue. Calls take effect in the order given, and cannot be undone.",
    {"job": text("The job's id.")},
)
_REQUEST = (
    "Queue every listed job, once, on press {}. The press starts at minute 0 and works through its queue "
    "without a pause: it is set up for a job, prints it, is set up for the next, and so on. A set-up's "
    "length depends on the job printed just before. Every job is already late, and costs us its penalty for "
    "each minute from minute 0 until its own printing ends. Queue them in an order whose penalties add up to "
    "the least. An order that costs even one euro more is of no use to me."
)

_SIZES = (28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38)  # jobs
_NEVER = 10**9  # dearer than any order
_ROUNDS = 60  # of tuning the bound
_HAND_BEAM = 30  # starts that a search by hand might keep in view
_WIDE_BEAM = 300

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Backlog:
    """Jobs go by their place in `names`."""

    names: Sequence[str]
    printing: Sequence[int]  # minutes
    penalties: Sequence[int]  # euros a minute
    setups: Sequence[Sequence[int]]  # minutes, by previous job and next; the last row is for the start

    @cached_property
    def _search(self) -> "_Search":
        return _Search(self)

    @cached_property
    def best(self) -> list[int]:
        return self._search.sweep(self.cost(self._search.good) + 1, None)

    def cost(self, order: Sequence[int]) -> int:
        minute, euros, previous = 0, 0, -1
        for job in order:
            minute += self.setups[previous][job] + self.printing[job]
            euros += minute * self.penalties[job]
            previous = job
        return euros

    def facts(self) -> list[tuple[ToolCall, Any]]:
        def row(previous: int) -> str:
            return " ".join("-" if job == previous else str(n) for job, n in enumerate(self.setups[previous]))

        jobs = zip(self.names, self.printing, self.penalties, strict=True)
        listed = {name: [minutes, euros] for name, minutes, euros in jobs}
        rows = {"start": row(-1)} | {name: row(job) for job, name in enumerate(self.names)}
        return [
            (_JOBS(), {"fields": ["printing_minutes", "penalty_euros_per_minute"], "jobs": listed}),
            (_SETUPS(), {"columns": " ".join(self.names), "rows": rows}),
        ]

    def writes(self) -> list[ToolCall]:
        return [_QUEUE(self.names[job]) for job in self.best]

    def hard(self) -> bool:
        """A narrow beam misses, though the tuned bound guides it, and so does descent from where it ends."""
        found = descend(self, self._search.sweep(_NEVER, _HAND_BEAM))
        return self.cost(found) > self.cost(self._search.good)


def descend(backlog: Backlog, order: list[int]) -> list[int]:
    """Moves one job to the place where it helps the most, while any move helps."""
    while True:
        rests = ((job, [other for other in order if other != job]) for job in order)
        moved = min(
            ([*rest[:at], job, *rest[at:]] for job, rest in rests for at in range(len(order))),
            key=backlog.cost,
        )
        if backlog.cost(moved) >= backlog.cost(order):
            return order
        order = moved


class _Search:
    """The bound lets a walk repeat and skip jobs, so long as their penalties add up to the same rate.

    A rebate on each job, paid back at the end, changes no true order's cost. Tuning the rebates discourages
    the repeats, which tightens the bound. Any rebates give an exact answer; good ones give it quickly.
    """

    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._jobs = np.arange(len(backlog.names))
        self._penalties = np.array(backlog.penalties)
        self._rate = sum(backlog.penalties)
        minutes = np.array(backlog.setups) + np.array(backlog.printing)
        # What a step costs, by the rate still running, the previous job and the next.
        self._steps = np.arange(self._rate + 1)[:, None, None] * minutes
        self._steps[:, self._jobs, self._jobs] = _NEVER
        self._rebates = np.zeros_like(self._jobs)
        self._rebates = self._tuned(backlog.cost(self.sweep(_NEVER, _HAND_BEAM)))
        self.good = self.sweep(_NEVER, _WIDE_BEAM)  # quick to find, and mostly the cheapest

    def _tails(self, rebates: Numbers) -> Numbers:
        """The cheapest walk to the end, by the rate still running and the previous job."""
        # A negative rate indexes the spare rows, which stay out of reach.
        tails = np.full((self._rate + 1 + self._penalties.max(), len(self._jobs) + 1), _NEVER)
        tails[0] = 0
        # Rates that are closer than the least penalty do not depend on each other.
        block = self._penalties.min()
        after = np.arange(self._rate + 1)[:, None] - self._penalties
        for first in range(1, self._rate + 1, block):
            rates = slice(first, min(first + block, self._rate + 1))
            onward = tails[after[rates], self._jobs] - rebates
            tails[rates] = (self._steps[rates] + onward[:, None]).min(axis=2)
        return tails

    def _tuned(self, ceiling: int) -> Numbers:
        """Subgradient ascent, in whole euros so that every machine finds the same key."""
        rebates = best = np.zeros_like(self._jobs)
        highest = 0
        for turn in range(_ROUNDS):
            tails = self._tails(rebates)
            floor = tails[self._rate, -1] + rebates.sum()
            if floor > highest:
                highest, best = floor, rebates
            missed, rate, job = np.ones_like(self._jobs), self._rate, -1
            while rate:
                onward = tails[rate - self._penalties, self._jobs] - rebates
                job = int((self._steps[rate, job] + onward).argmin())
                missed[job] -= 1
                rate -= self._backlog.penalties[job]
            if not missed.any():
                break
            stride = 2 * (ceiling - floor) * (_ROUNDS - turn) // _ROUNDS
            rebates = rebates + missed * stride // (missed @ missed)
        return best

    def sweep(self, ceiling: int, width: int | None) -> list[int]:
        """The cheapest order, known to be under `ceiling`. A `width` keeps so many starts, and may miss."""
        rebates, tails = self._rebates, self._tails(self._rebates)
        done, last, rate, paid = (np.array([n]) for n in (0, -1, self._rate, rebates.sum()))
        orders = np.empty((1, 0), np.int8)
        for _ in self._jobs:
            start, job = np.nonzero(done[:, None] >> self._jobs & 1 == 0)
            paid = paid[start] + self._steps[rate[start], last[start], job] - rebates[job]
            done, rate = done[start] | 1 << job, rate[start] - self._penalties[job]
            floor = paid + tails[rate, job]
            kept = np.flatnonzero(floor < ceiling)
            kept = kept[np.argsort(floor[kept], kind="stable")][:width]
            # Of the starts with the same jobs and the same last one, the first is now the cheapest.
            kept = kept[np.unique(done[kept] * len(self._jobs) + job[kept], return_index=True)[1]]
            done, last, rate, paid = done[kept], job[kept], rate[kept], paid[kept]
            orders = np.column_stack([orders[start[kept]], last.astype(np.int8)])
        return [int(job) for job in orders[paid.argmin()]]


class _Press(Planning[Backlog]):
    in_order = True  # or a mistyped id would put the jobs after it out of their places for good

    def __init__(self, backlog: Callable[[], Backlog]) -> None:
        super().__init__([_JOBS, _SETUPS, _QUEUE], backlog)
        self._queue: list[int] = []

    def write(self, call: ToolCall) -> Any:
        names = self.problem().names
        job = {fold(name): job for job, name in enumerate(names)}.get(call.arguments["job"])
        if job is None:
            raise ToolError("There is no such job.")
        if job in self._queue:
            raise Lost(f"queued {names[job]} twice")
        self._queue.append(job)
        return {"status": "done"}

    def undone(self) -> str:
        if not self._queue:
            return "queued no job"
        backlog = self.problem()
        if left := [name for job, name in enumerate(backlog.names) if job not in self._queue]:
            return f"never queued {left[0]}"
        paid, least = backlog.cost(self._queue), backlog.cost(backlog.best)
        return f"queued an order of {paid} euros; the cheapest costs {least}" if paid > least else ""


def draw_backlog(rng: Random, names: Sequence[str]) -> Backlog:
    count = len(names)
    penalties = [rng.randint(3, 9) for _ in range(count)]
    # Dear jobs take longer, so that no ratio of penalty to time settles the order.
    printing = [6 * penalty + rng.randint(0, 9) for penalty in penalties]
    # Some jobs are slow to wash out whatever follows, so the table's smallest entries are a poor guide.
    washes = [rng.randint(2, 20) for _ in range(count + 1)]
    setups = [[wash + rng.randint(0, 40) for _ in range(count)] for wash in washes]
    return Backlog(names, printing, penalties, setups)


def _draw(rng: Random, count: int) -> Errand:
    names = sorted(codes(rng, count))
    backlog = hard_problem(rng, partial(draw_backlog, names=names))
    request = _REQUEST.format(*codes(rng, 1))
    return errand(4, request, partial(_Press, backlog), Steps(backlog), [_QUEUE(names[0])])


FAMILY = ladder("pressroom", "tools", 2, _SIZES, _draw)
