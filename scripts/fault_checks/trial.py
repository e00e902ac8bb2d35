"""One fault's own state folder, Hub and runs, and what must hold of them afterwards."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import docker

from fault_checks.paper import USUAL, Paper, Question
from makobench.sandbox.containers import LABEL
from tests.support.hub import Hub

PROGRAM = Path(sys.executable).with_name("makobench")
REPO = "maker/Parrot-GGUF"
PATIENCE = 300  # seconds: the first run may have to build the sandbox image
DISK_MIB = 256  # a download leaves 200 MB spare


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def soon(condition: Callable[[], object], seconds: float, pause: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def query(path: Path, sql: str) -> list[Any]:
    """Nothing, while there is no database yet."""
    if path.exists():
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'turn'").fetchone():
                return db.execute(sql).fetchall()
    return []


def turns_in(path: Path) -> set[Any]:
    """With the row's number, by which a reply that was asked for again would differ."""
    return set(query(path, "SELECT rowid, item, speaker, number, reply FROM turn"))


class Command:
    """The installed program, in a process group of its own, as a terminal would start it."""

    def __init__(self, words: list[str], variables: dict[str, str], logs: Path) -> None:
        self._out, self._err = logs.with_suffix(".out"), logs.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [PROGRAM, *words], env=variables, stdout=out, stderr=err, start_new_session=True
            )

    @property
    def said(self) -> str:
        return self._err.read_text()

    def until(self, condition: Callable[[], object], pause: float = 0.01) -> None:
        soon(lambda: self.process.poll() is not None or condition(), PATIENCE, pause)
        expect(self.process.poll() is None, f"the run ended before the fault: {self.said[-400:]}")
        expect(condition(), "the moment for the fault never came")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """So that the run cannot slip past a fault that takes time to prepare."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def ends(self, code: int, *words: str, within: float = PATIENCE) -> str:
        """Its standard output, once it has ended with this code, these words and no traceback."""
        expect(soon(lambda: self.process.poll() is not None, within, 0.05), f"no end within {within} s")
        tail = self.said[-600:]
        expect(self.process.returncode == code, f"exit code {self.process.returncode}, not {code}: {tail}")
        expect("Traceback" not in self.said, f"a traceback: {tail}")
        expect(all(word in self.said for word in words), f"the message lacks one of {words}: {tail}")
        return self._out.read_text()


class Trial:
    def __init__(self, folder: Path, undo: ExitStack) -> None:
        self.folder, self.home, self._undo = folder, folder / "home", undo
        self.database, self.model = self.home / "makobench.db", folder / "repo" / "Parrot-Q8_0.gguf"
        self.home.mkdir()
        self.docker = undo.enter_context(closing(docker.from_env())).api
        self.hub = undo.enter_context(Hub())
        self.hub.add(REPO, self.model.parent)
        self.words = ["run", REPO, "--suite", str(folder / "faults.toml"), "--json"]
        self.variables = {name: value for name, value in os.environ.items() if name != "HF_TOKEN"} | {
            "MAKOBENCH_HOME": str(self.home),
            "MAKOBENCH_SANDBOX": "docker",
            "MAKOBENCH_THREADS": "1",
            "MAKOBENCH_CATALOGUE": "",
            "CUDA_VISIBLE_DEVICES": "",
            "HF_ENDPOINT": self.hub.url,
            "HF_HOME": str(folder / "hf"),
        }
        self._commands: list[Command] = []
        self.use(*USUAL)

    def use(self, *questions: Question) -> None:
        self.paper = Paper(questions)
        self.paper.write(self.folder / "faults.toml", self.model)

    def start(self, *words: str) -> Command:
        """The run, unless other words are given."""
        logs = self.folder / f"command-{len(self._commands)}"
        self._commands.append(Command(list(words) or self.words, self.variables, logs))
        return self._commands[-1]

    def asking(self) -> Command:
        """The run, once it has stored some replies and has more to ask."""
        run = self.start()
        run.until(lambda: "items to ask" in run.said)
        run.until(lambda: len(self.turns()) > len(self.paper.questions), pause=0.003)
        return run

    def turns(self) -> set[Any]:
        return turns_in(self.database)

    def processes(self, command: str = "") -> list[int]:
        """Only those that were started for this trial: they carry its state folder in their environment."""
        mark, found = f"MAKOBENCH_HOME={self.home}".encode(), []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                ours = mark in (entry / "environ").read_bytes().split(b"\0")
                if ours and command.encode() in (entry / "cmdline").read_bytes():
                    found.append(int(entry.name))
        return found

    def containers(self) -> list[str]:
        """Only this trial's, in any state."""
        found = self.docker.containers(all=True, quiet=True, filters={"label": f"{LABEL}={self.home}"})
        return [container["Id"] for container in found]

    def busy_container(self, besides: tuple[str, ...] = ()) -> str | None:
        """One in which a program is running."""
        for container in set(self.containers()) - set(besides):
            with suppress(docker.errors.NotFound, OSError):
                pid = self.docker.inspect_container(container)["State"]["Pid"]
                if Path(f"/proc/{pid}/task/{pid}/children").read_text():
                    return container
        return None

    def small_disk(self) -> None:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m", "faults", self.home], check=True)
        self._undo.callback(subprocess.run, ["umount", "--lazy", self.home], check=True)

    def fill_disk(self) -> Path:
        """The file to delete when there should be room again."""
        filler, disk = self.home / "filler", os.statvfs(self.home)
        if not self.home.is_mount() or disk.f_blocks * disk.f_frsize > DISK_MIB * 2**20:
            raise RuntimeError("only the trial's own small disk may be filled")
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize)
        return filler

    def nothing_is_left(self) -> None:
        expect(soon(lambda: not self.processes(), 20, 0.1), "a process was left behind")
        expect(soon(lambda: not self.containers(), 20, 0.1), "a container was left behind")

    def nothing_is_wrong(self, database: Path | None = None) -> int:
        """Whatever is stored is what the paper says. Gives the number of items that have a score."""
        database = database or self.database
        expect(query(database, "PRAGMA integrity_check") in ([], [("ok",)]), f"{database.name} is damaged")
        replies, questions = self.paper.replies(), {q.id: q for q in self.paper.questions}
        for _, item, _, number, reply in turns_in(database):
            expect(json.loads(reply)["raw"] == replies[item, number], f"{item} has a wrong reply: {reply}")
        scored = query(database, "SELECT item, score, reason FROM answer WHERE score IS NOT NULL")
        for item, score, reason in scored:
            right = score == questions[item].score and questions[item].reason in reason
            expect(right, f"{item} should score {questions[item].score}, and has {score}: {reason}")
        return len(scored)

    def is_whole(self, run: Command, kept: set[Any]) -> None:
        """The run ends as if nothing had happened, and still has the replies `kept`."""
        row = json.loads(run.ends(0))
        expect(self.nothing_is_wrong() == len(self.paper.questions), "an item has no score")
        expect(kept <= self.turns(), "a stored reply was lost, or asked for again")
        expect(len(self.turns()) == len(self.paper.replies()), "a reply is missing")
        expect((row["run"], row["status"]) == (1, "ranked"), f"run {row['run']} is {row['status']}")
        self.nothing_is_left()

    def resumes(self, kept: set[Any] | None = None) -> str:
        """The run was stopped cleanly and short of its end, and the same command finishes it."""
        self.nothing_is_left()
        expect(
            self.nothing_is_wrong() < len(self.paper.questions), "the fault came too late to stop anything"
        )
        expect(not query(self.database, "SELECT 1 FROM run WHERE finished_at"), "it counts as finished")
        stored = self.turns()
        self.is_whole(self.start(), stored | (kept or set()))
        return f"stopped with {len(stored)} of {len(self.paper.replies())} replies, and was finished"

    def clear_up(self) -> None:
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for command in self._commands:
            command.process.wait()
        for container in self.containers():
            with suppress(docker.errors.APIError):
                self.docker.remove_container(container, force=True)


@contextmanager
def trial() -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="makobench-faults-") as folder, ExitStack() as undo:
        made = Trial(Path(folder), undo)
        try:
            yield made
        finally:
            made.clear_up()
