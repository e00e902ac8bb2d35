"""Counting the votes of a file, once however often it is imported."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from makobench.backlog.filing import file
from makobench.backlog.intake import named_voter, request_for
from makobench.backlog.names import alias, anchored, is_local
from makobench.backlog.screening import unscreened
from makobench.backlog.upkeep import rescreen
from makobench.backlog.votefile import Line, read_votes
from makobench.catalog.reference import hub_reference
from makobench.errors import BadInput
from makobench.store import backlog
from makobench.store.backlog_tables import Entry
from makobench.store.database import session
from makobench.text import one_line


@dataclass
class Imported:
    models: int = 0
    votes: int = 0  # counted now
    repeated: int = 0  # counted before
    skipped: list[str] = field(default_factory=list)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def import_votes(path: Path, source: str | None, report: Callable[[str], None]) -> Imported:
    """A file is known by its tally. Files of one `source` replace each other instead."""
    lines = read_votes(path)
    references, result = _references(dict.fromkeys(line.model for line in lines)), Imported()
    for line in lines:
        if line.model not in references:
            result.skipped.append(
                f"{line.where}: '{one_line(line.model, 80)}' is not a Hub repo or a model in the backlog"
            )
    if lines and not references:
        raise BadInput(f"{path}: {result.skipped[0]}, nor is any other.", "Name models as owner/name.")
    usable = [(references[line.model], line) for line in lines if line.model in references]
    # Skipped lines are part of the tally: the file must stay the same one once their models are added.
    prefix = f"file:{_digest(source or sorted(_tally((line.model, line) for line in lines).items()))}:"
    rescreen(_count(usable, prefix, result, replacing=bool(source)), report)
    return result


def _tally(named: Iterable[tuple[str, Line]]) -> Counter[str]:
    """The votes that no named voter cast, by model."""
    tally = Counter[str]()
    for name, line in named:
        tally[alias(name)] += 0 if line.voter else line.votes
    return tally


def _references(names: Iterable[str]) -> dict[str, str]:
    """Voters wrote the names, so the only path that we follow is one to a GGUF file."""
    found = {}
    with session() as db:
        for name in names:
            with suppress(BadInput):
                path = anchored(name)
                if backlog.find(db, alias(name)):
                    found[name] = name
                elif is_local(path) and (_is_gguf(path) or backlog.find(db, path)):
                    found[name] = path
                else:
                    found[name] = hub_reference(name).repo
    return found


def _is_gguf(path: str) -> bool:
    with suppress(OSError):
        return path.lower().endswith(".gguf") and Path(path).is_file()
    return False


def _count(usable: Sequence[tuple[str, Line]], prefix: str, result: Imported, replacing: bool) -> list[Entry]:
    """Store the votes in one transaction, and give the entries that are new."""
    tally, new, entries = _tally(usable), [], {}
    with session(write=True) as db:
        if replacing:
            backlog.forget_voters(db, prefix)
        for name, reference in {alias(reference): reference for reference, _ in usable}.items():
            if not (entry := backlog.find(db, name)):
                request = request_for(reference, "import")
                new.append(entry := file(db, request, unscreened(request.model)))
            if entry.state == "removed":
                result.skipped.append(f"{entry.model} was removed from the backlog")
            else:
                entries[name] = entry.id
        # Each spelling is a voter of its own, so that none is lost when two turn out to be one model.
        ballots = [(name, prefix + _digest(name), votes) for name, votes in tally.items()]
        ballots += [(alias(name), named_voter(line.voter), line.votes) for name, line in usable if line.voter]
        for name, voter, votes in ballots:
            if votes and name in entries:
                is_new = backlog.cast(db, entries[name], voter, votes)
                result.votes += votes * is_new
                result.repeated += votes * (not is_new)
    result.models = len(set(entries.values()))
    return new
