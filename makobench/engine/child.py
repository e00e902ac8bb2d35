"""Starting the engine's process and calling it. Its memory is freed for certain only when it ends."""

import os
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

from makobench.engine.failures import explain
from makobench.engine.loading import Share
from makobench.errors import BadInput, Fault, MakoError
from makobench.text import ending, one_line


def _hang_seconds() -> int:
    """How long the engine may show no progress. A slow load keeps reporting, so it never counts."""
    chosen = os.environ.get("MAKOBENCH_HANG_SECONDS", "600")
    if not chosen.isdecimal() or not int(chosen):
        raise BadInput(f"MAKOBENCH_HANG_SECONDS is '{chosen}'.", "Set it to a whole number of seconds.")
    return min(int(chosen), 10**6)  # as long as `poll` can wait


def _pipe(patience: int) -> tuple[Connection, socket.socket]:
    """Our end gives up on a message that a hung process leaves half read or half written."""
    ours, theirs = socket.socketpair()
    for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
        ours.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", patience, 0))
    return Connection(ours.detach()), theirs


class Child:
    def __init__(self, shares: Sequence[Share] = ()) -> None:
        self._patience = _hang_seconds()
        self._pipe, theirs = _pipe(self._patience)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (open until `close`)
        environment = os.environ | {
            # By UUID, so that CUDA numbers the cards in the plan's order.
            "CUDA_VISIBLE_DEVICES": ",".join(share.uuid for share in shares),
            "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
            "OPENBLAS_NUM_THREADS": "1",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # huge pages for the weights and the cache
            "GGML_NO_BACKTRACE": "1",
        }
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "makobench.engine.native.service", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=environment,
                process_group=0,  # Ctrl-C is for the parent, which stops in good order
            )

    def call(self, name: str, *arguments: object) -> Any:
        """Call a method of `native.service.Service`."""
        try:
            self._pipe.send((name, arguments))
            while self._pipe.poll(self._patience):
                kind, value = self._pipe.recv()
                if kind == "error":
                    raise value
                if kind == "result":
                    return value
        except BlockingIOError:
            pass
        except (EOFError, OSError):
            raise self._death() from None
        self._process.kill()
        raise Fault(
            f"The engine made no progress for {self._patience:g} seconds.", "Run it again to carry on."
        )

    def _death(self) -> MakoError:
        code = self._process.wait()
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - 8192))
        log = self._log.read().decode(errors="replace")
        last = one_line(log.strip().rpartition("\n")[2].rpartition("/")[2])
        cause = f"The engine's process ended with {ending(code)}" + (f": {last}" if last else ".")
        return explain(log, Fault(cause, "Run it again to carry on, or try `makobench doctor`."))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()
        self._log.close()
