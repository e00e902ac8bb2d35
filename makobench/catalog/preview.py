"""A candidate's header before its weights are downloaded or made."""

import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from makobench.catalog.convert import llama
from makobench.catalog.header import BadHeader, Shard, gathered, merged, parse
from makobench.catalog.model import Candidate, Header, ModelFile
from makobench.catalog.names import PIECE, shard_name
from makobench.catalog.quantized import RECIPES, quantized
from makobench.catalog.reading import fingerprint, read_range
from makobench.files import MIB, write_atomic
from makobench.paths import state_dir

KEPT_BYTES = 1024 * MIB  # of headers on disk; the least recently used go first


def header_of(candidate: Candidate) -> Header:
    """The header that the candidate has, or will have once made."""
    return merged(_shards(candidate))


@contextmanager
def skeleton(candidate: Candidate) -> Iterator[Path]:
    """A sparse copy that has the header and the length, but no weights, for the engine's dry run."""
    shards = _shards(candidate)
    count = len(shards)
    names = [shard_name("model.gguf", n + 1, count) for n in range(count)] if count > 1 else ["model.gguf"]
    with tempfile.TemporaryDirectory(prefix="makobench-") as folder:
        for shard, name in zip(shards, names, strict=True):
            _write_sparse(shard, Path(folder, name))
        yield Path(folder, names[0])


def source_shards(candidate: Candidate) -> list[Shard]:
    """The headers of the published files, or of the 16-bit file that the candidate is made from."""
    if candidate.origin == "converted":
        key = fingerprint(candidate, candidate.files, llama.REVISION)
        return [_kept(key, lambda: _parsed(llama.header_bytes(candidate)))]
    files = candidate.files
    wholes = [files] if PIECE.search(files[0].name) else [(file,) for file in files]
    pool = ThreadPoolExecutor(8)
    try:
        shards = gathered(pool.map(partial(_shard, candidate), wholes), files[0].name)
    finally:
        pool.shutdown(cancel_futures=True)
    stated = shards[0].header.metadata.get("split.count", len(shards))
    if isinstance(stated, int) and stated > len(shards):
        raise BadHeader(
            f"{files[0].name} is one of {stated} shards, and the others are missing.",
            "Keep all shards in one folder, with their -00001-of-0000N names.",
        )
    return shards


def _shards(candidate: Candidate) -> list[Shard]:
    shards = source_shards(candidate)
    if candidate.origin == "published" or candidate.label not in RECIPES:
        return shards
    made = quantized(merged(shards), candidate.label)
    return [
        replace(
            shard, header=replace(shard.header, tensors=tuple(made[t.name] for t in shard.header.tensors))
        )
        for shard in shards
    ]


def _shard(candidate: Candidate, pieces: Sequence[ModelFile]) -> Shard:
    read = partial(parse, partial(read_range, candidate, pieces), pieces[0].name)
    return read() if candidate.folder else _kept(fingerprint(candidate, pieces, candidate.commit), read)


def _parsed(data: bytes) -> Shard:
    return parse(lambda offset, length: data[offset : offset + length], "The converted file")


def _kept(key: str, make: Callable[[], Shard]) -> Shard:
    path = state_dir("headers") / key
    with suppress(FileNotFoundError, BadHeader):
        shard = _parsed(path.read_bytes())
        path.touch()
        return shard
    shard = make()
    write_atomic(path, shard.data)
    with suppress(FileNotFoundError):  # another process is tidying too
        total = 0
        for other in sorted(path.parent.iterdir(), key=lambda file: -file.stat().st_mtime):
            total += other.stat().st_size
            if total > KEPT_BYTES:
                other.unlink()
    return shard


def _write_sparse(shard: Shard, path: Path) -> None:
    offset = 0
    with path.open("wb") as file:
        file.write(shard.data[: shard.table])
        for tensor in shard.header.tensors:
            name, rank = tensor.name.encode(), len(tensor.shape)
            row = struct.pack(
                f"<Q{len(name)}sI{rank}QIQ", len(name), name, rank, *tensor.shape, tensor.type, offset
            )
            file.write(row)
            offset += shard.padded(tensor.size)
        file.truncate(shard.padded(file.tell()) + offset)
