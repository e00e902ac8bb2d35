"""A chat template, run at arm's length by `renderer`."""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from makobench.errors import Fault
from makobench.text import ending, one_line


class TemplateFault(Exception):
    """The template raised, or went past a limit."""


class Runaway(TemplateFault):
    """The template used up its time. Trying it in other ways would only multiply the wait."""


class _Renderer:
    """One child process, started when first needed and again after it has ended."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, question: bytes) -> dict[str, str]:
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.close()
                command = [sys.executable, "-P", str(Path(__file__).with_name("renderer.py"))]
                # In its own session, so that Ctrl-C reaches only us. It ends when its input does.
                self._child = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
                )
            child, line = self._child, b""
            assert child.stdin and child.stdout
            try:
                with suppress(BrokenPipeError):
                    child.stdin.write(question + b"\n")
                    child.stdin.flush()
                line = child.stdout.readline()
            finally:
                if not line.endswith(b"\n"):  # it died, or we were interrupted with an answer still due
                    self.close()
        if line.endswith(b"\n"):
            return dict(json.loads(line))
        if child.returncode == -signal.SIGPROF:
            raise Runaway("it does not finish")
        raise Fault(f"The template renderer ended with {ending(child.wait())}.", "Run the command again.")

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(BrokenPipeError), child:
                child.kill()


_RENDERER = _Renderer()
atexit.register(_RENDERER.close)
os.register_at_fork(after_in_child=_RENDERER.forget)


@dataclass(frozen=True)
class Template:
    source: str
    bos: str
    eos: str

    def render(self, variables: dict[str, Any]) -> str:
        variables = {"bos_token": self.bos, "eos_token": self.eos, **variables}
        answer = _RENDERER.ask(json.dumps([self.source, variables]).encode())
        if "error" in answer:
            raise TemplateFault(one_line(answer["error"]))
        return answer["text"].encode(errors="replace").decode()  # a tokenizer cannot take lone surrogates
