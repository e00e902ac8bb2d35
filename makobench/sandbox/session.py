"""Talking to one supervisor (`sandbox/supervisor.py`), whatever isolates it."""

import json
import pickle
import secrets
import signal
import struct
import time
from dataclasses import asdict, replace
from typing import Any

from makobench.errors import Fault
from makobench.paths import shipped
from makobench.sandbox.base import Limits, Outcome, Program, Status
from makobench.sandbox.link import Link, Lost
from makobench.sandbox.values import decode
from makobench.text import one_line

# Reads the supervisor's modules and its settings from standard input, and starts it.
_BOOTSTRAP = """
import pickle, sys, types
sources, setup = pickle.load(sys.stdin.buffer)
for name, source in sources.items():
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
module.main(setup)
"""
COMMAND = ["/usr/local/bin/python3", "-c", _BOOTSTRAP]
START_SECONDS = 600
_PICKLE = 4
_HEADER_BYTES = 65_536
_OUT_OF_MEMORY = 12  # the exit code of a process that had no room left even to report it


def wall_seconds(limits: Limits) -> float:
    """Only a backstop: on a busy machine a correct program may get a small part of one core."""
    return 30 + 20 * limits.cpu_seconds


def over_limit(status: Status, limits: Limits) -> Outcome:
    details = {
        "timeout": f"it used more than {limits.cpu_seconds:g} s of CPU time",
        "memory": f"it needed more than {limits.memory_mib} MiB of memory",
        "output": f"it printed or returned more than {limits.output_bytes:,} bytes",
    }
    return Outcome(status, detail=details[status])


def _reported(ending: bytes, program: Program) -> Outcome:
    word, _, body = ending.partition(b" ")
    if word == b"memory":
        return over_limit("memory", program.limits)
    if word != b"ok":
        return Outcome("error", detail=one_line(body[:2000].decode(errors="replace"), 600))
    try:
        results = decode(body)
    except ValueError as error:
        return Outcome("error", detail=f"its results cannot be read: {one_line(str(error))}")
    if len(results) != (len(program.calls) if program.function else 0):
        return Outcome("error", detail="it did not give one result for each call")
    return Outcome("ok", tuple(results))


def _judge(header: dict[str, Any], report: bytes, token: bytes, program: Program) -> Outcome:
    if header["breach"]:
        status, detail = header["breach"]
        return Outcome(status, detail=detail) if detail else over_limit(status, program.limits)
    code = header["code"]
    if code == _OUT_OF_MEMORY:
        return over_limit("memory", program.limits)
    if code < 0:
        return Outcome("error", detail=f"it was ended by a signal ({signal.strsignal(-code)})")
    if code or not report.startswith(token * 2):
        return Outcome("error", detail="it exited before its end, or wrote where its results go")
    return _reported(report[2 * len(token) :], program)


class Session:
    """A warm sandbox, which runs one program at a time."""

    def __init__(self, link: Link, preload: tuple[str, ...], mounts: list[str]) -> None:
        self.link = link
        self.reusable = True
        self._unread = bytearray()
        names = ("confine", "child", "supervisor")
        sources = {name: (shipped("sandbox") / f"{name}.py").read_text() for name in names}
        setup = {"preload": preload, "mounts": mounts, "user": link.user, "processes": link.processes}
        greeting, _, _ = self._exchange((sources, setup), START_SECONDS, 0)
        self.python: str = greeting["python"]
        self.unreadable: list[str] = greeting["unreadable"]

    def run(self, program: Program) -> Outcome:
        limits, token = program.limits, secrets.token_hex(16).encode()
        job = asdict(limits) | {
            "wall_seconds": wall_seconds(limits),
            "token": token,
            "source": program.source,
            "driver": program.driver,
            "function": program.function,
            # One by one, so that no two calls share an argument that the first may change.
            "calls": [pickle.dumps(tuple(call), _PICKLE) for call in program.calls],
            "files": dict(program.files),
        }
        self.reusable = False
        header, output, report = self._exchange(job, wall_seconds(limits) + 60, limits.output_bytes)
        printed = output.decode(errors="replace")
        if not header["breach"] and not report and header["code"] == 1:
            raise Fault(f"The sandbox could not set up a program: {one_line(printed[-300:], 300)}")
        killed = header["code"] == -signal.SIGKILL and not header["breach"]
        starved = killed and self.link.out_of_memory()
        outcome = over_limit("memory", limits) if starved else _judge(header, report, token, program)
        self.reusable = header["clean"] and not starved
        return replace(outcome, output=printed, cpu_seconds=header["cpu"], left_a_process=header["left"])

    def _exchange(self, message: object, seconds: float, limit: int) -> tuple[dict[str, Any], bytes, bytes]:
        deadline = time.monotonic() + seconds
        try:
            self.link.send(pickle.dumps(message, _PICKLE), seconds)
            sizes = struct.unpack("!III", self._read(12, deadline))
            if sizes[0] > _HEADER_BYTES or max(sizes[1:]) > limit:
                raise Lost("its answer was too long")
            header, output, report = (self._read(size, deadline) for size in sizes)
            return json.loads(header), output, report
        except (OSError, ValueError) as error:
            raise Lost(self.link.complaints() or str(error)) from error

    def _read(self, size: int, deadline: float) -> bytes:
        while len(self._unread) < size:
            if not (chunk := self.link.receive(max(deadline - time.monotonic(), 0.001))):
                raise Lost(self.link.complaints() or "it was ended from outside")
            self._unread += chunk
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data
