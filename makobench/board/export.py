"""Writing the board out."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from makobench.board import formats
from makobench.board.row import Row
from makobench.board.rows import all_rows
from makobench.board.words import slug
from makobench.errors import BadInput
from makobench.files import write_atomic
from makobench.paths import home, state_dir


def export_text(kind: str, rows: Sequence[Row]) -> str:
    return formats.TEXT_FORMATS[kind](formats.document(rows))


def write_text(path: Path, text: str, name: str) -> Path:
    """Write to `path`, or to `name` within it if it is a folder."""
    target = path / name if path.is_dir() else path
    if target.exists() and not target.is_file():  # such as /dev/stdout, which must not be replaced
        target.write_text(text, "utf-8")
    else:
        write_atomic(target.resolve(), text)
    return target


def write_site(folder: Path | None = None, rows: Sequence[Row] | None = None) -> Path:
    """Write the site, which holds the JSON, CSV and Markdown too, and give the path of its front page.

    By default that is every row, in `site` under the state folder.
    """
    from makobench.board.site import Site  # Jinja and pydantic are slow to import

    folder = folder or home() / "site"
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and the site needs a folder.", "Name a folder with --out.")
    site = Site(all_rows() if rows is None else rows)
    record = state_dir("exports") / f"{slug(folder.name, str(folder.resolve()))}.json"
    written = _read_record(record)
    for name in site:
        path = folder / name
        if name in site.stamps and written.get(name) == [site.stamps[name], _state(path)]:
            continue
        content = site[name]
        if not path.is_file() or path.read_bytes() != content:  # so that a later upload skips it
            write_atomic(path, content)
        if name in site.stamps:
            written[name] = [site.stamps[name], _state(path)]
    write_atomic(record, json.dumps(written))
    return folder / "index.html"


def _read_record(path: Path) -> dict[str, Any]:
    """What earlier exports to a folder wrote: each file's stamp, and its state just afterwards."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _state(path: Path) -> list[int] | None:
    """Shows that a file has been edited or removed."""
    with suppress(OSError):
        return [(found := path.stat()).st_size, found.st_mtime_ns]
    return None
