"""Opening the SQLite file: WAL mode, migrations, backups."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from makobench.errors import MakoError
from makobench.paths import shipped, state_dir

if TYPE_CHECKING:
    from sqlalchemy import Engine
    from sqlmodel import Session

LOCK_WAIT_SECONDS = 30.0


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def database_path() -> Path:
    return state_dir() / "makobench.db"


def _open(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(0o600)  # it may come to hold a private seed
    connection = sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA foreign_keys = ON")
    # In WAL mode this survives a killed process whole; a power cut can cost the last commits only.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


@cache
def _engine(path: Path) -> "Engine":
    from sqlalchemy import QueuePool, create_engine, event

    engine = create_engine("sqlite://", creator=lambda: _open(path), poolclass=QueuePool, max_overflow=-1)
    # The driver would leave schema changes outside the transaction, and fail a reader that turns writer.
    event.listen(
        engine, "begin", lambda c: c.exec_driver_sql(c.get_execution_options().get("begin", "BEGIN"))
    )
    return engine


def _revision(path: Path) -> str | None:
    with closing(_open(path)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return None
        return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])


def _migrate(path: Path) -> None:
    """Bring the file up to date. Alembic is slow to import, so file names tell whether it is needed."""
    known = sorted(f.name[:4] for f in shipped("db").glob("versions/*.py") if re.match(r"\d{4}_", f.name))
    if (found := _revision(path)) == known[-1]:
        return
    if found is not None and found not in known:
        raise MakoError(f"{path} was written by a newer MakoBench (format {found}).", "Upgrade MakoBench.")

    from alembic import command
    from alembic.config import Config
    from filelock import FileLock

    with FileLock(path.with_suffix(".migration.lock")):
        if (found := _revision(path)) == known[-1]:
            return
        if found is not None:
            _copy(path, path.with_name(f"{path.stem}.format-{found}.db"))
        with closing(_open(path)) as plain:
            plain.execute("PRAGMA journal_mode = WAL")
        with _engine(path).execution_options(begin="BEGIN IMMEDIATE").begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(shipped("db")).replace("%", "%%"))
            command.upgrade(config, "head")


@contextmanager
def _ready() -> Iterator[Path]:
    """The migrated file, with SQLite's failures put in the operator's terms."""
    path = database_path()
    try:
        _migrate(path)
        yield path
    except Exception as error:
        cause = getattr(error, "orig", error)
        if type(cause) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        if "locked" in str(cause):
            remedy = "Close the program that holds it, then run the same command again."
        elif type(cause) is sqlite3.OperationalError:
            remedy = "Check the disk's free space and permissions, then run the same command again."
        else:
            remedy = "Restore a backup, or move the file away to start afresh."
        raise MakoError(f"Cannot use the database {path}: {cause}.", remedy) from error


@contextmanager
def session(*, write: bool = False) -> Iterator["Session"]:
    """One transaction, committed on leaving. A writer takes the write lock at once."""
    from sqlmodel import Session

    with _ready() as path:
        engine = _engine(path).execution_options(begin="BEGIN IMMEDIATE" if write else "BEGIN")
        with Session(engine, expire_on_commit=False) as opened, opened.begin():
            yield opened


@contextmanager
def reader() -> Iterator[sqlite3.Connection]:
    """A plain connection on one snapshot, for commands that must answer before SQLModel could be imported."""
    with _ready() as path, closing(_open(path)) as connection:
        connection.row_factory = sqlite3.Row
        connection.execute("BEGIN")
        yield connection


def _copy(source: Path, target: Path) -> None:
    draft = target.with_name(f".{target.name}.tmp")
    try:
        draft.unlink(missing_ok=True)  # a copy that was killed may have left one
        with closing(_open(source)) as live, closing(_open(draft)) as copy:
            live.backup(copy)
        draft.replace(target)
    except (sqlite3.OperationalError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        remedy = "Check the free space and permissions there, then run the same command again."
        raise MakoError(f"Cannot copy the database to {target}: {cause}.", remedy) from error
    finally:
        draft.unlink(missing_ok=True)


def backup(target: Path | None = None) -> Path:
    """Copy the database as it stands. Safe during a run."""
    target = target or state_dir("backups") / f"makobench-{now().replace(':', '')}.db"
    if target.exists():
        raise MakoError(f"{target} already exists.", "Name a new file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with _ready() as path:
        _copy(path, target)
    return target
