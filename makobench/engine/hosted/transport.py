"""One request over HTTP, bounded in size and in time without progress."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

import httpx

from makobench.engine.hosted.endpoint import Endpoint
from makobench.engine.hosted.failures import Failure, Stalled, TooLong, Unreachable, seconds_in
from makobench.engine.hosted.replies import Draft
from makobench.files import MIB

WIRE_LIMIT = 32 * MIB  # a stream spends some hundred bytes on each token
LINE_LIMIT = 500_000  # and two or three lines
DOCUMENT_LIMIT = 8 * MIB  # one JSON value: the longest text allowed, with every character escaped
ERROR_LIMIT = MIB // 4  # it may hold the model's whole reply
CONNECT_SECONDS = 10


class Transport:
    def __init__(self, endpoint: Endpoint, key: str) -> None:
        self.characters = 0  # received, over all requests
        self._key = key
        self._moved_at = 0.0  # when any request last made progress
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        # Redirects are not followed, so the key goes to this host alone.
        self._client = httpx.AsyncClient(
            headers=headers | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
            trust_env=not endpoint.is_private,
        )

    def scrub(self, text: str) -> str:
        """The host's text without our key. A placeholder such as EMPTY is no secret, and may be a word."""
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    async def post(self, url: str, body: bytes, patience: float) -> Draft:
        """The finished reply, or a `Failure`. Keep-alive lines are not progress."""
        draft = Draft()
        reading = asyncio.create_task(self._read(url, body, draft))
        size, moved_at = 0, time.monotonic()
        try:
            while not (await asyncio.wait([reading], timeout=min(patience / 4, 1)))[0]:
                if draft.size > size:
                    size, moved_at = draft.size, time.monotonic()
                # One that has not begun may be queued behind our others, on a server with few slots.
                if time.monotonic() - (moved_at if size else max(moved_at, self._moved_at)) > patience:
                    if not draft.finish:
                        raise Stalled
                    draft.check(ended=False)
                    return draft
            reading.result()
            return draft
        except Failure as failure:
            failure.said = self.scrub(failure.said)
            raise
        finally:
            reading.cancel()

    async def _read(self, url: str, body: bytes, draft: Draft) -> None:
        ended = False
        try:
            async with self._client.stream("POST", url, content=body) as answer:
                try:
                    if answer.is_success:
                        ended = await self._fill(draft, answer)
                    else:
                        draft.add_error(await _error(answer), answer.status_code)
                except Failure as failure:
                    failure.retry_after = seconds_in(answer.headers.get("retry-after", ""))
                    raise
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise Unreachable(str(error) or type(error).__name__) from None
        except httpx.HTTPError:
            pass  # the draft knows whether it is whole
        draft.check(ended=ended)

    async def _fill(self, draft: Draft, answer: httpx.Response) -> bool:
        """Whether the body came to a proper end. Hosts mislabel streams, so the first line tells."""
        lines = _lines(answer)
        async for line in lines:
            if line.startswith((b"data:", b"error:")):
                if (data := line.partition(b":")[2].strip()) == b"[DONE]":
                    return True
                if data:
                    chunk = _json(data)
                    self._add(draft, {"error": chunk} if line.startswith(b"error:") else chunk)
            elif line.strip() and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self._add(draft, _json(await _whole(line, lines)))
                return True
        return False

    def _add(self, draft: Draft, chunk: Any) -> None:
        before = draft.size
        draft.add(chunk)
        if draft.size > before:
            self.characters += draft.size - before
            self._moved_at = time.monotonic()

    async def close(self) -> None:
        await self._client.aclose()


async def _lines(answer: httpx.Response) -> AsyncIterator[bytes]:
    """Split as bytes: text may hold characters that Python would take for line ends."""
    pending, received, count = bytearray(), 0, 0
    async for chunk in answer.aiter_bytes():
        received, count = received + len(chunk), count + chunk.count(b"\n")
        if received > WIRE_LIMIT or count > LINE_LIMIT or len(pending) > DOCUMENT_LIMIT:
            raise TooLong
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                yield bytes(line)
    yield bytes(pending)


async def _whole(first: bytes, rest: AsyncIterator[bytes]) -> bytes:
    document = bytearray(first)
    async for line in rest:
        document += b"\n" + line
        if len(document) > DOCUMENT_LIMIT:
            raise TooLong
    return bytes(document)


def _json(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise Failure("the host sent something that is no chat completion", billed=True) from None


async def _error(answer: httpx.Response) -> Any:
    """An error's JSON or text. A web page, or a body without end, says nothing."""
    body = b""
    async for chunk in answer.aiter_bytes():
        if len(body := body + chunk) > ERROR_LIMIT:
            return ""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        text = body.decode(errors="replace").strip()
        return "" if text.startswith("<") else text
