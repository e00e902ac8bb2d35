import resource
import sqlite3
from contextlib import closing
from functools import partial

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from sqlmodel import SQLModel

from makobench.errors import MakoError
from makobench.paths import shipped
from makobench.store import backlog_tables, database, runs  # noqa: F401 (defines tables)
from tests.support.runs import answers, store_run


def direct(path=None):
    return closing(sqlite3.connect(path or database.database_path(), isolation_level=None))


def test_the_migrations_build_what_the_tables_declare():
    with database.session() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), SQLModel.metadata) == []
    with database.reader() as db:
        assert db.execute("PRAGMA journal_mode").fetchone()[0] == "wal"


def test_an_older_database_is_backed_up_and_then_migrated(home):
    engine = create_engine(f"sqlite:///{database.database_path()}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(shipped("db")))
        command.upgrade(config, "0001")
    engine.dispose()
    assert runs.load_runs() == []
    for path, is_old in ((home / "makobench.format-0001.db", True), (None, False)):
        with direct(path) as db:
            assert (db.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]) is is_old


def test_a_newer_database_is_refused_untouched(cli):
    with direct() as db:
        db.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')"
        )
    before = database.database_path().read_bytes()
    assert "newer MakoBench" in cli("board", code=1).stderr
    assert database.database_path().read_bytes() == before


def test_a_file_that_is_no_database_gets_a_remedy(cli):
    database.database_path().write_text("not a database, but long enough to look like one" * 9)
    assert "Restore a backup" in cli("board", code=1).stderr


def test_a_locked_database_gets_a_remedy(monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    runs.load_runs()
    with direct() as other, pytest.raises(MakoError, match="Close the program"):
        other.execute("BEGIN IMMEDIATE")
        runs.record(1, finished_at=None)


def test_a_backup_holds_what_was_committed_while_a_writer_is_at_work(cli):
    store_run("acme/small", answers(0.5))
    with direct() as writer:
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("UPDATE run SET model = 'uncommitted'")
        path = cli.json("db", "backup")["path"]
    with direct(path) as copy:
        assert copy.execute("SELECT model FROM run").fetchall() == [("acme/small",)]
    assert "already exists" in cli("db", "backup", path, code=1).stderr


def test_a_backup_is_not_stopped_by_the_draft_of_one_that_was_killed(tmp_path):
    store_run("acme/small", answers(0.5))
    (tmp_path / ".copy.db.tmp").write_text("half of a page" * 99)
    with direct(database.backup(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT model FROM run").fetchall() == [("acme/small",)]


def test_a_backup_that_cannot_be_written_does_not_blame_the_database(tmp_path, cli):
    store_run("acme/small", answers(0.5))
    size = 200_000
    with direct() as db:
        db.execute("UPDATE run SET notes = json_array(hex(zeroblob(?)))", [size])
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    done = cli("db", "backup", tmp_path / "out" / "copy.db", code=1, preexec_fn=limit)
    assert f"Cannot copy the database to {tmp_path}/out/copy.db" in done.stderr
    assert list((tmp_path / "out").iterdir()) == []
