"""What this machine has and lacks for a run."""

import os
import shutil
from collections.abc import Callable

from pydantic import BaseModel

from makobench.backlog.settings import Settings as Backlog
from makobench.catalog.settings import Settings as Models
from makobench.config import section
from makobench.engine.base import Check
from makobench.engine.hosted.endpoint import Settings as Hosted
from makobench.engine.offline import backend
from makobench.errors import MakoError
from makobench.fit.hardware import load_hardware
from makobench.fit.rig import open_rig, summary
from makobench.paths import state_dir
from makobench.runner.subject import choose_sampler
from makobench.sandbox.select import check_sandbox
from makobench.store.database import database_path, reader
from makobench.web.settings import Settings as Web

LEAST_FREE_GB = 2
_TABLES: dict[str, type[BaseModel]] = {"models": Models, "hosted": Hosted, "backlog": Backlog, "web": Web}


def _state() -> str:
    folder = state_dir()
    free = shutil.disk_usage(folder).free / 1e9
    if not os.access(folder, os.W_OK) or free < LEAST_FREE_GB:
        raise MakoError(f"{folder} is read-only or nearly full ({free:.1f} GB free).")
    return f"{folder}, with {free:,.0f} GB free"


def _database() -> str:
    with reader() as db:
        if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise MakoError(f"{database_path()} is damaged: {verdict}")
        return f"{database_path().name} holds {db.execute('SELECT count(*) FROM run').fetchone()[0]} run(s)"


def _settings() -> str:
    for name, shape in _TABLES.items():
        section(name, shape)
    _, source = choose_sampler({}, {})
    return "config.toml overrides the sampler" if source == "operator" else "valid, with no sampler override"


def _engine() -> str:
    try:
        built = backend()
    except MakoError as error:
        raise MakoError(error.cause) from None
    kernels = "" if built.cuda else f", with {'our' if built.kernels else 'its own slower'} kernels"
    return f"{built.version}, built for {'CUDA' if built.cuda else 'the CPU'}{kernels}"


def _cards() -> str:
    rig = open_rig(None, lambda _: None)
    return summary(rig) if rig else "no NVIDIA card, so models run on the CPU"


# Each with the remedy to give when its error names none.
_CHECKS: dict[str, tuple[Callable[[], str], str]] = {
    "home": (_state, "Free some space, or set MAKOBENCH_HOME to a folder that you can write to."),
    "database": (_database, "Restore a copy made by `makobench db backup`."),
    "settings": (_settings, "Correct config.toml."),
    "engine": (_engine, "Build it again with `scripts/setup --rebuild`."),
    "hardware_file": (lambda: f"plans are for {summary(load_hardware())}", "Run `makobench hardware`."),
    "cards": (_cards, "Check `nvidia-smi`."),
    "sandbox": (check_sandbox, "Install and start Docker."),
}


def examine() -> list[Check]:
    checks = []
    for name, (find, remedy) in _CHECKS.items():
        try:
            checks.append(Check(name, True, find(), remedy))
        except MakoError as error:
            checks.append(Check(name, False, error.cause, error.remedy or remedy))
        except OSError as error:
            checks.append(Check(name, False, str(error), remedy))
    return checks
