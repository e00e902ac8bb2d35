"""The engine, the sandbox or the run itself is killed, or hangs."""

import os
import signal
from contextlib import suppress

from docker.errors import APIError

from fault_checks.paper import NAPPING
from fault_checks.trial import PATIENCE, Command, Trial, expect, soon

ENGINE = "makobench.engine.native.service"
HANG_SECONDS = 10


def _strike_engine(trial: Trial, blow: int, *words: str) -> str:
    run = trial.asking()
    with run.frozen():
        kept, engines = trial.turns(), trial.processes(ENGINE)
        expect(len(engines) == 1, f"the run has {len(engines)} engines")
        os.kill(engines[0], blow)
    run.ends(1, *words, within=6 * HANG_SECONDS)
    return trial.resumes(kept)


def engine_killed(trial: Trial) -> str:
    return _strike_engine(trial, signal.SIGKILL, "signal 9", "Run it again")


def engine_hung(trial: Trial) -> str:
    trial.variables["MAKOBENCH_HANG_SECONDS"] = str(HANG_SECONDS)
    return _strike_engine(trial, signal.SIGSTOP, "no progress", "Run it again")


def run_killed(trial: Trial) -> str:
    run = trial.asking()
    kept = trial.turns()
    run.process.kill()
    run.ends(-signal.SIGKILL)
    return trial.resumes(kept)


def _kill_containers(trial: Trial, run: Command, most: int) -> int:
    """Each is killed with the right answer running in it."""
    killed: list[str] = []

    def strike() -> bool:
        if container := trial.busy_container(besides=tuple(killed)):
            with suppress(APIError):
                trial.docker.kill(container)
                killed.append(container)
        return len(killed) == most or run.process.poll() is not None

    run.until(lambda: "items to ask" in run.said)
    soon(strike, PATIENCE, 0.1)
    expect(killed, "no program was found running")
    return len(killed)


def container_killed(trial: Trial) -> str:
    trial.use(*NAPPING)
    run = trial.start()
    _kill_containers(trial, run, most=1)
    trial.is_whole(run, trial.turns())
    return "the run went on in a new one"


def every_container_killed(trial: Trial) -> str:
    trial.use(*NAPPING)
    run = trial.start()
    killed = _kill_containers(trial, run, most=20)
    run.ends(1, "sandbox stopped", "same command")
    return f"after {killed} kills it {trial.resumes()}"


FAULTS = {
    "engine-killed": engine_killed,
    "engine-hung": engine_hung,
    "run-killed": run_killed,
    "container-killed": container_killed,
    "every-container-killed": every_container_killed,
}
