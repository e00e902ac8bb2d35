import csv
import io
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from makobench.board.export import export_text, write_site
from makobench.board.privacy import public_items
from makobench.board.report import Report
from makobench.board.rows import all_rows
from makobench.board.schema import SHAPES, schema
from makobench.board.shapes import Export
from makobench.board.site import Site, pages
from makobench.store.runs import record
from makobench.tasks.item import Grade
from makobench.tasks.suite import load_suite
from tests.conftest import ROOT
from tests.support.runs import HOSTILE, answer, answers, store_hostile_run, store_run

PRIVATE_SEED = 271828182845904523536028747135266249775


def exported(kind):
    return export_text(kind, all_rows())


def everything():
    return "\n".join(content.decode() for content in Site(all_rows()).values())


@pytest.fixture
def runs():
    store_run("a/first", answers(1))
    store_run("a/first", tier="hosted", provider="Harbour", parameters=None)
    store_run("a/broken", answers()[::8], items=112, scope="quick", probe_passed=False)
    store_run("a/first", [answer(str(i), i % 2, extra={"refused": i < 2}) for i in range(8)], board="own")


def test_exports_have_exactly_the_published_shapes(runs):
    site = Site(all_rows())
    shape = TypeAdapter(Export)
    assert shape.validate_json(site["board.json"], strict=True) == json.loads(site["board.json"])
    for run in (1, 2, 3, 4):
        assert Report.model_validate_json(site[f"runs/{run}.json"], strict=True).items


@pytest.mark.parametrize("name", SHAPES)
def test_the_schemas_in_the_docs_are_current(name):
    path = f"docs/{name}.schema.json"
    assert json.loads((ROOT / path).read_text()) == schema(name), f"run: makobench schema {name} > {path}"


def test_the_docs_name_every_key_of_a_row():
    text = (ROOT / "docs" / "exports.md").read_text()
    assert [key for key in schema("board")["$defs"]["RunJson"]["properties"] if f"`{key}`" not in text] == []


def test_the_docs_give_the_weights_in_use():
    text = (ROOT / "docs" / "suites.md").read_text()
    for weights in load_suite().sections.values():
        for part, weight in weights.items():
            assert f"| [{part}](#{part}) | {weight:g} |" in text


def test_csv_holds_the_figures_of_the_json(runs):
    lines, rows = list(csv.DictReader(io.StringIO(exported("csv")))), json.loads(exported("json"))["rows"]
    assert [line["status"] for line in lines] == [row["status"] for row in rows]
    assert float(lines[0]["total_low"]) == rows[0]["intervals"]["total"]["low"]
    assert float(lines[0]["part_write"]) == rows[0]["parts"]["write"]["value"]
    assert (lines[2]["total"], lines[2]["rank"], lines[3]["measure_refused"]) == ("", "", "0.25")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1+1", "a;=1+1", "a\r\n=1+1", HOSTILE])
def test_csv_cells_are_never_formulas(name):
    store_hostile_run(name)
    text = exported("csv")
    assert len(text.splitlines()) == 2
    assert "\x1b" not in text
    for delimiter in ",;":
        cells = [cell for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line]
        assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]


def test_markdown_keeps_hostile_text_as_text():
    store_hostile_run()
    tokens = MarkdownIt("js-default", {"html": True}).parse(exported("md"))
    assert {child.type for token in tokens for child in token.children or ()} == {"text"}
    kinds = [token.type for token in tokens]
    assert (kinds.count("tr_open"), kinds.count("td_open")) == (2, kinds.count("th_open"))
    model = tokens[[i for i, kind in enumerate(kinds) if kind == "td_open"][1] + 1].children[0].content
    assert model == HOSTILE.replace("\x1b", "\\x1b").replace("\x07", "\\x07")


def test_nothing_of_the_operator_is_published(home):
    secrets = ["/srv/models", "me@mail.example", "sk-" + "a1" * 12, "hf_" + "b2" * 12, "hunter2", str(home)]
    text = f"{secrets[1]} {secrets[2]} {secrets[3]} https://me:hunter2@host.example/v1 {home}/cache"
    ours = f"failed in '/srv/models/m.gguf': {text}"
    store_run(
        made=[answer("a", 1.0, reply=text), answer("b", None, reason=ours)],
        board="own",
        notes=[ours],
        probe=[{"name": "load", "passed": False, "evidence": ours, "remedy": ""}],
        provenance={"files": ["/srv/models/m.gguf", "Q8_0/m.gguf"], "host": {"api_key": "hunter2"}},
    )
    published = everything()
    assert [secret for secret in secrets if secret in published] == []
    assert "Q8_0/m.gguf" in published
    assert "host.example/v1" in published


@pytest.mark.parametrize(
    ("fields", "shown"), [({}, True), ({"seed": PRIVATE_SEED}, False), ({"transcripts": False}, False)]
)
def test_items_are_published_only_for_the_public_seed_of_an_open_board(fields, shown):
    parts = {name: f"{name}-marker" for name in ("prompt", "reply", "reason", "extracted", "key")}
    made = [answer("a", 1.0, **parts, tools=[{"name": "tools-marker"}], extra={"refused": True})]
    seed = fields.get("seed", 0)
    store_run(made=made, board="own", provenance={"seed": seed}, notes=[f"seed {seed}"], **fields)
    published = everything()
    assert [marker in published for marker in [*parts.values(), "tools-marker"]] == [shown] * 6
    assert str(PRIVATE_SEED) not in published
    assert json.loads(Site(all_rows())["runs/1.json"])["items"][0]["extra"] == {"refused": True}


def test_scrubbing_long_hostile_replies_ends():
    """Any pattern that backtracked would take hours over these."""
    texts = ["a" * 200_000, "a@" * 100_000, "a@" + "1." * 100_000, "://a:" * 40_000, "/a" * 100_000]
    store_run(
        made=[answer(str(i), 0.0, reply=text) for i, text in enumerate(texts)], board="own", notes=texts
    )
    assert json.loads(Site(all_rows())["runs/1.json"])["items"][0]["turns"][0]["reply"]["raw"] == texts[0]


def test_writing_the_site_again_touches_only_what_changed(runs, tmp_path):
    folder = write_site(tmp_path / "site").parent
    before = {path: path.stat().st_ino for path in folder.rglob("*.*")}
    store_run("a/new", answers(-3))
    write_site(folder)
    changed = {path.relative_to(folder) for path, inode in before.items() if path.stat().st_ino != inode}
    assert Path("index.html") in changed
    assert Path("runs/1.html") not in changed
    assert not list(folder.rglob("*.tmp"))


def test_a_run_is_rendered_again_only_if_it_or_its_page_has_changed(tmp_path, monkeypatch):
    first, second = store_run("a/first"), store_run("a/second")
    folder, rendered = write_site(tmp_path / "site").parent, []
    monkeypatch.setattr(pages, "public_items", lambda run: rendered.append(run.id) or public_items(run))
    write_site(folder)
    assert rendered == []
    item = answers()[0]
    record(first, grades={item["item"]: (Grade(item["score"], "a new reason"), item["key"])})
    (folder / f"runs/{second}.html").write_text("edited")
    write_site(folder)
    assert sorted(rendered) == [first, second]
    assert "a new reason" in (folder / f"runs/{first}.html").read_text()
    store_run("a/best", answers(9))
    write_site(folder)
    assert all((folder / name).read_bytes() == content for name, content in Site(all_rows()).items())
