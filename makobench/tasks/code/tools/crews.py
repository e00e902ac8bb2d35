"""Sharing out jobs among crews with few hours to spare, at the least cost. Any cheapest plan passes.

Each crew's hour has a hidden worth and each job a hidden value. A price is the job's value, less the worth of
the hours that it takes, plus a markup. So plans differ only by their waste: the markups that they pay, and
the worth of the hours that they leave idle. Knowing the worths makes the search for the key short; the model
must estimate them from the quotes.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from math import inf
from random import Random
from typing import Any, NamedTuple

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Errand, Turn, errand
from makobench.tasks.code.tools.material import codes, words
from makobench.tasks.code.tools.specs import Spec, ToolError, fold, text
from makobench.tasks.code.tools.world import Lost, World
from makobench.tasks.family import Family

_CREW = text("The crew's name.")
_CREWS = Spec(
    "list_crews", "List the crews, and the hours that each had free before any booking.", writes=False
)
_JOBS = Spec("list_jobs", "List the jobs, and the pairs of jobs that clash.", writes=False)
_QUOTES = Spec(
    "get_quotes",
    "The hours that a crew needs for each job, and its price for the whole job.",
    {"crew": _CREW},
    False,
)
_BOOK = Spec(
    "book", "Give a job to a crew. This cannot be undone.", {"job": text("The job's id."), "crew": _CREW}
)
_REQUEST = (
    "Book every listed job for project {}, each with one crew. The jobs that a crew gets must together take "
    "no more than its free hours, and two jobs that clash must go to different crews. Of all the plans that "
    "keep these rules, book one whose prices add up to the least. A plan that costs even one euro more is of "
    "no use to me."
)


@dataclass(frozen=True)
class Tender:
    free: Mapping[str, int]  # hours, by crew
    hours: Mapping[tuple[str, str], int]  # by job and crew
    euros: Mapping[tuple[str, str], int]
    clashes: Sequence[tuple[str, str]]
    worth: Mapping[str, float]  # of an hour, by crew; in quarters of a euro, which add up exactly
    planted: Mapping[str, str]  # a good plan, though not always the best: the crew of each job

    @cached_property
    def best(self) -> Mapping[str, str]:
        return _cheapest(self)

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
        def quotes(crew: str) -> dict[str, str]:
            return {job: f"{self.hours[job, crew]} h, {self.euros[job, crew]} euros" for job in self.planted}

        return [
            (_CREWS(), {"free_hours": dict(self.free)}),
            (_JOBS(), {"jobs": list(self.planted), "clashes": self.clashes}),
            *((_QUOTES(crew), quotes(crew)) for crew in self.free),
        ]


class _Load(NamedTuple):
    """One way to fill a crew's hours."""

    waste: float
    jobs: int  # a bit for each


def _loads(tender: Tender, crew: str, value: Mapping[str, float], limit: float) -> list[_Load]:
    """All that waste less than `limit`, the least wasteful first."""
    bits = {job: 1 << at for at, job in enumerate(tender.planted)}
    offers = sorted((tender.full(job, crew) - value[job], tender.hours[job, crew], bits[job]) for job in bits)
    clashes = [bits[one] | bits[other] for one, other in tender.clashes]
    loads = []

    def extend(start: int, taken: int, paid: float, left: int) -> None:
        waste = paid + left * tender.worth[crew]
        if waste < limit and all(taken & pair != pair for pair in clashes):
            loads.append(_Load(waste, taken))
        for at, (markup, hours, job) in enumerate(offers[start:], start + 1):
            if paid + markup >= limit:
                break
            if hours <= left:
                extend(at, taken | job, paid + markup, left - hours)

    extend(0, 0, 0, tender.free[crew])
    return sorted(loads)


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


def _cheapest(tender: Tender) -> Mapping[str, str]:
    """Branch and bound over the crews' loads. A tight limit is quick to try, so it is raised by steps."""
    jobs = list(tender.planted)
    value = {job: min(tender.full(job, crew) for crew in tender.free) for job in jobs}
    floor = sum(value.values()) - sum(tender.worth[crew] * free for crew, free in tender.free.items())
    known = tender.cost(tender.planted) - floor
    options = {crew: _loads(tender, crew, value, known) for crew in tender.free}
    for eighths in range(4, 9):
        if found := _cover(options, (1 << len(jobs)) - 1, known * eighths / 8):
            return {job: crew for at, job in enumerate(jobs) for crew in found if found[crew].jobs >> at & 1}
    return tender.planted


class _Bookings(World):
    def __init__(self, tender: Tender) -> None:
        super().__init__([_CREWS, _JOBS, _QUOTES, _BOOK], [], tender.facts())
        self._tender = tender
        self._offers = {(fold(job), fold(crew)): (job, crew) for job, crew in tender.hours}
        self._plan: dict[str, str] = {}

    def admit(self, tool: str) -> None:
        """No booking is wrong in itself, since several plans may be the cheapest."""

    def write(self, call: ToolCall) -> Any:
        offer = self._offers.get((call.arguments["job"], call.arguments["crew"]))
        if offer is None:
            raise ToolError("There is no such job, or no such crew.")
        job, crew = offer
        if job in self._plan:
            raise Lost(f"booked {job} twice")
        self._plan[job] = crew
        if breach := self._tender.breach(self._plan):
            raise Lost(breach)
        return {"status": "done"}

    def undone(self) -> str:
        if left := [job for job in self._tender.planted if job not in self._plan]:
            return f"never booked {left[0]}"
        paid, least = self._tender.cost(self._plan), self._tender.cost(self._tender.best)
        return f"booked a plan of {paid} euros; the cheapest costs {least}" if paid > least else ""


def draw_tender(rng: Random, size: int, count: int) -> Tender:
    """A problem of `size` crews and `count` jobs."""
    crews, jobs = words(rng, "firms", size), sorted(codes(rng, count))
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


class _Plan(Sequence[Turn]):
    """A right way through, which is searched for only when it is first needed."""

    def __init__(self, tender: Tender) -> None:
        self._tender = tender

    def __len__(self) -> int:
        return 3

    def __getitem__(self, at: Any) -> Any:
        bookings = [_BOOK(job, crew) for job, crew in self._tender.best.items()]
        return [[_CREWS(), _JOBS()], [_QUOTES(crew) for crew in self._tender.free], bookings][at]


def _draw(rng: Random, tier: int) -> Errand:
    # At this size a proof weighs a few hundred loads. More jobs would outgrow the limit on output.
    tender = draw_tender(rng, 5, 16)
    lure = _BOOK(*min(tender.euros, key=tender.euros.__getitem__))
    request = _REQUEST.format(*codes(rng, 1))
    return errand(tier, request, partial(_Bookings, tender), _Plan(tender), [lure])


FAMILY = Family("crews", "tools", 1, (4,) * 8, _draw)
