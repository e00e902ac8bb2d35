"""One sitting of a run: ask whatever has not been answered, grade it, and store each reply as it arrives."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from makobench.runner import probe
from makobench.runner.asking import ask
from makobench.runner.grading import Grading
from makobench.runner.options import Observer
from makobench.runner.resuming import resumed
from makobench.runner.subject import Subject
from makobench.sandbox.base import Sandbox
from makobench.store import runs
from makobench.store.database import now
from makobench.store.tables import Run
from makobench.tasks.item import Grade, Item
from makobench.tasks.judged import JudgedItem


class Sitting:
    def __init__(self, run: Run, items: Sequence[Item], subject: Subject, sandbox: Sandbox) -> None:
        assert run.id is not None
        self._run, self._id, self._subject, self._sandbox = run, run.id, subject, sandbox
        scores, turns = runs.scores_of(run.id), runs.turns_of(run.id)
        self._total = len(scores)
        # The longest chains go first, so that no slot is left working through one alone at the end.
        ordered = sorted((i for i in items if i.id in scores), key=lambda i: (-len(i.turns), not i.tools))
        self._items = {item.id: item for item in ordered if scores[item.id] is None}
        self._conversations = {
            name: resumed(item.script(sandbox), turns[name]) for name, item in self._items.items()
        }
        # The first to be asked, not the first to end: blank replies always end first.
        self._watched = [self._conversations[i.id] for i in ordered[: probe.WATCHED] if i.id in self._items]
        self._began, self._busy_before = time.monotonic(), subject.engine.busy_seconds

    def sit(self, observer: Observer, *, despite_probe: bool = False) -> None:
        with closing(Grading(self._sandbox)) as grading:
            self._ask(grading, observer, despite_probe)
            for graded in grading.rest():
                runs.record(self._id, grades=graded)
                observer.advance(0, 0)
        notes = list(dict.fromkeys([*self._run.notes, *self._subject.engine.notes()]))  # asking may add some
        finished_at = None if self._run.judge else now()
        runs.record(self._id, finished_at=finished_at, usage=self._usage(), notes=notes)

    def _ask(self, grading: Grading, observer: Observer, despite_probe: bool) -> None:
        over = [name for name, conversation in self._conversations.items() if conversation.request is None]
        for name in over:
            self._grade(name, grading)
        runs.record(self._id, finished_at=None)
        observer.begin(self._id, self._total, self._total - len(self._items) + len(over))
        for step in ask(self._subject.engine, self._conversations, self._id, int(self._run.seed)):
            graded = grading.ready() | {
                name: (Grade(None, why), None) for name, why in step.unanswered.items()
            }
            if step.turns or graded:
                runs.record(self._id, step.turns, graded, usage=self._usage())
            for name in step.ended:
                self._grade(name, grading)
            observer.advance(len(step.ended) + len(step.unanswered), step.tokens)
            if (
                any(turn.number == 0 for turn in step.turns)
                and self._gone_wrong(observer)
                and not despite_probe
            ):
                return

    def _grade(self, name: str, grading: Grading) -> None:
        if failure := self._conversations[name].failure:
            runs.record(self._id, grades={name: (Grade(None, failure), None)})
        elif not (self._run.judge and isinstance(self._items[name], JudgedItem)):
            grading.add(self._items[name], self._conversations[name].replies)

    def _gone_wrong(self, observer: Observer) -> bool:
        check = probe.watch(watched.replies[0] for watched in self._watched if watched.replies)
        if check is None or not self._run.probe_passed:
            return False
        observer.say(f"The row is provisional: {check.evidence}.")
        self._run.probe_passed = False
        runs.record(self._id, probe_passed=False, probe=[*self._run.probe, asdict(check)])
        return True

    def _usage(self) -> dict[str, Any]:
        """Totals over every sitting."""
        before, latest = self._run.usage, dict(self._subject.usage())
        latest["seconds"] = time.monotonic() - self._began
        latest["busy_seconds"] = self._subject.engine.busy_seconds - self._busy_before
        for key in ("seconds", "busy_seconds", "energy_wh"):
            if latest.get(key) is not None:
                latest[key] = round(latest[key] + (before.get(key) or 0), 3)
        if peaks := [peak for usage in (before, latest) if (peak := usage.get("peak_vram_mib"))]:
            latest["peak_vram_mib"] = [max(card) for card in zip_longest(*peaks, fillvalue=0)]
        return before | latest
