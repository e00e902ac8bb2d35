"""The database is full, locked, copied, old or too new."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from unittest import mock

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from fault_checks.trial import Command, Trial, expect, query, turns_in
from makobench.paths import shipped
from makobench.store import database as store

FORMAT = "SELECT version_num FROM alembic_version"
OLDEST = "0001"


def disk_full(trial: Trial) -> str:
    trial.small_disk()
    run = trial.asking()
    with run.frozen():
        kept, filler = trial.turns(), trial.fill_disk()
    run.ends(1, "disk is full", "free space")
    filler.unlink()
    return trial.resumes(kept)


@contextmanager
def _locked(trial: Trial) -> Iterator[Command]:
    """The run, in the middle of which another program begins to write."""
    run = trial.asking()
    with closing(sqlite3.connect(trial.database, timeout=0, isolation_level=None)) as other:

        def taken() -> bool:
            try:
                return other.in_transaction or bool(other.execute("BEGIN IMMEDIATE"))
            except sqlite3.OperationalError:
                return False

        run.until(taken, pause=0.001)
        expect(len(trial.turns()) < len(trial.paper.replies()), "the lock came too late")
        yield run


def locked_briefly(trial: Trial) -> str:
    with _locked(trial) as run:
        kept = trial.turns()
        time.sleep(3)
    trial.is_whole(run, kept)
    return "the run waited, and went on"


def locked_for_good(trial: Trial) -> str:
    with _locked(trial) as run:
        kept = trial.turns()
        run.ends(1, "locked", "Close the program", within=1.5 * store.LOCK_WAIT_SECONDS)
    return trial.resumes(kept)


def _replace_database(trial: Trial, source: Path) -> None:
    for path in trial.home.glob("makobench.db*"):
        path.unlink()
    shutil.copyfile(source, trial.database)


def _copies_in_process(trial: Trial, run: Command) -> list[Path]:
    """The command takes longer to start than this run to end, so its function is called, again and again."""
    copies: list[Path] = []
    with mock.patch.dict(os.environ, MAKOBENCH_HOME=str(trial.home)):
        while len(trial.turns()) < len(trial.paper.replies()) and run.process.poll() is None:
            copies.append(store.backup(trial.folder / f"copy-{len(copies)}.db"))
            time.sleep(0.02)
    return copies


def backup(trial: Trial) -> str:
    first = trial.folder / "first.db"
    run = trial.asking()
    with run.frozen():
        kept = trial.turns()
        trial.start("db", "backup", str(first)).ends(0)
    copies = [first, *_copies_in_process(trial, run)]
    trial.is_whole(run, kept)
    held = [turns_in(copy) for copy in copies]
    expect(len(set(map(len, held))) > 1, "the run wrote nothing between the copies")
    for earlier, later in pairwise([kept, *held, trial.turns()]):
        expect(earlier <= later, "a copy lacks a reply that was stored before it")
    for copy in copies:
        trial.nothing_is_wrong(copy)
    _replace_database(trial, first)
    trial.resumes(kept)
    return f"{len(copies)} sound copies of a run under way; the first was restored, and its run finished"


def _stopped_run(trial: Trial) -> None:
    run = trial.asking()
    run.process.kill()
    run.process.wait()


def _in_oldest_format(source: Path, target: Path) -> None:
    engine = create_engine(f"sqlite:///{target}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(shipped("db")))
        command.upgrade(config, OLDEST)
    engine.dispose()
    with closing(sqlite3.connect(target, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("ATTACH ? AS new", [str(source)])
        for table in ("run", "answer", "turn"):
            columns = ", ".join(f'"{row[1]}"' for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table} ORDER BY rowid")


def migration(trial: Trial) -> str:
    _stopped_run(trial)
    kept, old, copy = trial.turns(), trial.folder / "old.db", trial.home / f"makobench.format-{OLDEST}.db"
    _in_oldest_format(trial.database, old)
    _replace_database(trial, old)
    copy.mkdir()  # in the copy's way
    trial.start("board").ends(1, copy.name)
    expect(query(trial.database, FORMAT) == [(OLDEST,)], "it was migrated although no copy could be made")
    copy.rmdir()
    trial.resumes(kept)
    expect(query(trial.database, FORMAT) != [(OLDEST,)], "it was not migrated")
    expect(query(copy, FORMAT) == [(OLDEST,)] and turns_in(copy) == kept, "the copy is not the old database")
    return "no migration without a copy; with one, the stopped run was finished"


def newer(trial: Trial) -> str:
    _stopped_run(trial)
    with closing(sqlite3.connect(trial.database, isolation_level=None)) as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    shutil.rmtree(trial.home / "models")
    before = {path: path.read_bytes() for path in trial.home.glob("makobench.*")}
    commands = [trial.words, ["board"], ["regrade"], ["queue", "list"], ["db", "backup"]]
    for words in commands:
        trial.start(*words).ends(1, "newer MakoBench", "Upgrade")
        after = {path: path.read_bytes() for path in trial.home.glob("makobench.*")}
        expect(after == before, f"`{words[0]}` changed the database, or made a file beside it")
    expect(not any(trial.home.glob("models/*/*.gguf*")), "the model was downloaded before the refusal")
    trial.nothing_is_left()
    return f"{len(commands)} commands refused it, and changed no byte"


FAULTS = {
    "disk-full-write": disk_full,
    "locked-briefly": locked_briefly,
    "locked-for-good": locked_for_good,
    "backup": backup,
    "migration": migration,
    "newer-database": newer,
}
