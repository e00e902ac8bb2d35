"""Who is asking, how often, and from which site."""

import asyncio
import hmac
import ipaddress
import json
import secrets
import time
from collections import OrderedDict, deque
from contextlib import suppress
from urllib.parse import parse_qsl

from fastapi import Request
from filelock import FileLock

from makobench.backlog.visitors import Declined
from makobench.paths import state_dir

MOST_BYTES = 4096
MOST_SECONDS = 10  # for a post to arrive: a few hundred that never end would take every connection
MOST_VOTERS = 100_000  # whose recent posts are remembered


def voter_key() -> bytes:
    """Kept outside the database, so that a copy of that cannot be searched for addresses."""
    path = state_dir() / "voter.key"
    with FileLock(state_dir("locks") / "voter.lock"):
        path.touch(0o600)
        if not path.read_bytes():
            path.write_text(secrets.token_hex(32))
        return path.read_bytes()


def voter_of(address: str, key: bytes) -> str:
    """One subscriber has a whole IPv6 /64, so that is one voter."""
    with suppress(ValueError):
        six = ipaddress.IPv6Address(address)
        address = str(six.ipv4_mapped or int(six) >> 64)
    return "web:" + hmac.new(key, address.encode(errors="replace"), "sha256").hexdigest()[:32]


class Limiter:
    """At most `most` posts by one voter within `seconds`. For use on the event loop only."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._recent: OrderedDict[str, deque[float]] = OrderedDict()

    def spend(self, voter: str) -> None:
        times = self._recent[voter] = self._recent.pop(voter, deque())
        if len(self._recent) > MOST_VOTERS:
            self._recent.popitem(last=False)
        while times and times[0] <= time.monotonic() - self._seconds:
            times.popleft()
        if len(times) >= self._most:
            raise Declined("too_fast")
        times.append(time.monotonic())


def check_same_site(request: Request) -> None:
    """Browsers say where a post comes from. A client that says nothing is not another site's page."""
    if site := request.headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    elif origin := request.headers.get("origin"):  # all that they send over plain HTTP
        hosts = (request.headers.get("host"), request.headers.get("x-forwarded-host"))
        is_ours = origin.partition("://")[2] in filter(None, hosts)
    else:
        is_ours = True
    if not is_ours:
        raise Declined("cross_site")


def is_json(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("application/json")


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BYTES:
            raise Declined("too_long")
    return body


async def posted_model(request: Request) -> str:
    """The `model` field of a form or a JSON object."""
    try:
        body = await asyncio.wait_for(_body(request), MOST_SECONDS)
    except TimeoutError:
        raise Declined("too_slow") from None
    with suppress(ValueError, RecursionError):
        fields = json.loads(body) if is_json(request) else dict(parse_qsl(body.decode()))
        if isinstance(fields, dict) and isinstance(model := fields.get("model"), str):
            return model
    raise Declined("no_model")
