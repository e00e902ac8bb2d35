"""The Hugging Face Hub, or whatever `HF_ENDPOINT` names. Files are read at a pinned commit."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import TypeVar

import httpx2
from huggingface_hub import HfApi, ModelInfo, RepoFile, constants, get_session, hf_hub_url
from huggingface_hub.errors import EgressLimitError, GatedRepoError, HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    parse_ratelimit_headers,
)

from makobench.catalog.model import Listing, ModelFile
from makobench.errors import BadInput, Fault, MakoError
from makobench.text import one_line

WAITS = (0.5, 1.0, 3.0)  # seconds before each further try
LONGEST_WAIT = 301.0  # the Hub counts requests in windows of five minutes
TIMEOUT = 30.0
WINDOW = 2**31  # the Hub serves files over 50 GB only in ranges

T = TypeVar("T")

log = logging.getLogger(__name__)


class Unreachable(Fault):
    """The Hub is down, busy or out of reach. Trying later may work."""


class Refused(MakoError):
    """The Hub answered, and the answer is no."""


class Gated(Refused):
    """The repo's terms have not been accepted."""


class NoSuchRepo(BadInput):
    """The Hub does not show us a repo of that name."""


def listing(repo: str, revision: str | None = None) -> Listing:
    try:
        info = _ask(repo, lambda: _api().model_info(repo, revision=revision, files_metadata=True))
    except Gated:
        raise
    except Refused as error:
        raise NoSuchRepo(
            f"The Hub has no model {repo}{f' at {revision}' if revision else ''} that we may read.",
            "Check the spelling. For a private repo, set HF_TOKEN.",
        ) from error
    commit = info.sha or revision or "main"
    card = info.card_data.to_dict() if info.card_data else {}  # type: ignore[no-untyped-call]
    tags = [*(info.tags or ()), info.library_name]
    return Listing(
        files=tuple(file for file in _files(info, commit) if _stays_inside(file.name)),
        repo=info.id,
        commit=commit,
        task=str(info.pipeline_tag or ""),
        tags=frozenset(tag for tag in tags if isinstance(tag, str)),
        card=card,
        config=info.config or {},
        gated=bool(info.gated),
        parameters=info.safetensors.total if info.safetensors else None,
    )


def quantizations(repo: str) -> list[str]:
    """The repos that the model tree lists as quantizations of `repo`. A mirror may refuse."""
    tag = f"base_model:quantized:{repo}"
    return [info.id for info in _list("the model tree", _api().list_models(filter=tag, limit=3000))]


def trending(limit: int) -> list[str]:
    """Repos of models that may chat, the most talked of first. They are still to be screened."""
    found = []
    for task in ("text-generation", "image-text-to-text"):
        found += _list(
            "trending models", _api().list_models(pipeline_tag=task, sort="trending_score", limit=limit)
        )
    found.sort(key=lambda info: -(info.trending_score or 0))
    return list(dict.fromkeys(info.id for info in found))[:limit]


def stream(repo: str, commit: str | None, name: str, start: int, end: int) -> Iterator[bytes]:
    """Bytes `start` to `end` of a file, or fewer if it is shorter. Carries on where a connection breaks."""
    url = hf_hub_url(repo, name, revision=commit, endpoint=_api().endpoint)
    failures = 0
    while start < end:
        before = start
        try:
            for chunk in _window(url, start, min(end, start + WINDOW)):
                start += len(chunk)
                failures = 0
                yield chunk
            if start == before:
                return
        except (httpx2.HTTPError, OfflineModeIsEnabled) as error:
            _wait_or_raise(error, f"{repo}/{name}", failures)
            failures += 1


def _window(url: str, start: int, end: int) -> Iterator[bytes]:
    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    timeout = max(TIMEOUT, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with get_session().stream(
        "GET", url, headers=headers, timeout=timeout, follow_redirects=True
    ) as response:
        if response.status_code == 416:  # past its end
            return
        hf_raise_for_status(response)
        ranged = response.status_code == 206  # a plain server sends the whole file
        at = start if ranged else 0
        for chunk in response.iter_bytes():
            if wanted := chunk[max(start - at, 0) : max(end - at, 0)]:
                yield wanted
            at += len(chunk)
            if at > end or (at == end and not ranged):  # reading a range to its end keeps the connection
                return


def _with_timeout(request: httpx2.Request) -> None:
    """The client's listings ask for no time limit, whatever their session has."""
    if request.extensions.get("timeout", {}).get("read") is None:
        request.extensions["timeout"] = httpx2.Timeout(TIMEOUT).as_dict()


def _api() -> HfApi:
    if _with_timeout not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_with_timeout)
    return HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)


def _list(what: str, pages: Iterable[T]) -> list[T]:
    """The client tries each page of a listing again by itself, so we do not."""
    return _ask(what, lambda: list(pages), failures=len(WAITS))


def _ask(what: str, call: Callable[[], T], failures: int = 0) -> T:
    while True:
        try:
            return call()
        except (httpx2.HTTPError, OfflineModeIsEnabled) as error:
            _wait_or_raise(error, what, failures)
            failures += 1
        except (ValueError, KeyError, TypeError, AttributeError, httpx2.InvalidURL) as error:
            raise Unreachable(
                f"The Hub's answer about {what} makes no sense ({one_line(repr(error), 80)}).",
                "Check HF_ENDPOINT and any proxy.",
            ) from error


def _wait_or_raise(error: Exception, what: str, failures: int) -> None:
    problem, asked = one_line(str(error) or type(error).__name__, 100), None
    if isinstance(error, GatedRepoError):
        raise Gated(
            f"{what} is gated.", "Accept the terms on its Hub page, then set HF_TOKEN or run `hf auth login`."
        ) from error
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        problem, asked = f"HTTP {status}", _asked_wait(error.response)
        _check_account(error)
        if status not in (408, 429) and (status < 500 or status == 501):
            raise Refused(
                f"The Hub refused {what} ({problem}).", "Check HF_TOKEN and HF_ENDPOINT."
            ) from error
    if failures >= len(WAITS) or isinstance(error, OfflineModeIsEnabled):
        raise Unreachable(
            f"Cannot get {what} from the Hub ({problem}).", "Check the connection, and try again later."
        ) from error
    wait = WAITS[failures] if asked is None else min(asked, LONGEST_WAIT)
    if wait > max(WAITS):
        log.warning("The Hub asks us to wait %d seconds (%s).", wait, problem)
    time.sleep(wait)


def _asked_wait(response: httpx2.Response) -> float | None:
    """The Hub says when its window ends, on every response. Mirrors use Retry-After."""
    limit = parse_ratelimit_headers(response.headers)
    if response.status_code == 429 and limit and not limit.remaining:
        return limit.reset_in_seconds + 1
    asked = response.headers.get("Retry-After", "")
    return float(asked) if asked.isdecimal() else None


def _check_account(error: HfHubHTTPError) -> None:
    """These refusals say nothing of the repo, so they must not get it rejected."""
    if isinstance(error, EgressLimitError):
        remedy = "Wait until it is renewed, or set HF_TOKEN for an account with more."
        raise Unreachable("The Hub's allowance for downloads is used up.", remedy) from error
    if "Invalid credentials" in error.response.headers.get("X-Error-Message", ""):
        remedy = "Renew or unset HF_TOKEN, or run `hf auth login`."
        raise Unreachable("The Hub does not accept our token.", remedy) from error


def _files(info: ModelInfo, commit: str) -> list[ModelFile]:
    """Mirrors differ in where they tell a file's size, so ask in the cheapest place first."""
    siblings = info.siblings or []
    if siblings and all(file.size is not None for file in siblings):
        return [ModelFile(f.rfilename, f.size or 0, f.lfs.sha256 if f.lfs else None) for f in siblings]
    try:
        tree = _list(info.id, _api().list_repo_tree(info.id, revision=commit, recursive=True))
    except Refused:
        return [_described(info.id, commit, file.rfilename) for file in siblings]
    return [
        ModelFile(f.path, f.size, f.lfs.sha256 if f.lfs else None) for f in tree if isinstance(f, RepoFile)
    ]


def _described(repo: str, commit: str, name: str) -> ModelFile:
    url = hf_hub_url(repo, name, revision=commit, endpoint=_api().endpoint)
    found = _ask(f"{repo}/{name}", lambda: _api().get_hf_file_metadata(url=url))
    return ModelFile(name, found.size or 0, found.etag if len(found.etag or "") == 64 else None)


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return 0 < len(name) <= 1024 and name.isprintable() and not path.is_absolute() and ".." not in path.parts
