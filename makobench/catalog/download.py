"""Downloads that resume after any stop, and get their final name only once their hash is right."""

import errno
import hashlib
import os
import time
from pathlib import Path, PurePosixPath

from makobench.catalog import hub
from makobench.catalog.cache import Report, amount
from makobench.catalog.model import Candidate, ModelFile
from makobench.catalog.reading import fingerprint
from makobench.errors import Fault
from makobench.files import write_atomic
from makobench.paths import state_dir

REPORT_EVERY = 10.0  # seconds


def local_name(file: ModelFile) -> str:
    return PurePosixPath(file.name).name


def remaining(candidate: Candidate, folder: Path) -> int:
    """The bytes that are still to be downloaded into `folder`."""
    return sum(
        max(file.size - _size(_partial(folder, file)), 0)
        for file in candidate.files
        if _size(folder / local_name(file)) != file.size
    )


def download(candidate: Candidate, file: ModelFile, folder: Path, report: Report) -> str:
    """Bring one file into `folder`, and give its SHA-256."""
    path, partial = folder / local_name(file), _partial(folder, file)
    if path.exists() and _size(path) == file.size:
        return file.sha256 or hash_file(path)
    resumed = _size(partial) > 0
    try:
        digest = _complete(candidate, file, partial, report)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Fault(
            f"The disk filled up while {file.name} was downloading: {error.strerror}.",
            "Free some space, perhaps with `makobench cache prune`, and run the command again to resume.",
        ) from error
    if _size(partial) < file.size:
        raise Fault(f"The Hub sent less of {file.name} than it lists.", "Run the command again to resume.")
    if _size(partial) == file.size and file.sha256 in (None, digest):
        partial.replace(path)
        return digest
    partial.unlink()
    if resumed:  # a power cut may have spoilt the earlier part
        return download(candidate, file, folder, report)
    raise Fault(
        f"The download of {file.name} is broken: its SHA-256 is not the one that the Hub lists.",
        "It has been deleted. Run the command again.",
    )


def _complete(candidate: Candidate, file: ModelFile, partial: Path, report: Report) -> str:
    with partial.open("a+b") as out:
        out.seek(0)
        digest = hashlib.file_digest(out, "sha256")
        start = out.seek(0, os.SEEK_END)
        began = told = time.monotonic()
        if file.size > 10**7 or start:
            report(
                f"{'Resuming' if start else 'Downloading'} {file.name} ({amount(max(file.size - start, 0))})"
            )
        for chunk in hub.stream(candidate.repo or "", candidate.commit, file.name, start, file.size):
            out.write(chunk)
            digest.update(chunk)
            if (now := time.monotonic()) - told > REPORT_EVERY:
                told, rate = now, int((out.tell() - start) / (now - began))
                report(f"Downloading {file.name}: {out.tell() / file.size:.0%} at {amount(rate)}/s")
        out.flush()
        os.fsync(out.fileno())
    return digest.hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_hash(candidate: Candidate, file: ModelFile, folder: Path, report: Report) -> str:
    """The hash of one of the operator's files, computed again only when its size or time changes."""
    note = state_dir("hashes") / fingerprint(candidate, [file])
    if not note.exists():
        report(f"Hashing {file.name} ({amount(file.size)})")
        write_atomic(note, hash_file(folder / file.name))
    return note.read_text()


def _partial(folder: Path, file: ModelFile) -> Path:
    return folder / f"{local_name(file)}.partial"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
