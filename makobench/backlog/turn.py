"""One entry's turn on the rig, watched until it ends, hangs or runs out of time."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from makobench.backlog import live
from makobench.backlog.filing import Filing
from makobench.backlog.process import Job
from makobench.backlog.settings import Settings
from makobench.errors import Fault, MakoError
from makobench.runner.options import Observer
from makobench.store.backlog_tables import Entry
from makobench.text import ending

TICK_SECONDS = 0.5


class Turn:
    """After `take`, its attributes tell how it went."""

    def __init__(self, entry: Entry, observer: Observer, on_begin: Callable[[int], None]) -> None:
        self.entry = entry
        self.progress = live.Progress(entry.model)
        self.filing: Filing | None = None
        self.error: MakoError | None = None
        self.finished = False
        self.stopped = False  # from outside, through no fault of the entry's
        self.out_of_time = False
        self.answered = 0
        self._observer, self._on_begin = observer, on_begin
        self._tokens = 0
        self._started = self._asking_since = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def take(self, job: Job, limits: Settings, should_stop: Callable[[], bool]) -> None:
        try:
            with closing(job):
                self._watch(job, limits, should_stop)
        finally:
            live.publish(None)

    def _watch(self, job: Job, limits: Settings, should_stop: Callable[[], bool]) -> None:
        activity, stirred, looked = "", 0.0, -TICK_SECONDS
        while not (self.finished or self.error):
            if message := job.receive(TICK_SECONDS):
                stirred = self.seconds
                self._hear(*message)
            if self.seconds - looked < TICK_SECONDS or self.finished or self.error:
                continue
            looked = self.seconds
            live.publish(self.progress)
            if activity != (activity := job.activity()):
                stirred = looked
            self.stopped, self.out_of_time = should_stop(), looked > limits.budget_hours * 3600
            if self.stopped or self.out_of_time:
                return
            if looked - stirred > limits.hang_minutes * 60:
                self.error = Fault(f"It made no progress for {limits.hang_minutes:g} minutes.")

    def _hear(self, kind: str, values: tuple[Any, ...]) -> None:
        match kind, values:
            case "say", (message,):
                self.progress.stage = message
                self._observer.say(message)
            case "screened", (filing,):
                self.filing = filing
            case "begin", (run_id, items, done):
                self.progress = live.Progress(self.entry.model, "Asking", run_id, items, done)
                self._asking_since = time.monotonic()
                self._on_begin(run_id)
                self._observer.begin(run_id, items, done)
            case "advance", (items, tokens):
                self._advance(items, tokens)
                self._observer.advance(items, tokens)
            case "finished", (run_id,):
                self.finished, self.progress.run = True, run_id
            case "ended", (code,):
                self.error = Fault(f"Its process ended with {ending(code)}.")
            case "error", (error,):
                self.error = error

    def _advance(self, items: int, tokens: int) -> None:
        progress, seconds = self.progress, max(time.monotonic() - self._asking_since, 1e-3)
        self.answered += items
        self._tokens += tokens
        progress.done += items
        progress.tokens_per_second = round(self._tokens / seconds, 1)
        if self.answered:
            progress.seconds_left = round(seconds / self.answered * (progress.items - progress.done))
