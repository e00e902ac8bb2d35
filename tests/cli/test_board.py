"""`board`, `show`, `compare`, `export`, `report` and `import`, as a user runs them."""

import json
import os

import pytest

from makobench.board.rows import all_rows
from makobench.board.terminal import table_lines
from makobench.tasks.seeds import switch_seed
from tests.support.runs import answer, answers, store_hostile_run, store_run


@pytest.fixture
def runs():
    store_run("acme/Big", answers(2), parameters=70 * 10**9)
    store_run("acme/Small", answers(-1))
    store_run("acme/Small", answers()[::8], items=112, scope="quick")
    store_run("acme/Small", [answer("7", 1.0), answer("8", 0.0)], board="own")
    store_run("acme/Old", suite_version="0")


def numbers(document):
    return [row["run"] for row in document["rows"]]


def test_an_empty_board_says_what_to_do(cli):
    assert cli.json("board")["rows"] == []
    assert "makobench run" in cli("board").stdout


def test_board_shows_the_current_main_table_and_points_to_the_rest(cli, runs):
    rows = cli.json("board")["rows"]
    assert [(row["run"], row["status"], row["rank"]) for row in rows] == [
        (1, "ranked", 1),
        (2, "ranked", 2),
        (3, "partial", None),
    ]
    assert rows[0]["total"] == pytest.approx(rows[0]["code"] + rows[0]["chat"], abs=1e-3)
    text = cli("board").stdout
    for expected in (
        f"{rows[0]['total']:.2f}",
        "14 of 112 items scored; easiest tier only",
        "See also: own",
        "board --all",
    ):
        assert expected in text


def test_board_filters_keep_the_ranks(cli, runs):
    assert numbers(cli.json("board", "--all")) == [1, 2, 3, 4, 5]
    assert numbers(cli.json("board", "--suite", "own")) == [4]
    assert [row["rank"] for row in cli.json("board", "--size", "10B", "--status", "ranked")["rows"]] == [2]


def test_a_new_seed_sets_the_old_rows_apart(cli, runs):
    switch_seed(True)
    assert cli.json("board")["rows"] == []
    assert "stands apart: seed" in cli("board", "--all").stdout


def test_board_imports_nothing_heavy_once_summaries_are_cached(cli, runs):
    all_rows()
    log = cli("board", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "makobench.board.rows" in imported
    assert not imported & {"numpy", "sqlalchemy", "jinja2", "alembic"}


@pytest.mark.parametrize("width", [60, 80, 120, 200])
def test_the_table_fits_the_terminal(runs, width):
    lines = [line for line, _ in table_lines(all_rows()[:3], width)]
    assert max(map(len, lines)) <= width
    assert "partial" in "".join(lines)


def test_show_explains_a_run_and_an_item(cli, runs):
    text = cli("show", 1).stdout
    for expected in ("persona", "code 4", "turn ends", "file sha256", "write/f1/7"):
        assert expected in text
    shown = cli.json("show", all_rows()[0].run.uid)
    assert (shown["run"], len(shown["items"]), shown["items"][0]["id"]) == (1, 112, "write/f0/0")
    text = cli("show", 4, "8").stdout
    for expected in ("What is 2 + 2?", "It is 4.", '{"value": 4}', "extracted answer", "score: 0\n  wrong"):
        assert expected in text


def test_compare(cli, runs):
    assert cli.json("compare", 2, 1)["scores"]["total"]["verdict"] == "B is better"
    assert "cannot be told apart" in cli("compare", 2, 3).stdout
    assert "no paired test" in cli("compare", 1, 4).stdout


@pytest.mark.parametrize("command", ["board --all", "show 1", "show 1 a", "compare 1 1"])
def test_hostile_text_stays_text_in_the_terminal(cli, command):
    store_hostile_run()
    text = cli(*command.split()).stdout
    assert "[bold red]x[/]" in text
    assert not {"\x1b", "\x07"} & set(text)


def test_export_prints_or_writes(cli, runs, tmp_path):
    assert numbers(json.loads(cli("export", "--format", "json", "--status", "partial").stdout)) == [3]
    cli("export", "--out", tmp_path / "new" / "rows.csv")
    assert (tmp_path / "new" / "rows.csv").read_text() == cli("export", "--format", "csv").stdout
    assert cli.json("export", "--format", "md", "--out", tmp_path) == {"path": str(tmp_path / "board.md")}


def test_the_same_data_gives_the_same_site(cli, runs, home, tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    cli("export", "--format", "html", env=os.environ | {"PYTHONHASHSEED": "1"})
    cli("export", "--format", "html", "--out", tmp_path / "b", env=os.environ | {"PYTHONHASHSEED": "2"})
    assert (home / "site" / "index.html").is_file()
    assert files(home / "site") == files(tmp_path / "b")


def test_a_report_is_imported_once(cli, runs, tmp_path):
    cli("report", 2, "--out", path := tmp_path / "run.json")
    elsewhere = os.environ | {"MAKOBENCH_HOME": str(tmp_path / "elsewhere")}
    assert [run["new"] for run in cli.json("import", path, path, env=elsewhere)["runs"]] == [True, False]
    assert [row.run.id for row in all_rows() if row.run.imported] == []
    assert [row["model"] for row in cli.json("board", env=elsewhere)["rows"]] == ["acme/Small"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show 99999999999999999999999", "There is no run"),
        ("show 1 write/f0/O", "Did you mean write/f0/"),
        ("compare 1 x", "There is no run 'x'"),
        ("board --suite nope", "Choose from"),
        ("board --size 7b", "4b, 10b"),
        ("export --format pdf", "csv"),
        ("export --format html --out home/makobench.db", "needs a folder"),
        ("export --format html --out -", "cannot go to standard output"),
        ("export --format csv --out - --json", "needs --out FILE"),
        ("import nothing.json", "Cannot read"),
    ],
)
def test_bad_input_names_its_remedy(cli, tmp_path, command, message):
    store_run(made=answers(families=1, tiers=(1,)))
    assert message in cli(*command.split(), code=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_board_starts_without_the_slow_libraries(cli, runs, flags):
    all_rows()
    log = cli("board", *flags, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"pydantic", "numpy", "sqlalchemy", "jinja2"}
