"""Process 1 of a sandbox: forks a process for each program, watches it, and clears up after it.

Jobs arrive pickled on standard input, since the host is trusted. Answers leave as three lengths and
three byte strings: a JSON header, what the program printed, and its report. The end of standard
input ends the sandbox, so that it cannot outlive the host's process.
"""

import contextlib
import gc
import importlib
import json
import os
import pickle
import platform
import resource
import select
import shutil
import signal
import socket
import struct
import sys
import time
from pathlib import Path
from typing import Any, BinaryIO

import child
import confine

TICK = 0.05
WRITABLE = [Path("/tmp"), Path("/dev/shm"), Path("/dev/mqueue")]
CLOCK_TICKS = os.sysconf("SC_CLK_TCK")


def reaped_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def processes() -> list[list[bytes]]:
    """For each process but this one, the fields of its `stat` that follow its name."""
    found = []
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit() and entry.name != "1":
            with contextlib.suppress(OSError):
                if fields := (entry / "stat").read_bytes().rpartition(b")")[2].split():
                    found.append(fields)
    return found


class Meter:
    """What all of a program's processes have used between them."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.started = self.looked = time.monotonic()
        self.cpu_before = reaped_cpu()
        self.cpu = self.idle = 0.0
        self.inherited = int(Path("/proc/self/statm").read_text().split()[1])

    def breach(self) -> tuple[str, str] | None:
        now = time.monotonic()
        if now - self.looked < TICK:
            return None
        alive = processes()
        cpu = sum(int(ticks) for fields in alive for ticks in fields[11:15]) / CLOCK_TICKS
        # Waiting for a core or a disk is the machine's doing; only sleeping is the program's.
        if cpu <= self.cpu and not any(fields[0] in b"RD" for fields in alive):
            self.idle += min(now - self.looked, 2 * TICK)
        self.cpu, self.looked = cpu, now
        pages = sum(max(0, int(fields[21]) - self.inherited) for fields in alive)
        if pages * resource.getpagesize() > self.job["memory_mib"] * child.MIB:
            return "memory", ""
        if cpu > self.job["cpu_seconds"]:
            return "timeout", ""
        if self.idle > max(self.job["cpu_seconds"], 1):
            return "timeout", f"it waited for {self.idle:.0f} s without computing"
        if now - self.started > self.job["wall_seconds"]:
            return "timeout", f"it had not ended after {self.job['wall_seconds']:.0f} s"
        return None


def read_some(pipe: int, into: bytearray) -> bool:
    chunk = os.read(pipe, 1 << 16)
    into += chunk
    return bool(chunk)


def watch(pid: int, streams: dict[int, bytearray], meter: Meter) -> tuple[str, str] | None:
    """Collect what the program writes until its first process ends, or return the limit that it broke."""
    pipes = list(streams)
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        # A process closes its pipes a moment before it can be waited for.
        for ready in select.select([0, *pipes], [], [], TICK if pipes else 0.001)[0]:
            if ready == 0:
                os._exit(0)  # the host sends nothing while a program runs, so it has gone
            if not read_some(ready, streams[ready]):
                pipes.remove(ready)
            if len(streams[ready]) > meter.job["output_bytes"]:
                return "output", ""
        if breach := meter.breach():
            return breach
    return None


def end_all(pid: int) -> int:
    """Kill and reap every other process. Returns the exit code of `pid`."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return code


def folders() -> list[Any]:
    """All that a program could have changed in the folders that it may write to."""
    return [(list(f.iterdir()), f.stat().st_mode, os.listxattr(f)) for f in WRITABLE if f.is_dir()]


def wipe(pristine: list[Any]) -> bool:
    """False if something resists removal, and then the host throws this sandbox away."""
    try:
        for entry in [entry for folder in WRITABLE if folder.is_dir() for entry in folder.iterdir()]:
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        return folders() == pristine
    except (OSError, RecursionError):
        return False


def supervise(job: dict[str, Any]) -> tuple[dict[str, Any], bytearray, bytearray]:
    output, output_end = os.pipe()
    # Unlike a pipe, a socket cannot be reopened through /proc to take back what was written.
    report, report_end = (end.detach() for end in socket.socketpair())
    meter = Meter(job)
    if (pid := os.fork()) == 0:
        child.run(job, output_end, report_end)
    os.close(output_end)
    os.close(report_end)
    streams = {output: bytearray(), report: bytearray()}
    breach = watch(pid, streams, meter)
    left = any(fields[0] not in b"ZX" for fields in processes())
    code = end_all(pid)
    for pipe, data in streams.items():
        while len(data) <= job["output_bytes"] and read_some(pipe, data):
            pass
        os.close(pipe)
        if len(data) > job["output_bytes"]:
            breach = breach or ("output", "")
            del data[job["output_bytes"] :]
    cpu = reaped_cpu() - meter.cpu_before
    if cpu > job["cpu_seconds"]:
        breach = breach or ("timeout", "")
    return {"breach": breach, "code": code, "cpu": cpu, "left": left}, streams[output], streams[report]


def send(channel: BinaryIO, header: dict[str, Any], *bodies: bytes | bytearray) -> None:
    parts = [json.dumps(header).encode(), *bodies]
    channel.write(b"".join([struct.pack("!III", *map(len, parts)), *parts]))
    channel.flush()


def main(setup: dict[str, Any]) -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    del sys.modules["child"], sys.modules["confine"], sys.modules["supervisor"]
    sys.path.remove("")
    for name in setup["preload"]:
        importlib.import_module(name)
    sys.stdout.flush()
    confine.confine(setup["user"], setup["processes"])
    wipe([])
    pristine = folders()
    gc.freeze()  # or a collection in a child would copy every page
    unreadable = [path for path in setup["mounts"] if not os.access(path, os.R_OK)]
    send(channel, {"python": platform.python_version(), "unreadable": unreadable}, b"", b"")
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        header, output, report = supervise(pickle.load(sys.stdin.buffer))
        send(channel, {**header, "clean": wipe(pristine)}, output, report)
        del output, report
    os._exit(0)
