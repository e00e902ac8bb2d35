"""What the server shows. Only the public site and `order.listing` are read."""

import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from makobench.backlog import live, wording
from makobench.backlog.order import listing
from makobench.backlog.states import CLOSED
from makobench.board.rows import all_rows
from makobench.board.site import Site, environment
from makobench.store import backlog
from makobench.store.database import session

LINKS = {"Vote": "vote"}
SITE_SECONDS = 5  # for which a page of the board may be out of date
MOST_CLOSED = 30  # entries shown of each closed group
# What a visitor may be told, with the status that goes with it. Nothing that they typed is echoed.
MESSAGES = {
    "voted": (200, "Your vote is counted."),
    "repeated": (200, "You have voted for that model already."),
    "requested": (200, "The model is in the backlog, with your vote."),
    "settled": (200, "That model is tested already, or is not one that we test. Its note is below."),
    "no_model": (400, "Name a model."),
    "not_a_repo": (400, "Give a Hugging Face repo, such as HuggingFaceTB/SmolLM2-360M-Instruct."),
    "cross_site": (403, "Votes and requests must be sent from this page."),
    "unknown": (404, "That model is not in the backlog. Request it first."),
    "no_such_repo": (404, "Hugging Face has no such model. Check the spelling."),
    "too_slow": (408, "That took too long to arrive. Try again."),
    "closed": (409, "That model takes no more votes."),
    "too_long": (413, "That is too long to name a model."),
    "too_fast": (429, "That is too many for now. Try again later."),
    "full": (503, "The backlog takes no more requests for now."),
    "not_screened": (
        503,
        "We could not look at that model just now. Try again later, or try its maker's repo.",
    ),
    "unavailable": (503, "We cannot answer just now. Try again later."),
}

_HERE = Path(__file__).parent
T = TypeVar("T")


class _Recent(Generic[T]):
    """A value that is made again when it is too old, by one thread at a time."""

    def __init__(self, make: Callable[[], T], seconds: float) -> None:
        self._make, self._seconds, self._lock = make, seconds, threading.Lock()
        self._made: tuple[float, T] | None = None

    def __call__(self) -> T:
        with self._lock:
            if not self._made or time.monotonic() - self._made[0] > self._seconds:
                self._made = (time.monotonic(), self._make())
            return self._made[1]


def site_reader() -> Callable[[str], bytes | None]:
    """Gives a file of the site by its path. A path is only ever a key, and is never opened."""
    assets = {f"assets/{path.name}": path.read_bytes() for path in (_HERE / "assets").iterdir()}
    site = _Recent(lambda: lru_cache(64)(Site(all_rows(), LINKS).get), SITE_SECONDS)
    return lambda path: assets.get(path) or site()(path)


def current() -> dict[str, Any] | None:
    """The run under way, less the worker's messages, which may name paths."""
    progress = live.progress()
    return {key: value for key, value in asdict(progress).items() if key != "stage"} if progress else None


@cache
def _templates() -> Environment:
    board = environment()
    assert board.loader
    return board.overlay(loader=ChoiceLoader([FileSystemLoader(_HERE / "templates"), board.loader]))


def now_fragment() -> str:
    return _templates().get_template("now.html").render(current=current(), wording=wording)


def vote_page(voter: str, said: str) -> str:
    with session() as db:
        voted = backlog.voted_for(db, voter)
    groups: dict[str, list[dict[str, Any]]] = {}
    for entry in listing():
        if entry["state"] not in CLOSED or entry["place"] <= MOST_CLOSED:
            groups.setdefault(entry["group"], []).append(entry)
    values = {"groups": groups, "voted": voted, "closed": CLOSED, "message": MESSAGES.get(said)}
    template = _templates().get_template("vote.html")
    return template.render(root="", links=LINKS, current=current(), wording=wording, **values)
