"""What graders ask of a sandbox. Inputs go in, plain typed data comes out, and the host compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

# ok: the program ran to its end. error: it raised, exited early or was killed by a signal of its own making.
Status = Literal["ok", "error", "timeout", "memory", "output"]


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5.0
    memory_mib: int = 512
    output_bytes: int = 4 * 1024 * 1024  # printed text and returned data, each


@dataclass(frozen=True)
class Program:
    """Run `source` as a module that is not `__main__`, then call `function` once for each of `calls`.

    Arguments and results are plain data, types kept: None, bool, int, float, str, bytes, list, tuple,
    set, frozenset and dict.
    """

    source: str
    function: str = ""
    calls: Sequence[Sequence[Any]] = ()
    driver: str = ""  # our own code, run in the module's namespace after `source`; it may define `function`
    files: Mapping[str, bytes] = field(default_factory=dict)  # placed in the scratch folder
    limits: Limits = Limits()


@dataclass(frozen=True)
class Raised:
    """Stands in the results for a call that raised, or that returned something other than plain data."""

    kind: str
    message: str = field(default="", compare=False)


@dataclass(frozen=True)
class Outcome:
    status: Status
    results: tuple[Any, ...] = ()  # one for each call when the status is ok
    output: str = ""  # what it printed
    detail: str = ""  # why the status is not ok
    cpu_seconds: float = 0.0
    left_a_process: bool = False  # one was still running at its end, and was killed


@dataclass(frozen=True)
class Environment:
    """The image that programs run in, and the host folders that they may read, by mount point."""

    image: str = "python"
    mounts: tuple[tuple[str, Path], ...] = ()


class Sandbox(Protocol):
    """Safe to share between threads. Nothing is started until it is needed."""

    def run(self, program: Program, environment: Environment = ...) -> Outcome:
        """Raises `Fault` when the sandbox itself fails."""

    def describe(self, environment: Environment = ...) -> dict[str, str]:
        """Get ready, and say what runs the code: `kind` (docker or bubblewrap), `image` and `python`."""

    def close(self) -> None: ...
