"""Stored replies that today's script no longer leads to, and a database that fails under a run."""

import sqlite3
from contextlib import closing

import pytest

from makobench.board.rows import row_of
from makobench.engine.hosted.endpoint import Endpoint
from makobench.errors import Fault, MakoError
from makobench.runner.options import Observer, Options
from makobench.runner.regrade import UNFIT, regrade
from makobench.runner.run import run_model
from makobench.store import database, runs
from makobench.tasks.custom_items import Dialogue
from makobench.tasks.item import Item
from makobench.tasks.suite import load_suite
from tests.support.provider import provider  # noqa: F401

SUITE = """
[[conversation]]
id = "long"
turn = [{say = "One", contains = "Hello"}, {say = "Two", contains = "Hello"}, {say = "Three"}]

[[conversation]]
id = "short"
turn = [{say = "Only", contains = "Hello"}]
"""


@pytest.fixture
def options(provider, tmp_path):  # noqa: F811
    (tmp_path / "own.toml").write_text(SUITE)
    return Options("acme/big", str(tmp_path / "own.toml"), endpoint=Endpoint(url=provider.url))


def change_course(monkeypatch):
    """As when a mended tool answers a call differently."""

    def script(self, sandbox):
        self.turns = tuple(turn.replace("Two", "Second") for turn in self.turns)
        return Item.script(self, sandbox)

    monkeypatch.setattr(Dialogue, "script", script)


def test_a_score_that_new_graders_cannot_give_again_is_withdrawn(options, provider, monkeypatch):  # noqa: F811
    run_id = run_model(options, Observer())
    runs.record(run_id, grader_version="older")
    change_course(monkeypatch)
    assert [result.changed for result in regrade()] == [1]
    assert runs.scores_of(run_id) == {"long": None, "short": 1}
    assert row_of(run_id).status == "partial"
    assert f"1 item not measured: {UNFIT}" in row_of(run_id).notes

    provider.requests.clear()
    assert run_model(options, Observer()) == run_id
    asked = [body["messages"][-1]["content"] for body in provider.requests]
    assert [turn for turn in asked if turn in ("One", "Second", "Three", "Only")] == ["Second", "Three"]
    assert row_of(run_id).status == "ranked"
    assert [result.graded for result in regrade()] == [2]


def test_again_is_suggested_only_when_nothing_is_left_to_ask(options, monkeypatch):
    run_id, said = run_model(options, Observer()), []
    monkeypatch.setattr(Observer, "say", lambda self, message: said.append(message))
    runs.record(run_id, grader_version="older")
    change_course(monkeypatch)
    run_model(options, Observer())
    assert f"Resuming run {run_id}" in said
    assert "--again" not in "".join(said)
    run_model(options, Observer())
    assert "--again" in said[-1]


def test_a_score_from_todays_graders_stays(options, monkeypatch):
    run_id = run_model(options, Observer())
    change_course(monkeypatch)
    assert [(result.graded, result.changed) for result in regrade()] == [(1, 0)]
    assert runs.scores_of(run_id) == {"long": 1, "short": 1}


class Stop(Observer):
    def __init__(self, before=lambda: None):
        self.before = before

    def begin(self, run_id, items, done):
        self.before()
        raise Fault("The engine died.")


def test_a_run_stopped_before_any_reply_takes_todays_graders(options):
    with pytest.raises(Fault):
        run_model(options, Stop())
    runs.record(1, grader_version="older")
    run_model(options, Observer())
    assert runs.load_runs()[0].grader_version == load_suite(options.suite).graders


def test_a_failed_run_does_not_go_back_to_a_locked_database(options, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    runs.load_runs()
    with (
        closing(sqlite3.connect(database.database_path())) as other,
        pytest.raises(Fault, match="engine died"),
    ):
        run_model(options, Stop(lambda: other.execute("BEGIN IMMEDIATE")))


def test_a_database_that_cannot_be_used_is_refused_before_the_model_is_sought(options):
    database.database_path().write_text("not a database, but long enough to look like one" * 9)
    with pytest.raises(MakoError, match="Restore a backup"):
        run_model(Options("no-such-file.gguf", options.suite), Observer())
