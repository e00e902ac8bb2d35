"""A run's progress on standard error: a bar on a terminal, a line now and then in a log."""

import time
from collections import deque
from typing import Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from makobench.backlog.wording import duration
from makobench.cli.output import err, say
from makobench.runner.options import Observer

LOG_EVERY_SECONDS = 30
RECENT_ITEMS = 10


class Display(Observer):
    def __init__(self) -> None:
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[pace]}"),
            console=err,
            transient=True,
            refresh_per_second=2,
            disable=not err.is_terminal,
        )
        self._began = self._logged = time.monotonic()
        self._tokens = self._items = 0
        self._ends: deque[float] = deque(maxlen=RECENT_ITEMS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
        if kind is KeyboardInterrupt:
            say("Stopped. Every reply so far is stored, and the same command carries on.")

    def say(self, message: str) -> None:
        say(message)

    def begin(self, run_id: int, items: int, done: int) -> None:
        self._began = self._logged = time.monotonic()
        self._tokens = self._items = 0
        self._ends.clear()
        for task_id in self._bar.task_ids:
            self._bar.remove_task(task_id)
        say(f"Run {run_id}: {items - done} of {items} items to ask")
        self._bar.add_task(f"Run {run_id}", total=items, completed=done, pace="")
        self._bar.start()

    def advance(self, items: int, tokens: int) -> None:
        self._tokens += tokens
        self._items += items
        self._ends.extend([time.monotonic()] * items)
        for task in self._bar.tasks:
            pace = self._pace((task.remaining or 0) - items)
            self._bar.update(task.id, advance=items, pace=pace)
            if not err.is_terminal and time.monotonic() - self._logged > LOG_EVERY_SECONDS:
                self._logged = time.monotonic()
                say(f"{task.description}: {task.completed:g} of {task.total:g} items, {pace}")

    def _pace(self, left: float) -> str:
        seconds = max(time.monotonic() - self._began, 1e-3)
        pace = f"{self._tokens / seconds:,.0f} tokens/s"
        if not self._ends or self._items < 0.05 * (self._items + left):  # too few have ended to tell
            return pace
        # The slowest replies end last, so the mean alone promises too much near the end.
        lately = (time.monotonic() - self._ends[0]) / len(self._ends)
        return f"{pace}, {duration(max(seconds / self._items, lately) * left)} left"
