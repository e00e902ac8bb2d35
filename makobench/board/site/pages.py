"""The site's pages, each made when it is asked for."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from makobench import __version__
from makobench.board import formats, transcript, words
from makobench.board.privacy import public_facts, public_items, why_withheld
from makobench.board.report import report_of
from makobench.board.row import Row
from makobench.board.schema import SHAPES, schema
from makobench.board.shapes import RunJson
from makobench.board.site.plots import scatter
from makobench.board.units import SECTION_POINTS, TOTAL, column_names
from makobench.engine import messages
from makobench.tasks.suite import MAIN, load_suite
from makobench.text import printable

_HERE = Path(__file__).parent


def _model_path(row: RunJson) -> str:
    return f"models/{words.slug(row['model'].casefold())}.html"


def _points(column: str, design: Mapping[str, Any]) -> int:
    """What a column of the board is out of."""
    if words.is_share(column):
        return 1
    return SECTION_POINTS * (len(design["sections"]) if column == TOTAL else 1)


def _folded(rows: Sequence[RunJson]) -> list[list[RunJson]]:
    """Each row with its alternates after it."""
    groups: list[list[RunJson]] = []
    for row in rows:
        if groups and row["main_run"] == groups[-1][0]["run"]:
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


@cache
def _edition() -> str:
    """Changes with the code and the templates that make the pages."""
    sources = sorted(path for path in _HERE.parent.rglob("*") if path.suffix in (".py", ".html"))
    return _digest(__version__, *(path.read_bytes() for path in sources))


@cache
def environment() -> Environment:
    """Templates that escape everything. A page that extends `base.html` passes it `root` and `links`.

    `root` leads from the page to the site's top, such as "../". `links` are further entries of the menu.
    """
    env = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    env.globals.update(
        words=words,
        transcript=transcript,
        column_names=column_names,
        model_path=_model_path,
        points=_points,
        folded=_folded,
        scatter=scatter,
        version=__version__,
    )
    return env


class Site(Mapping[str, bytes]):
    """Every file of the site by its path, such as `index.html`. `links` adds menu entries: title to path."""

    def __init__(self, rows: Sequence[Row], links: Mapping[str, str] | None = None) -> None:
        self._links = links or {}
        self._export = export = formats.document(rows)
        runs = {row.run.id: row.run for row in rows}
        self._items = lru_cache(1)(lambda run_id: public_items(runs[run_id]))  # for its page, then its report
        self._makers: dict[str, Callable[[], str]] = {}
        # For the files that are costly to make: a digest of all that goes into each.
        self.stamps: dict[str, str] = {}
        for asset in sorted((_HERE / "assets").iterdir()):
            self._makers[f"assets/{asset.name}"] = partial(asset.read_text, "utf-8")
        for kind, spell in formats.TEXT_FORMATS.items():
            self._makers[f"board.{kind}"] = partial(spell, export)
        for name in SHAPES:
            self._makers[f"{name}.schema.json"] = partial(_schema_text, name)
        self._add_runs(rows)
        self._add_boards()

    def _add_runs(self, rows: Sequence[Row]) -> None:
        models: dict[str, list[RunJson]] = {}
        for row, public in zip(rows, self._export["rows"], strict=True):
            models.setdefault(_model_path(public), []).append(public)
            self._makers[f"runs/{row.run.id}.html"] = partial(self._run_page, row, public)
            self._makers[f"runs/{row.run.id}.json"] = partial(self._report, row)
            if stamp := row.summary.get("stamp"):
                self.stamps[f"runs/{row.run.id}.html"] = _digest(_edition(), stamp, row.table.title)
                self.stamps[f"runs/{row.run.id}.json"] = _digest(_edition(), stamp, public)
        tables = {table["id"]: table for table in self._export["tables"]}
        for path, runs in models.items():
            self._add(path, "model.html", rows=runs, tables=tables)

    def _add_boards(self) -> None:
        """The front page comes last, so that a reader never finds a link to a page not yet written."""
        boards = list(formats.tables_of(self._export))
        paths = {table["id"]: f"boards/{table['id']}.html" for table, _ in boards[1:]}
        tabs = [(table, paths.get(table["id"], "index.html")) for table, _ in boards]
        self._add("method.html", "method.html", suite=load_suite(MAIN), limits=messages)
        self._add("coverage.html", "coverage.html", boards=boards)
        for (table, rows), (_, path) in reversed(list(zip(boards, tabs, strict=True))):
            self._add(path, "board.html", table=table, rows=rows, tabs=tabs)
        if not boards:
            self._add("index.html", "empty.html")

    def _add(self, path: str, template: str, **values: Any) -> None:
        self._makers[path] = partial(self._render, template, "../" * path.count("/"), **values)

    def _render(self, template: str, root: str, **values: Any) -> str:
        return environment().get_template(template).render(root=root, links=self._links, **values)

    def _run_page(self, row: Row, public: RunJson) -> str:
        items, withheld = self._items(row.run.id), why_withheld(row.run)
        title = public_facts(row.run, row.table.title)
        return self._render("run.html", "../", row=public, title=title, items=items, withheld=withheld)

    def _report(self, row: Row) -> str:
        return formats.json_text(report_of(row, self._items(row.run.id)))

    def __getitem__(self, path: str) -> bytes:
        return self._makers[path]().encode()

    def __contains__(self, path: object) -> bool:
        return path in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def _schema_text(name: str) -> str:
    return formats.json_text(schema(name))
