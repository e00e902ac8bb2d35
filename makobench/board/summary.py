"""A run's statistics: computed from its answers and turns, and cached on the run."""

import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import Any, NotRequired, TypedDict, cast

from makobench.board.paired import Trace, trace
from makobench.board.shapes import Estimate, Measure, Tally
from makobench.board.units import SCORE, TOTAL, Sections, Unit, by_part, columns, evenly, units_of
from makobench.store import results
from makobench.store.database import reader
from makobench.store.results import Mark, Spent, StoredRun
from makobench.text import one_line

LAYOUT = 3  # raise it whenever a summary would come out differently: cached ones are then computed again
NOT_RUN = "not run yet"
_ABOUT_TOOLS = ("tools given in the prompt", "when tools are offered")


class Summary(TypedDict):
    layout: int
    complete: bool
    items: int  # in the whole suite
    scores: dict[str, Estimate]  # the total and the sections, or else the one score
    trace: Trace | None  # of the total or the score, once complete
    parts: dict[str, Estimate]
    tiers: dict[str, dict[str, Estimate]]
    measures: dict[str, Measure]
    coverage: dict[str, Tally]
    cut_off: Estimate | None
    no_room: int  # items whose prompt did not fit
    prompt_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    moot: NotRequired[list[str]]  # the run's notes that have no bearing on its items
    stamp: NotRequired[str]  # new whenever anything has been written to the run


def summarise(design: dict[str, Any], marks: Sequence[Mark], turns: Sequence[Spent]) -> Summary:
    from makobench.board.intervals import estimate, rate  # numpy is slow to import, and seldom needed

    sections: Sections = design.get("sections") or {}
    units = units_of(marks)
    items = design.get("items", len(marks))
    complete = 0 < len(marks) == items and all(mark.score is not None for mark in marks)
    weighted, parts = columns(units, sections), by_part(units)
    if not complete:
        weighted.pop(TOTAL, None)
    headline = weighted.get(TOTAL) or weighted.get(SCORE)
    coverage = _coverage(marks, sections)
    own = [turn for turn in turns if turn.speaker == "model"]
    replies = [turn for turn in own if turn.finish != "no_room"]
    cut = sum(turn.finish in ("length", "loop") for turn in replies)
    costs = [turn.cost_usd for turn in replies if turn.cost_usd is not None]
    return Summary(
        layout=LAYOUT,
        complete=complete and bool(headline),
        items=items,
        scores={name: estimate(column) for name, column in weighted.items()},
        trace=trace(headline) if complete and headline else None,
        parts={part: estimate(evenly(parts[part])) for part in coverage if part in parts},
        tiers=_tiers(units, sections),
        measures={name: _measure(name, marks) for name in sorted({key for m in marks for key in m.extra})},
        coverage=coverage,
        cut_off=rate(cut, len(replies)) if replies else None,
        no_room=len({turn.item for turn in own if turn.finish == "no_room"}),
        prompt_tokens=_known_sum([turn.prompt_tokens for turn in replies]),
        output_tokens=_known_sum([turn.output_tokens for turn in replies]),
        cost_usd=round(fsum(costs), 6) if costs and len(costs) == len(replies) else None,
    )


def _known_sum(counts: Sequence[int | None]) -> int | None:
    return None if not counts or None in counts else sum(count or 0 for count in counts)


def _coverage(marks: Iterable[Mark], sections: Sections) -> dict[str, Tally]:
    parts: dict[str, list[Mark]] = {part: [] for weights in sections.values() for part in weights}
    for mark in marks:
        parts.setdefault(mark.part, []).append(mark)
    coverage = {}
    for part, group in parts.items():
        reasons = Counter(one_line(mark.reason) or NOT_RUN for mark in group if mark.score is None)
        scored = len(group) - reasons.total()
        coverage[part] = Tally(items=len(group), scored=scored, unmeasured=dict(reasons.most_common()))
    return coverage


def _tiers(units: Sequence[Unit], sections: Sections) -> dict[str, dict[str, Estimate]]:
    from makobench.board.intervals import estimate

    section_of = {part: section for section, weights in sections.items() for part in weights}
    groups: dict[str, dict[str, list[Unit]]] = {section: {} for section in sections}
    for unit in sorted(units, key=lambda unit: unit.tier):
        if unit.tier:
            groups.setdefault(section_of.get(unit.part, SCORE), {}).setdefault(str(unit.tier), []).append(
                unit
            )
    return {
        section: {tier: estimate(evenly(group)) for tier, group in tiers.items()}
        for section, tiers in groups.items()
        if tiers
    }


def _measure(name: str, marks: Sequence[Mark]) -> Measure:
    from makobench.board.intervals import average, estimate, rate

    having = [mark for mark in marks if name in mark.extra]
    units = [Unit(mark.part, mark.family, mark.tier, mark.id, float(mark.extra[name])) for mark in having]
    is_rate = all(isinstance(mark.extra[name], bool) for mark in having)
    mean = estimate if all(0 <= unit.score <= 1 for unit in units) else average

    def figure(group: Sequence[Unit]) -> Estimate:
        return rate(sum(bool(unit.score) for unit in group), len(group)) if is_rate else mean(evenly(group))

    parts = {part: figure(group) for part, group in by_part(units).items()}
    return Measure(rate=is_rate, overall=figure(units), parts=parts)


def _moot_notes(db: sqlite3.Connection, run: StoredRun) -> list[str]:
    """An engine says how it gives tools, whether or not the suite has any. A report may withhold them."""
    notes = [note for note in run.notes if note.endswith(_ABOUT_TOOLS) and not run.imported]
    return [] if not notes or any(item["tools"] for item in results.items(db, run.id)) else notes


def _computed(db: sqlite3.Connection, run: StoredRun) -> Summary:
    summary = summarise(run.design, results.marks(db, run.id), results.spending(db, run.id))
    summary["moot"], summary["stamp"] = _moot_notes(db, run), secrets.token_hex(8)
    return summary


def summaries(db: sqlite3.Connection, runs: Sequence[StoredRun]) -> list[Summary]:
    """One for each run. Those that had to be computed are cached, which ends the transaction."""
    computed = {
        run.id: _computed(db, run) for run in runs if not run.summary or run.summary.get("layout") != LAYOUT
    }
    if computed:
        results.offer_summaries(db, computed)
    return [computed.get(run.id) or cast(Summary, run.summary) for run in runs]


def refresh(run_id: int) -> None:
    """Compute and cache a run's statistics, so that the board need not. Call it outside any transaction."""
    with reader() as db:
        results.clear_summary(db, run_id)
        summaries(db, [results.find_run(db, run_id)])
