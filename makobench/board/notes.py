"""What a reader must know about a row: the notes that its run stored, and those that the rules add."""

from collections import Counter
from collections.abc import Iterator

from makobench.board.row import Row
from makobench.board.words import count, scope

_TIER_NOTES = {"below_q5": "below Q5", "as_released": "as released", "above_q8": "above Q8_0"}


def notes_for(row: Row) -> list[str]:
    stored = [note for note in row.run.notes if note not in row.summary.get("moot", ())]
    derived = (note for note in _derived(row) if not any(note.lower() in old.lower() for old in stored))
    return [*derived, *stored]


def _derived(row: Row) -> Iterator[str]:
    run = row.run
    if not run.probe_passed:
        failed = ", ".join(str(check.get("name")) for check in run.probe if not check.get("passed"))
        yield f"the probe failed{f' ({failed})' if failed else ''}: these numbers may not be the model's own"
    if not row.summary["complete"] or run.scope == "sample":
        yield from _missing(row)
    if run.tier in _TIER_NOTES:
        yield _TIER_NOTES[run.tier]
    if run.tier == "hosted":
        service = f" ({run.service_tier} tier)" if run.service_tier else ""
        yield f"hosted by {run.provider or 'an unnamed provider'}{service}, as of {run.date[:10]}"
    if row.summary["no_room"]:
        context = run.provenance.get("context")
        room = f" of {context:,} tokens" if isinstance(context, int) else ""
        yield f"{count(row.summary['no_room'], 'item')} scored 0: the prompt did not fit the context{room}"
    if row.table.graders not in (None, run.grader_version):
        yield f"graded by graders version {run.grader_version}, while {row.table.graders} is in use"
    if row.table.apart:
        yield f"stands apart: {row.table.apart}"
    if run.imported:
        yield "imported from a report, not measured here"


def _missing(row: Row) -> Iterator[str]:
    tallies = row.summary["coverage"].values()
    scored = sum(tally["scored"] for tally in tallies)
    yield f"{scope(row.run.scope)}: {scored:,} of {row.summary['items']:,} items scored"
    if {tier for tiers in row.summary["tiers"].values() for tier in tiers} == {"1"}:
        yield "easiest tier only: not comparable with a whole run"
    reasons: Counter[str] = Counter()
    for tally in tallies:
        reasons.update(tally["unmeasured"])
    for reason, items in reasons.most_common(2):
        yield f"{count(items, 'item')} not measured: {reason}"
