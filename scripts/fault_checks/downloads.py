"""A download is cut off, or fills the disk."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fault_checks.trial import PATIENCE, Command, Trial, expect


@contextmanager
def held_hub(trial: Trial, when: Callable[[int], object], *, then_cut: bool = False) -> Iterator[Command]:
    """The run, with the Hub silent from the first time that `when` holds of an answer's bytes sent so far."""
    reached, released = threading.Event(), threading.Event()

    class Held(trial.hub.server.RequestHandlerClass):
        def begin(self, *head: Any) -> None:
            self.sent = 0
            super().begin(*head)

        def send(self, data: bytes) -> None:
            if not reached.is_set() and when(self.sent):
                reached.set()
                released.wait(PATIENCE)
                if then_cut:
                    raise ConnectionAbortedError
            self.sent += len(data)
            super().send(data)

    trial.hub.server.RequestHandlerClass = Held
    try:
        run = trial.start()
        run.until(reached.is_set)
        yield run
    finally:
        released.set()


def partial(trial: Trial) -> Path | None:
    return next(trial.home.glob("models/*/*.partial"), None)


@contextmanager
def halfway(trial: Trial, *, then_cut: bool = False) -> Iterator[Command]:
    half = trial.model.stat().st_size // 2
    with held_hub(trial, lambda sent: sent >= half and partial(trial), then_cut=then_cut) as run:
        run.until(lambda: (path := partial(trial)) and path.stat().st_size >= half)
        trial.hub.requests.clear()
        yield run


def only_the_rest_came(trial: Trial) -> str:
    size = trial.model.stat().st_size
    starts = [int(asked[6:].split("-")[0]) for _, asked in trial.hub.requests if asked]
    expect(starts and starts[-1] >= size // 2, f"the download began again, with ranges from {starts}")
    copies = [path.read_bytes() for path in trial.home.glob("models/*/*.gguf*")]
    expect(copies == [trial.model.read_bytes()], "the cache does not hold just the Hub's file")
    return f"the download went on from byte {starts[-1]:,} of {size:,}"


def cut_once(trial: Trial) -> str:
    with halfway(trial, then_cut=True) as run:
        pass
    trial.is_whole(run, set())
    return only_the_rest_came(trial)


def hub_gone(trial: Trial) -> str:
    with halfway(trial, then_cut=True) as run:
        trial.hub.fail("", 503)
    run.ends(1, "from the Hub", "try again")
    trial.hub.faults.clear()
    trial.resumes()
    return only_the_rest_came(trial)


def disk_full(trial: Trial) -> str:
    trial.small_disk()
    with halfway(trial) as run:
        filler = trial.fill_disk()
    run.ends(1, "No space left", trial.model.name, "resume")
    filler.unlink()
    trial.resumes()
    return only_the_rest_came(trial)


FAULTS = {"download-cut": cut_once, "download-hub-gone": hub_gone, "disk-full-download": disk_full}
