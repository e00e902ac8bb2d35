"""Sharing out jobs among crews with few hours to spare, at the least cost. Any cheapest plan passes.

Each crew's hour has a hidden worth and each job a hidden value. A price is the job's value, less the worth of
the hours that it takes, plus a markup. So cheap quotes take long, and a great many plans come close. The key
is a search over the crews' loads, cut short by a Lagrangian bound.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from math import inf
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, errand
from makobench.tasks.code.tools.material import codes, words
from makobench.tasks.code.tools.optimum import Planning, Steps, hard_problem
from makobench.tasks.code.tools.specs import Spec, ToolError, fold, text
from makobench.tasks.code.tools.world import Lost
from makobench.tasks.family import ladder

_CREWS = Spec(
    "list_crews", "List the crews, and the hours that each had free before any booking.", writes=False
)
_JOBS = Spec("list_jobs", "List the jobs, and the pairs of jobs that clash.", writes=False)
_QUOTES = Spec(
    "get_quotes",
    "Two tables, with a row for each job and a column for each crew: the hours that the crew needs for the "
    "job, and its price in euros for the whole job.",
    writes=False,
)
_BOOK = Spec(
    "book",
    "Give a job to a crew. This cannot be undone.",
    {"job": text("The job's id."), "crew": text("The crew's name.")},
)
_REQUEST = (
    "Book every listed job for project {}, each with one crew. The jobs that a crew gets must together take "
    "no more than its free hours, and two jobs that clash must go to different crews. Of all the plans that "
    "keep these rules, book one whose prices add up to the least. A plan that costs even one euro more is of "
    "no use to me."
)

_SIZES = ((6, 24), (6, 25), (6, 26), (6, 27), (6, 28), (7, 28), (7, 29), (7, 30))  # crews and jobs
_HARD_GAP = 14  # euros from the bound up to the cheapest plan
_CENTS = 100  # the search counts in whole cents, so that every machine finds the same key
_NEVER = 10**9  # dearer than any plan
_ROUNDS = 150  # of tuning the bound

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Tender:
    free: Mapping[str, int]  # hours, by crew
    hours: Mapping[tuple[str, str], int]  # by job and crew
    euros: Mapping[tuple[str, str], int]
    clashes: Sequence[tuple[str, str]]
    worth: Mapping[str, float]  # of an hour, by crew; in quarters of a euro, which add up exactly
    planted: Mapping[str, str]  # a good plan, though not always the best: the crew of each job

    @cached_property
    def _search(self) -> "_Search":
        return _Search(self)

    @cached_property
    def best(self) -> Mapping[str, str]:
        return self._search.cheapest()

    def full(self, job: str, crew: str) -> float:
        """The price, with the worth of the hours added."""
        return self.euros[job, crew] + self.worth[crew] * self.hours[job, crew]

    def cost(self, plan: Mapping[str, str]) -> int:
        return sum(self.euros[booking] for booking in plan.items())

    def breach(self, plan: Mapping[str, str]) -> str:
        """A rule that a plan, or the start of one, breaks; nothing if it keeps them all."""
        for crew, free in self.free.items():
            if sum(self.hours[job, crew] for job in plan if plan[job] == crew) > free:
                return f"gave {crew} more than its {free} free hours"
        for one, other in self.clashes:
            if one in plan and plan[one] == plan.get(other):
                return f"gave {plan[one]} both {one} and {other}, which clash"
        return ""

    def facts(self) -> list[tuple[ToolCall, Any]]:
        def table(cells: Mapping[tuple[str, str], int]) -> dict[str, str]:
            return {job: " ".join(str(cells[job, crew]) for crew in self.free) for job in self.planted}

        quotes = {"columns": list(self.free), "hours": table(self.hours), "euros": table(self.euros)}
        return [
            (_CREWS(), {"free_hours": dict(self.free)}),
            (_JOBS(), {"jobs": list(self.planted), "clashes": self.clashes}),
            (_QUOTES(), quotes),
        ]

    def writes(self) -> list[ToolCall]:
        return [_BOOK(job, crew) for job, crew in self.best.items()]

    def hard(self) -> bool:
        """Far above the bound, the cheapest plan is made of loads that each look worse than many others."""
        # The planted plan does not count, since the free hours were cut to fit it.
        return self._search.floor / _CENTS + _HARD_GAP <= self.cost(self.best) < self.cost(self.planted)


class _Load(NamedTuple):
    """One way to fill a crew's hours."""

    waste: int  # cents more than the crew's best load
    jobs: int  # a bit for each


def _cover(options: Mapping[str, list[_Load]], jobs: int, limit: float) -> dict[str, _Load] | None:
    """The least wasteful loads, one a crew, that share out exactly these jobs and waste less than `limit`."""
    if not options:
        return None if jobs else {}
    spare = limit - sum(loads[0].waste if loads else inf for loads in options.values())
    crew, *others = sorted(options, key=lambda crew: len(options[crew]))
    best = None
    for load in options[crew]:
        slack = spare - (load.waste - options[crew][0].waste)
        if slack <= 0:
            break
        rest, reach = {}, load.jobs
        for other in others:
            loads = options[other]
            cheap = loads[: bisect_left(loads, (loads[0].waste + slack,))]
            rest[other] = [each for each in cheap if not each.jobs & load.jobs]
            for each in rest[other]:
                reach |= each.jobs
        if reach == jobs and (found := _cover(rest, jobs ^ load.jobs, limit - load.waste)) is not None:
            best = found | {crew: load}
            saved = limit - sum(each.waste for each in best.values())
            limit, spare = limit - saved, spare - saved
    return best


class _Search:
    """The bound lets each crew take the load that suits it best, whatever the others take.

    A reward on each job, paid back at the end, changes no true plan's cost. Tuning the rewards spreads the
    crews over the jobs, which tightens the bound. Any rewards give an exact answer; good ones are quick.
    """

    def __init__(self, tender: Tender) -> None:
        self._tender, self._jobs = tender, list(tender.planted)
        self._hours = [[tender.hours[job, crew] for crew in tender.free] for job in self._jobs]
        self._cents = _CENTS * np.array([[tender.euros[j, crew] for crew in tender.free] for j in self._jobs])
        self._free = list(tender.free.values())
        self._crews = np.arange(len(self._free))
        # The hours left after taking a job, by job, crew and hours left before. -1 is too few.
        self._after = np.maximum(np.arange(max(self._free) + 1) - np.array(self._hours)[:, :, None], -1)
        self._known = _CENTS * tender.cost(tender.planted)
        self._rewards = self._tuned(self._known)
        self.floor = self._floor(self._rewards, self._tails(self._rewards))

    def cheapest(self) -> Mapping[str, str]:
        rewards, tails = self._rewards, self._tails(self._rewards)
        # A tight ceiling is quick to try, so it is raised by steps.
        for ceiling in range(self.floor // _CENTS * _CENTS, self._known, _CENTS):
            limit = ceiling + 1 - self.floor
            options = {
                name: self._loads(crew, rewards, tails, limit) for crew, name in enumerate(self._tender.free)
            }
            if found := _cover(options, (1 << len(self._jobs)) - 1, limit):
                jobs = enumerate(self._jobs)
                return {job: crew for at, job in jobs for crew in found if found[crew].jobs >> at & 1}
        return self._tender.planted

    def _tails(self, rewards: Numbers) -> Numbers:
        """The cheapest load, clashes aside, by the first job on offer, the crew and the hours left."""
        tails = np.zeros((len(self._jobs) + 1, len(self._free), max(self._free) + 2), np.int64)
        tails[:, :, -1] = _NEVER
        net = self._cents - rewards[:, None]
        for job in reversed(range(len(self._jobs))):
            taking = tails[job + 1][self._crews[:, None], self._after[job]] + net[job, :, None]
            np.minimum(tails[job + 1, :, :-1], taking, out=tails[job, :, :-1])
        return tails

    def _floor(self, rewards: Numbers, tails: Numbers) -> int:
        return int(rewards.sum() + tails[0, self._crews, self._free].sum())

    def _tuned(self, ceiling: int) -> Numbers:
        """Subgradient ascent, from the rewards that the hidden worths suggest."""
        values = (min(self._tender.full(job, crew) for crew in self._tender.free) for job in self._jobs)
        rewards = best = np.array([int(_CENTS * value) for value in values])
        highest = -_NEVER
        for turn in range(_ROUNDS):
            tails = self._tails(rewards)
            floor = self._floor(rewards, tails)
            if floor > highest:
                highest, best = floor, rewards
            missed = np.ones_like(rewards)
            for crew, left in enumerate(self._free):
                for job, hours in enumerate(self._hours):
                    if tails[job, crew, left] < tails[job + 1, crew, left]:
                        missed[job] -= 1
                        left -= hours[crew]
            if not missed.any():
                break
            stride = (ceiling - floor) * (_ROUNDS - turn) ** 2 // _ROUNDS**2
            rewards = rewards + missed * stride // (missed @ missed)
        return best

    def _loads(self, crew: int, rewards: Numbers, tails: Numbers, limit: int) -> list[_Load]:
        """All that waste less than `limit`, the least wasteful first."""
        taken, left = np.array([0]), np.array([self._free[crew]])
        waste = -tails[0, crew, left]
        for job, hours in enumerate(self._hours):
            taken = np.concatenate([taken, taken | 1 << job])
            left = np.concatenate([left, np.maximum(left - hours[crew], -1)])
            waste = np.concatenate([waste, waste + self._cents[job, crew] - rewards[job]])
            kept = waste + tails[job + 1, crew, left] < limit
            taken, left, waste = taken[kept], left[kept], waste[kept]
        for pair in self._tender.clashes:
            both = sum(1 << self._jobs.index(job) for job in pair)
            taken, waste = taken[taken & both != both], waste[taken & both != both]
        return sorted(map(_Load, waste.tolist(), taken.tolist()))


class _Bookings(Planning[Tender]):
    def __init__(self, tender: Callable[[], Tender]) -> None:
        super().__init__([_CREWS, _JOBS, _QUOTES, _BOOK], tender)
        self._plan: dict[str, str] = {}

    def write(self, call: ToolCall) -> Any:
        tender = self.problem()
        offers = {(fold(job), fold(crew)): (job, crew) for job, crew in tender.hours}
        offer = offers.get((call.arguments["job"], call.arguments["crew"]))
        if offer is None:
            raise ToolError("There is no such job, or no such crew.")
        job, crew = offer
        if job in self._plan:
            raise Lost(f"booked {job} twice")
        self._plan[job] = crew
        if breach := tender.breach(self._plan):
            raise Lost(breach)
        return {"status": "done"}

    def undone(self) -> str:
        if not self._plan:
            return "booked no job"
        tender = self.problem()
        if left := [job for job in tender.planted if job not in self._plan]:
            return f"never booked {left[0]}"
        paid, least = tender.cost(self._plan), tender.cost(tender.best)
        return f"booked a plan of {paid} euros; the cheapest costs {least}" if paid > least else ""


def draw_tender(rng: Random, crews: Sequence[str], jobs: Sequence[str]) -> Tender:
    size, count = len(crews), len(jobs)
    planted = dict(zip(jobs, rng.sample([crews[n % size] for n in range(count)], count), strict=True))
    worth = {crew: rng.randint(8, 32) / 4 for crew in crews}
    hours, euros = {}, {}
    for job in jobs:
        value = rng.randint(380, 560)
        # Close rivals leave a search to do even for one who has found the worths.
        keen = [planted[job], *rng.sample([crew for crew in crews if crew != planted[job]], 2)]
        for crew in crews:
            hours[job, crew] = rng.randint(11, 39)
            markup = rng.randint(0, 8) if crew in keen else rng.randint(6, 36)
            euros[job, crew] = value - round(worth[crew] * hours[job, crew]) + markup
    free = {crew: sum(hours[job, crew] for job in jobs if planted[job] == crew) for crew in crews}
    # With an hour or two to spare, many plans come close, and filling every crew exactly is no guide.
    free = {crew: needed + rng.randint(0, 2) for crew, needed in free.items()}
    apart = [(one, other) for one, other in combinations(jobs, 2) if planted[one] != planted[other]]
    return Tender(free, hours, euros, sorted(rng.sample(apart, count // 3)), worth, planted)


def _draw(rng: Random, size: tuple[int, int]) -> Errand:
    crews, jobs = words(rng, "firms", size[0]), sorted(codes(rng, size[1]))
    tender = hard_problem(rng, partial(draw_tender, crews=crews, jobs=jobs))
    request = _REQUEST.format(*codes(rng, 1))
    return errand(4, request, partial(_Bookings, tender), Steps(tender), [_BOOK(jobs[0], crews[0])])


FAMILY = ladder("crews", "tools", 2, _SIZES, _draw)
