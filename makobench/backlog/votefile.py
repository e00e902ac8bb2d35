"""Reading votes from CSV or JSON as spreadsheets, forms and people save them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from makobench.errors import BadInput
from makobench.files import MIB, read_text
from makobench.text import one_line

MOST_BYTES = 4 * MIB
MOST_MODELS = 2000
MOST_VOTES = 10**9  # on one line
HEADER_WITHIN = 50  # lines

_SUMS = ("total", "totals", "grand total", "sum")
_COLUMNS = {
    "model": {"model", "models", "modelid", "modelname", "repo", "repoid", "repository"},
    "votes": {"votes", "vote", "votecount", "numberofvotes", "totalvotes", "count"},
    "voter": {"voter", "voterid", "user", "username", "email", "emailaddress"},
}
_PADDING = " \t\n\u00a0\u202f\ufeff\u200b\"'"
_WHOLE = re.compile(r"\+?(\d{1,12})(?:[.,]0{1,2}|[.,]0{4,20})?")
_EXPONENT = re.compile(r"\d(?:\.\d{1,15})?[eE]\+?\d\d?")
_FENCE = re.compile(r"^(?:```|//).*", re.MULTILINE)  # or a comment
_GROUPED = re.compile(
    r"\+?([1-9]\d{0,2}(?P<mark>[ ,.'’_\u00a0\u202f])(?:\d{2,3}(?P=mark)){0,3}\d{3})(\.00?|,00?)?"
)


@dataclass(frozen=True)
class Line:
    where: str  # such as "line 7"
    model: str
    votes: int
    voter: str = ""


class _Unclear(Exception):
    """Something in the file cannot be read without guessing."""


def read_votes(path: Path) -> list[Line]:
    """The lines that name a model: not remarks or sums."""
    lines, names = [], set()
    for line in _lines(path):
        if (line.votes or "/" in line.model) and line.model.casefold().rstrip(":") not in _SUMS:
            lines.append(line)
            names.add(line.model)
        if len(names) > MOST_MODELS:
            raise BadInput(f"{path} names more than {MOST_MODELS:,} models.", "Split it into smaller files.")
    return lines


def _lines(path: Path) -> Iterator[Line]:
    text = _FENCE.sub("", read_text(path, MOST_BYTES).strip("\ufeff"))
    try:
        document = _parsed(text, path.suffix.lower() in (".json", ".jsonl"))
        yield from _from_csv(text) if document is None else _from_json(document)
    except (_Unclear, csv.Error) as error:
        raise BadInput(
            f"{path}: {error}.",
            "Nothing was imported. Give a `model` column, and whole numbers under `votes`.",
        ) from None


def _clean(cell: Any) -> str:
    return "" if cell is None else str(cell).strip(_PADDING)


def _columns(names: Iterable[Any], where: str) -> dict[str, int]:
    """The position of each column that we know. Its own name wins over a synonym."""
    plain = [re.sub("[^a-z]", "", str(name).lower()) for name in names]
    columns = {}
    for role, synonyms in _COLUMNS.items():
        wanted = {role} if role in plain else synonyms
        places = [place for place, name in enumerate(plain) if name in wanted]
        if len(places) > 1:
            raise _Unclear(f"{where}: columns {places[0] + 1} and {places[1] + 1} could both be `{role}`")
        if places:
            columns[role] = places[0]
    return columns if "model" in columns and len(columns) > 1 else {}


def _count(cell: str, where: str, decimal_marks: str) -> int:
    if whole := _WHOLE.fullmatch(cell):
        count = int(whole[1])
    elif _EXPONENT.fullmatch(cell) and float(cell).is_integer():
        count = int(float(cell))
    elif grouped := _GROUPED.fullmatch(cell):
        digits, mark, zeros = grouped.groups()
        count = int(digits.replace(mark, ""))
        if mark in decimal_marks and cell.count(mark) == 1 and not zeros:
            raise _Unclear(f"{where}: '{cell}' is ambiguous: write {count} if '{mark}' marks thousands")
    else:
        raise _Unclear(f"{where}: '{one_line(cell, 40)}' is not a whole number of votes")
    if count > MOST_VOTES:
        raise _Unclear(f"{where}: {count:,} votes are more than the limit of {MOST_VOTES:,}")
    return count


def _line(row: Sequence[Any], columns: dict[str, int], where: str, decimal_marks: str = ".,") -> Line:
    cells = {role: _clean(row[place]) if place < len(row) else "" for role, place in columns.items()}
    count = cells.get("votes", "1")
    if not count and ("/" not in cells["model"] or " " in cells["model"]):
        count = "0"  # a remark under the table
    return Line(where, cells["model"], _count(count, where, decimal_marks), cells.get("voter", ""))


def _rows(text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((f"line {reader.line_num}", row) for row in reader)


def _from_csv(text: str) -> Iterator[Line]:
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for where, header in islice(rows, HEADER_WITHIN):
            if columns := _columns(header, where):
                return _under(header, columns, rows, ".," if delimiter == ";" else ".")
    raise _Unclear(f"none of its first {HEADER_WITHIN} lines names the columns `model` and `votes`")


def _under(
    header: Sequence[Any], columns: dict[str, int], rows: Iterable[tuple[str, Any]], decimal_marks: str
) -> Iterator[Line]:
    for where, row in rows:
        if not isinstance(row, list):
            raise _Unclear(f"{where} is not a row")
        if row == header or not any(_clean(cell).strip("-:") for cell in row):
            continue
        if any("\n" in _clean(cell) for cell in row[columns["model"] :][:1]):
            raise _Unclear(f"{where}: a quotation mark is never closed")
        line = _line(row, columns, where, decimal_marks)
        if line.votes and any(map(_clean, row[len(header) :])):
            raise _Unclear(f"{where} has more cells than the header; is there a separator inside a value")
        yield line


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise _Unclear("a JSON object has the same key twice")
    return found


def _parsed(text: str, must: bool) -> Any:
    """The JSON document, or the list of its lines' documents. None if the text is not JSON."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            return [json.loads(line, object_pairs_hook=_unique) for line in text.split("\n") if line.strip()]
        if must or text.lstrip().startswith("{"):
            raise _Unclear(f"it is not valid JSON ({one_line(str(error), 100)})") from None
        return None  # a title in brackets


def _records(document: dict[str, Any]) -> list[Any]:
    """Of one record, of a wrapper around a list or a tally, or of a tally: {model: votes}."""
    nested = [value for value in document.values() if isinstance(value, list | dict)]
    if not nested and _columns(document, "the object"):
        return [document]
    if not nested:
        return [{"model": model, "votes": votes} for model, votes in document.items()]
    lists = [value for value in nested if isinstance(value, list)]
    if len(lists) == 1:
        return lists[0]
    if len(nested) > 1 or any(isinstance(value, list | dict) for value in nested[0].values()):  # type: ignore[union-attr]
        raise _Unclear("it is not clear which part of the JSON holds the votes")
    return _records(dict(nested[0]))


def _from_json(document: Any) -> Iterator[Line]:
    records = _records(document) if isinstance(document, dict) else document
    numbered = ((f"item {number}", record) for number, record in enumerate(records, 1))
    if records and isinstance(records[0], list) and (columns := _columns(records[0], "item 1")):
        yield from _under(records[0], columns, numbered, ".,")
        return
    for where, record in numbered:
        if isinstance(record, dict) and (columns := _columns(record, where)):
            yield _line(list(record.values()), columns, where)
        elif record:
            raise _Unclear(f"{where} does not have the keys `model` and `votes`")
