"""A Hugging Face Hub on loopback, for the real client. It serves folders, huge sparse files included.

    with Hub() as hub:
        hub.add("maker/Tiny", folder)
        hub.add("bartowski/Tiny-GGUF", other_folder, base_model="maker/Tiny")
        ...  # with HF_ENDPOINT=hub.url

Tests import the `hub` fixture, which also sets the variable.
"""

import hashlib
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

TOKEN = "hf_accepted"  # the one that opens gated repos
HASHED_BELOW = 2**28  # larger files are sparse, are never downloaded, and get a made-up hash


@dataclass
class Repo:
    id: str
    folder: Path
    task: str | None = "text-generation"
    licence: str | None = "apache-2.0"
    base_model: str | None = None
    relation: str = "quantized"  # in its tag, as the Hub infers it
    tags: tuple = ()
    card: dict = field(default_factory=dict)  # more front matter
    gated: bool = False
    trending: int = 0
    parameters: int | None = None
    hashes: dict = field(default_factory=dict)  # by file name, to list a wrong one

    def files(self):
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path for path in paths}

    @property
    def commit(self):
        state = [(name, path.stat().st_size, path.stat().st_mtime_ns) for name, path in self.files().items()]
        return hashlib.sha1(repr(state).encode()).hexdigest()

    @property
    def all_tags(self):
        tags = [*self.tags, *([f"license:{self.licence}"] if self.licence else [])]
        if self.base_model:
            tags += [f"base_model:{self.base_model}", f"base_model:{self.relation}:{self.base_model}"]
        return tags + ["gguf"] * any(".gguf" in name for name in self.files())

    def sha256(self, name):
        path = self.folder / name
        data = path.read_bytes() if path.stat().st_size < HASHED_BELOW else str(path).encode()
        return self.hashes.get(name) or hashlib.sha256(data).hexdigest()

    def stored(self, name, hash_key):
        size = (self.folder / name).stat().st_size
        if name.endswith((".json", ".md", ".jinja")):
            return {"size": size}
        return {"size": size, "lfs": {"size": size, hash_key: self.sha256(name), "pointerSize": 134}}

    def summary(self):
        facts = {"id": self.id, "pipeline_tag": self.task, "tags": self.all_tags}
        return facts | {"gated": self.gated and "manual", "trendingScore": self.trending}

    def info(self, sizes):
        siblings = [{"rfilename": n} | (self.stored(n, "sha256") if sizes else {}) for n in self.files()]
        card = {"license": self.licence, "base_model": self.base_model} | self.card
        info = self.summary() | {"sha": self.commit, "siblings": siblings, "cardData": card}
        if self.parameters:
            info["safetensors"] = {"parameters": {"BF16": self.parameters}, "total": self.parameters}
        with suppress(OSError, ValueError):
            info["config"] = json.loads((self.folder / "config.json").read_text())
        return info


@dataclass
class _Fault:
    pattern: str
    times: int
    status: int | None = None
    after: int | None = None
    headers: dict | None = None


class Hub:
    def __init__(self):
        self.repos = {}
        self.sent = 0  # bytes of all bodies
        self.requests = []  # (path with query, Range header)
        self.sizes_in_info = True  # some mirrors tell sizes only in the tree
        self.ranges = True
        self.redirects = False  # the real Hub sends large files on to another address
        self.faults = []
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"hub": self}))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def add(self, repo, folder, **facts):
        """Serve `folder`, as it is at each request. `facts` are the fields of `Repo`."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.repos[repo.lower()] = Repo(repo, Path(folder), **facts)
        return self.repos[repo.lower()]

    def fail(self, pattern, status, times=10**9, headers=None):
        """Answer with `status` where the regular expression is found in a request's path and query."""
        self.faults.append(_Fault(pattern, times, status=status, headers=headers))

    def cut(self, pattern, after, times=1):
        """Hang up after `after` bytes of a longer body."""
        self.faults.append(_Fault(pattern, times, after=after))

    def take_fault(self, path, applies):
        with self.lock:
            for fault in self.faults:
                if fault.times and applies(fault) and re.search(fault.pattern, path):
                    fault.times -= 1
                    return fault
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    hub: Hub

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.hub.requests.append((self.path, self.headers["Range"]))
        if fault := self.hub.take_fault(self.path, lambda fault: fault.status):
            return self.reply(
                {"error": "Injected fault"}, fault.status, fault.headers or {"Retry-After": "0"}
            )
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if url.path == "/api/models":
            return self.search(query)
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([\w-]+)(?:/([^/]+)/?(.*))?)?", url.path)
        if not found or not (repo := self.hub.repos.get(found[1].lower())):
            return self.refuse(401, "RepoNotFound")
        if found[3] not in (None, "main", repo.commit):
            return self.refuse(404, "RevisionNotFound")
        return self.about(repo, found[2], unquote(found[4] or ""), query)

    do_HEAD = do_GET

    def about(self, repo, page, name, query):
        if page in (None, "revision"):
            return self.reply(repo.info(self.hub.sizes_in_info and "blobs" in query))
        if page == "tree":
            rows = [
                {"type": "file", "path": n, "oid": "0" * 40} | repo.stored(n, "oid") for n in repo.files()
            ]
            return self.reply(rows)
        if repo.gated and name != "README.md" and self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.refuse(401, "GatedRepo")
        if page == "auth-check":
            return self.reply({})
        if self.hub.redirects and "stored" not in query:
            return self.reply({}, 302, {"Location": f"{self.path}?stored=1"})
        return self.file(repo, name) if name in repo.files() else self.refuse(404, "EntryNotFound")

    def search(self, query):
        repos = [
            repo
            for repo in self.hub.repos.values()
            if set(query.get("filter", ())) <= set(repo.all_tags)
            and query.get("pipeline_tag", [repo.task]) == [repo.task]
        ]
        if query.get("sort") == ["trendingScore"]:
            repos.sort(key=lambda repo: -repo.trending)
        self.reply([repo.summary() for repo in repos[: int(query.get("limit", [1000])[0])]])

    def file(self, repo, name):
        path = repo.folder / name
        start, end = 0, (size := path.stat().st_size)
        headers = {"X-Repo-Commit": repo.commit}
        if asked := self.hub.ranges and re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
            start, end = int(asked[1]), min(int(asked[2] or size) + 1, size)
            if start >= size:
                return self.refuse(416, "RangeNotSatisfiable")
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        else:
            headers["ETag"] = f'"{repo.sha256(name)}"'
        self.begin(206 if asked else 200, end - start, headers)
        if cut := self.hub.take_fault(self.path, lambda f: f.after is not None and f.after < end - start):
            end, self.close_connection = start + cut.after, True
        with path.open("rb") as file:
            file.seek(start)
            for at in range(start, end if self.command == "GET" else 0, 2**16):
                self.send(file.read(min(2**16, end - at)))
        return None

    def refuse(self, status, code):
        self.reply({"error": code}, status, {"X-Error-Code": code})

    def reply(self, document, status=200, headers=None):
        body = json.dumps(document).encode()
        self.begin(status, len(body), {"Content-Type": "application/json"} | (headers or {}))
        self.send(body)

    def begin(self, status, length, headers):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": length}).items():
            self.send_header(key, str(value))
        self.end_headers()

    def send(self, data):
        if self.command == "GET":
            with self.hub.lock:
                self.hub.sent += len(data)
            self.wfile.write(data)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as served:
        monkeypatch.setenv("HF_ENDPOINT", served.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield served
