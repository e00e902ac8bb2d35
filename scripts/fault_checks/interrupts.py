"""Ctrl-C at each stage of a run, sent to the whole process group as a terminal sends it."""

import json
import os
import signal
from collections.abc import Callable
from pathlib import Path

from fault_checks.downloads import halfway, held_hub, only_the_rest_came
from fault_checks.paper import NAPPING
from fault_checks.processes import ENGINE
from fault_checks.trial import REPO, Command, Skipped, Trial, expect, query
from tests.support.parrot import write_parrot

STOPS_WITHIN = 15  # seconds, on a busy machine
PUBLIC_DATA = Path(os.environ.get("MAKOBENCH_DATA") or Path(__file__).parents[3] / "shared" / "datasets")


def _interrupt(run: Command, next_stage: str = "") -> None:
    """`next_stage` is how the run announces the stage that it must not have reached."""
    os.killpg(run.process.pid, signal.SIGINT)
    run.ends(130, "the same command carries on", within=STOPS_WITHIN)
    expect(not next_stage or next_stage not in run.said, "the interrupt came a stage too late")


def _at(moment: Callable[[Trial, Command], object], next_stage: str) -> Callable[[Trial], str]:
    def inject(trial: Trial) -> str:
        run = trial.start()
        run.until(lambda: moment(trial, run), pause=0.005)
        _interrupt(run, next_stage)
        return trial.resumes()

    return inject


def resolving(trial: Trial) -> str:
    with held_hub(trial, lambda _: True) as run:
        _interrupt(run, "Loading")
    return trial.resumes()


def fetching(trial: Trial) -> str:
    with halfway(trial) as run:
        _interrupt(run, "Loading")
    trial.resumes()
    return only_the_rest_came(trial)


def asking(trial: Trial) -> str:
    run = trial.asking()
    kept = trial.turns()
    _interrupt(run)
    return trial.resumes(kept)


def grading(trial: Trial) -> str:
    trial.use(*NAPPING)
    run = trial.start()
    run.until(lambda: len(trial.turns()) == len(trial.paper.replies()) and trial.busy_container(), pause=0.05)
    _interrupt(run)
    return trial.resumes()


def judging(trial: Trial) -> str:
    """Only public suites take a judge."""
    if not PUBLIC_DATA.is_dir():
        raise Skipped("it needs MT-Bench's questions in MAKOBENCH_DATA")
    trial.variables["MAKOBENCH_DATA"] = str(PUBLIC_DATA)
    judge = write_parrot(trial.folder / "Judge-Q8_0.gguf", otherwise="Rating: [[8]]", context=8192)
    trial.words = ["run", REPO, "--suite", "mt-bench", "--sample", "6", "--judge", str(judge), "--json"]
    run = trial.start()
    run.until(lambda: "Judging" in run.said)
    run.until(lambda: any(speaker == "judge" for _, _, speaker, *_ in trial.turns()), pause=0.003)
    _interrupt(run)
    trial.nothing_is_left()
    kept, scores = trial.turns(), "SELECT DISTINCT score FROM answer WHERE score IS NOT 0.8"
    expect(
        query(trial.database, scores) == [(None,)], "an item is mis-scored, or the interrupt came too late"
    )
    expect(json.loads(trial.start().ends(0))["run"] == 1, "a new run began")
    expect(not query(trial.database, scores), "an item does not have the judge's score")
    expect(kept < trial.turns(), "a stored reply or verdict was lost")
    trial.nothing_is_left()
    return f"stopped with {len(kept)} of {len(trial.turns())} replies and verdicts, and was finished"


FAULTS = {
    "ctrl-c-prepare": _at(lambda trial, _: trial.containers(), "Loading"),
    "ctrl-c-resolve": resolving,
    "ctrl-c-fit": _at(lambda trial, _: trial.processes(ENGINE), "Loading"),
    "ctrl-c-fetch": fetching,
    "ctrl-c-load": _at(lambda trial, run: "Loading" in run.said and trial.processes(ENGINE), "Probing"),
    "ctrl-c-probe": _at(lambda _, run: "Probing" in run.said, "items to ask"),
    "ctrl-c-ask": asking,
    "ctrl-c-grade": grading,
    "ctrl-c-judge": judging,
}
