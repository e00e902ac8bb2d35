"""The inputs of `bench_limits.py`. Each case writes its input to a folder and gives the job that takes it."""

import asyncio
import gc
import json
import multiprocessing
import queue
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from makobench.backlog.importing import import_votes
from makobench.board.export import write_site
from makobench.board.report import import_report, report_of
from makobench.board.rows import row_of
from makobench.catalog.resolve import resolve
from makobench.engine.hosted.endpoint import Endpoint
from makobench.engine.hosted.transport import Transport
from makobench.files import MIB
from makobench.fit.inspection import inspect_file
from makobench.tasks.answers import read_answers
from makobench.web.pages import vote_page
from makobench.web.server import serve
from tests.support.backlog import filed
from tests.support.provider import Provider, Raw, delta, events
from tests.support.runs import answer, store_run
from tests.support.synthetic import TINY, write_gguf

Job = Callable[[], object]
REPLY = "The ferry sails at dawn. " * 80


def warm_up() -> None:
    """Do the lazy imports, so that no case pays for them."""
    row_of(store_run())
    write_site()
    vote_page("", "")
    threading.stack_size(MIB)
    gc.freeze()


def saved(path: Path, data: str | bytes, length: int = 0) -> Path:
    """Padded to `length` with a hole."""
    with path.open("wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
        file.truncate(max(length, file.tell()))
    return path


def text(value: bytes) -> bytes:
    return struct.pack("<Q", len(value)) + value


def array(kind: int, count: int) -> bytes:
    return text(b"k") + struct.pack("<IIQ", 9, kind, count)


def gguf(tensors: int, keys: int) -> bytes:
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys)


def header(make: Callable[[], bytes], folder: Path) -> Job:
    return partial(inspect_file, saved(folder / "m.gguf", make(), 2**36), None)


def many_shards(folder: Path) -> Job:
    data = gguf(60_000, 0) + (text(b"t") + struct.pack("<IQIQ", 1, 32, 0, 0)) * 60_000
    for number in range(1, 101):
        path = folder / f"m-Q8_0-{number:05}-of-00100.gguf"
        path.hardlink_to(folder / "m-Q8_0-00001-of-00100.gguf") if number > 1 else saved(path, data)
    return partial(inspect_file, path, None)


def many_files(count: int, folder: Path) -> Job:
    for number in range(count):
        (folder / f"maker_model{number}-Q8_0.gguf").touch()
    return partial(resolve, str(folder))


def model(folder: Path, layers: int) -> Job:
    spec = replace(TINY, layers=layers, vocabulary=3000 * layers)
    return partial(inspect_file, write_gguf(folder / "m-Q8_0.gguf", spec), None)


def stored(items: int) -> int:
    return store_run(made=[answer(str(n), float(n % 2), reply=REPLY) for n in range(items)], board="own")


def report(folder: Path, items: int = 1, edit: Callable[[dict], object] = id) -> Job:
    document = report_of(row_of(stored(items)))
    document["run"]["uid"] = "from-elsewhere"
    edit(document)
    return partial(import_report, saved(folder / "run.json", json.dumps(document)))


def with_item(**fields: Callable[[], object]) -> Callable[[Path], Job]:
    return partial(report, edit=lambda doc: doc["items"][0].update({k: make() for k, make in fields.items()}))


def site(folder: Path, items: int) -> Job:
    row_of(stored(items))
    return partial(write_site, folder / "site")


def file_for(read: Callable[[Path], object], make: Callable[[], str], length: int, folder: Path) -> Job:
    return partial(read, saved(folder / "input", make(), length))


def count_votes(path: Path) -> None:
    import_votes(path, None, print)


def ballots(folder: Path, count: int) -> Job:
    for number in range(10):
        filed(f"acme/m{number}")
    lines = "".join(f"acme/m{n % 10},voter {n}\n" for n in range(count))
    return partial(count_votes, saved(folder / "votes.csv", f"model,voter\n{lines}"))


def backlog_page(_: Path, entries: int) -> Job:
    for number in range(entries):
        filed(f"acme/m{number}")
    return partial(vote_page, "", "")


def hear(path: Path) -> None:
    """Take a reply from a host in a process of its own, which sends the file."""

    def host() -> None:
        with Provider() as provider:
            provider.script.append(Raw(path.read_text()))
            theirs.send(provider.url)
            ours.close()
            with suppress(EOFError):
                theirs.recv()

    async def post(url: str) -> None:
        transport = Transport(Endpoint(url=url), "")
        (await transport.post(f"{url}/chat/completions", b"{}", 60)).reply((), str)

    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=host).start()
    asyncio.run(post(ours.recv()))


def reply(make: Callable[[], str]) -> Callable[[Path], Job]:
    return partial(file_for, hear, make, 0)


def piece(index: int, arguments: str) -> dict:
    return delta(tool_calls=[{"index": index, "function": {"name": "f", "arguments": arguments}}])


def stream(chunk: Callable[[int], dict], folder: Path, count: int) -> Job:
    return reply(lambda: events(*map(chunk, range(count))))(folder)


def visit(opening: bytes, filler: bytes) -> None:
    """Send a real server the start of a request, then `filler` until it answers. Raises its answer."""
    said: queue.Queue[str] = queue.Queue()
    threading.Thread(target=serve, args=("127.0.0.1", 0, said.put), daemon=True).start()
    address = urlsplit(next(word for word in said.get(timeout=60).split() if word.startswith("http")))

    def send() -> None:
        with suppress(OSError):
            connection.sendall(opening)
            while filler:
                connection.sendall(filler)

    with socket.create_connection((address.hostname, address.port), 60) as connection:
        threading.Thread(target=send, daemon=True).start()
        raise ConnectionError(connection.recv(12).decode())


def request(opening: str, filler: bytes) -> Callable[[Path], Job]:
    return lambda _: partial(visit, opening.replace("\n", "\r\n").encode(), filler)


POST = "POST /vote HTTP/1.1\nHost: a\nContent-Type: application/json\nContent-Length: 1000000000000\n\n"
LAYERS = text(b".block_count") + struct.pack("<II", 4, 513)
TOO_LONG = "past the output limit"

# By name: how to prepare it, and words of the refusal.
REFUSALS: dict[str, tuple[Callable[[Path], Job], str]] = {
    "header: 2^60 tensors": (partial(header, lambda: gguf(2**60, 0)), "tensors"),
    "header: 4,097 keys": (partial(header, lambda: gguf(0, 4097)), "keys"),
    "header: 513 layers": (partial(header, lambda: gguf(0, 1) + LAYERS), "512 layers"),
    "header: an array of 2^40 values": (partial(header, lambda: gguf(0, 1) + array(4, 2**40)), "one array"),
    "header: 80 MB of empty strings": (
        partial(header, lambda: gguf(0, 5) + (array(8, 2_000_000) + bytes(16_000_000)) * 5),
        "64 MiB",
    ),
    "header: 4 million strings in short arrays": (
        partial(header, lambda: gguf(0, 4096) + (array(8, 1024) + bytes(8192)) * 4096),
        "short arrays",
    ),
    "header: 100 shards of 60,000 tensors": (many_shards, "The shards of"),
    "folder: 20,001 files": (partial(many_files, 20_001), "20,000 files"),
    "folder: 5,000 models": (partial(many_files, 5000), "different models"),
    "report: 64 GiB": (partial(file_for, import_report, str, 2**36), "128 MiB"),
    "report: 40 million values": (partial(file_for, import_report, lambda: "[]," * 40 * MIB, 0), "values"),
    "report: nested a million deep": (partial(file_for, import_report, lambda: "[" * MIB, 0), "valid JSON"),
    "report: 50,001 items": (
        partial(report, edit=lambda doc: doc.update(items=[doc["items"][0] | {"turns": []}] * 50_001)),
        "at most 50000",
    ),
    "report: 4 million bad tools": (with_item(tools=lambda: [0] * 4_000_000), "tools.1"),
    "report: a million bad measures": (with_item(extra=lambda: dict.fromkeys(range(10**6))), "entries"),
    "report: a reply with a million calls": (
        with_item(turns=lambda: [{"reply": {"calls": [0] * 10**6}}]),
        "2,000 calls",
    ),
    "votes: 64 GiB": (partial(file_for, count_votes, str, 2**36), "4 MiB"),
    "votes: 300,000 models": (
        partial(file_for, count_votes, lambda: "model,votes\n" + ",1\n".join(map(hex, range(300_000))), 0),
        "2,000 models",
    ),
    "answers: 64 GiB": (partial(file_for, read_answers, str, 2**36), "128 MiB"),
    "answers: a reply of 100 million characters": (
        partial(file_for, read_answers, lambda: json.dumps({"id": "a", "reply": "x" * 10**8}), 0),
        "over the limit",
    ),
    "reply: 2 million characters": (reply(lambda: events(*[delta(content="x" * 50)] * 40_000)), TOO_LONG),
    "reply: 40 MiB of keep-alive lines": (reply(lambda: f":{' ' * 1022}\n" * 40_960), TOO_LONG),
    "reply: 30 million blank lines": (reply(lambda: "\n" * 30_000_000), TOO_LONG),
    "reply: one JSON value of 30 MB": (reply(lambda: "[" + "[]," * 10_000_000 + "0]"), TOO_LONG),
    "reply: 2,001 tool calls": (reply(lambda: events(*(piece(n, "{}") for n in range(2001)))), TOO_LONG),
    "request: a body without end": (request(POST, b"x" * 65_536), "HTTP/1.1 413"),
    "request: a body that never comes": (request(POST, b""), "HTTP/1.1 408"),
    "request: headers without end": (request("GET / HTTP/1.1\n", b"a: b\r\n" * 1000), "HTTP/1.1 400"),
}

# By name: how to prepare it at a size, and the usual size.
GROWTH: dict[str, tuple[Callable[[Path, int], Job], int]] = {
    "header: {} layers, 3,000 tokens a layer": (model, 50),
    "report: {} items": (report, 400),
    "votes: {} voters": (ballots, 500),
    "reply: {} pieces of text": (partial(stream, lambda _: delta(content="word ")), 10_000),
    "reply: {} pieces of tool calls": (partial(stream, lambda n: piece(n // 100, "word ")), 10_000),
    "request: the vote page with {} entries": (backlog_page, 50),
    "site: a run of {} items": (site, 400),
}
