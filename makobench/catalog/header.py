"""Reading GGUF headers in bounded time and memory, from any source of bytes."""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import GGML_QUANT_SIZES

from makobench.catalog.model import Header, Tensor
from makobench.catalog.names import shard_paths
from makobench.errors import BadInput, EngineTooOld
from makobench.files import MIB

MAX_HEADER = 64 * MIB
MAX_KEYS = 4096
MAX_TENSORS = 65536
MAX_ITEMS = 2_000_000  # in one array
MAX_KEPT = 1024  # longer arrays are stepped over
MAX_VALUES = 65536  # in all the arrays that are kept
MAX_LAYERS = 512  # the engine aborts on more

Read = Callable[[int, int], bytes]  # (offset, length); it returns less only at the end of the file

# Elements and bytes a block. The engine knows two types more than the gguf package: Q2_0 and F8_E4M3.
BLOCKS = {int(kind): block for kind, block in GGML_QUANT_SIZES.items()} | {42: (64, 18), 43: (1, 1)}
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_VOCABULARY = tuple(f"tokenizer.ggml.{name}" for name in ("tokens", "merges", "scores", "token_type"))


class BadHeader(BadInput):
    """The file is not a whole GGUF file."""


@dataclass(frozen=True)
class Shard:
    """The header of one file, with its bytes."""

    header: Header
    data: bytes
    table: int  # where in `data` the keys end and the tensor table begins

    @property
    def alignment(self) -> int:
        return int(self.header.metadata.get("general.alignment", 32))

    def padded(self, size: int) -> int:
        return size + -size % self.alignment

    @property
    def least_size(self) -> int:
        """A file shorter than this has been cut off."""
        return len(self.data) + sum(tensor.size for tensor in self.header.tensors)


def tensor_size(shape: Sequence[int], kind: int) -> int:
    elements, size = BLOCKS[kind]
    return math.prod(shape) // elements * size


def read_header(path: Path) -> Header:
    """The header of a local file. Any one shard stands for all of them."""
    return merged(gathered(map(read_shard, shard_paths(path)), path.name))


def read_shard(path: Path) -> Shard:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise BadInput(f"{path} {problem}.", "Give the path of a .gguf file, with all its shards beside it.")
    with path.open("rb") as file:

        def read(offset: int, length: int) -> bytes:
            file.seek(offset)
            return file.read(length)

        return parse(read, path.name)


def gathered(shards: Iterable[Shard], name: str) -> list[Shard]:
    """The limits hold for all of a model's shards together."""
    found, size, tensors = [], 0, 0
    for shard in shards:
        size, tensors = size + len(shard.data), tensors + len(shard.header.tensors)
        if size > MAX_HEADER or tensors > MAX_TENSORS:
            limit = f"{MAX_HEADER // MIB} MiB of headers or {MAX_TENSORS:,} tensors"
            raise BadHeader(f"The shards of {name} hold more than {limit}.", "Use another publisher's files.")
        found.append(shard)
    return found


def merged(shards: Sequence[Shard]) -> Header:
    first = shards[0].header
    tensors = tuple(tensor for shard in shards for tensor in shard.header.tensors)
    return Header(first.metadata, tensors, first.vocabulary)


def parse(read: Read, name: str) -> Shard:
    return _Parser(read, name).shard()


class _Parser:
    def __init__(self, read: Read, name: str) -> None:
        self.read, self.name = read, name
        self.data = bytearray()
        self.at = self.kept = 0

    def broken(self, problem: str) -> BadHeader:
        return BadHeader(f"{self.name} {problem}.", "The file or its download is broken: get it again.")

    def reach(self, end: int) -> None:
        """Have the first `end` bytes at hand, reading ahead by more as the header proves longer."""
        if end > MAX_HEADER:
            raise self.broken(f"has a header that claims more than {MAX_HEADER // MIB} MiB")
        held = len(self.data)
        if end > held:
            self.data += self.read(held, max(end - held, min(2 * held, 2 * MIB), MIB // 8))
            if end > len(self.data):
                raise self.broken("is truncated: it ends inside its header")

    def skip(self, length: int) -> int:
        start, self.at = self.at, self.at + length
        self.reach(self.at)
        return start

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        start = self.skip(count * struct.calcsize(f"<{code}"))
        return struct.unpack_from(f"<{count}{code}", self.data, start)

    def count(self, what: str, limit: int, code: str = "Q") -> int:
        found: int = self.numbers(code)[0]
        if found > limit:
            raise self.broken(f"has a header that claims {found:,} {what}; the limit is {limit:,}")
        return found

    def text(self, limit: int = 16 * MIB) -> str:
        start = self.skip(self.count("bytes in one string", limit))
        return self.data[start : self.at].decode(errors="replace")

    def skip_texts(self, count: int) -> None:
        # Half a million turns for a large vocabulary, hence no calls that can be spared.
        data, at, length_at = self.data, self.at, struct.Struct("<Q").unpack_from
        last = len(data) - 8
        for _ in range(count):
            if at > last:
                self.reach(at + 8)
                last = len(data) - 8
            at += 8 + length_at(data, at)[0]
        self.skip(at - self.at)

    def code(self, kind: int) -> str:
        if kind not in _SCALARS:
            raise self.broken(f"has a header with a value of unknown type {kind}")
        return _SCALARS[kind]

    def array(self, key: str) -> tuple[int, list[Any] | None]:
        """An array's length, and its items where we keep them."""
        (kind,), count = self.numbers("I"), self.count("items in one array", MAX_ITEMS)
        if count <= MAX_KEPT and key not in _VOCABULARY:
            self.kept += count
            if self.kept > MAX_VALUES:
                raise self.broken(f"has a header with more than {MAX_VALUES:,} values in its short arrays")
            if kind == _STRING:
                return count, [self.text() for _ in range(count)]
            return count, list(self.numbers(self.code(kind), count))
        if kind == _STRING:
            self.skip_texts(count)
        else:
            self.skip(count * struct.calcsize(f"<{self.code(kind)}"))
        return count, None

    def keys(self, count: int) -> tuple[dict[str, Any], int]:
        metadata: dict[str, Any] = {}
        vocabulary = 0
        for _ in range(count):
            key, (kind,) = self.text(4096), self.numbers("I")
            if not key:
                raise self.broken("has a header with a nameless key")
            if kind != _ARRAY:
                metadata[key] = self.text() if kind == _STRING else self.numbers(self.code(kind))[0]
                continue
            length, items = self.array(key)
            if items is not None:
                metadata[key] = items
            elif key == "tokenizer.ggml.tokens":
                vocabulary = length
        return metadata, vocabulary

    def tensor(self) -> Tensor:
        name = self.text(256)
        shape = self.numbers("Q", self.count("dimensions in a tensor", 4, "I"))
        (kind,) = self.numbers("I")
        self.skip(8)  # its offset
        if not name or math.prod(shape) >= 2**44 or kind > 255:
            raise self.broken("has a header with an impossible tensor")
        if kind not in BLOCKS:
            raise EngineTooOld(f"The engine does not know its tensor type {kind}.", "Upgrade MakoBench.")
        return Tensor(name, shape, kind, tensor_size(shape, kind))

    def shard(self) -> Shard:
        self.data += self.read(0, MIB // 8)
        if self.data.startswith(b"version https://git-lfs"):
            raise BadHeader(f"{self.name} is a Git LFS pointer, not a GGUF file.", "Run `git lfs pull`.")
        if not self.data.startswith(b"GGUF"):
            raise self.broken("is not a GGUF file: it does not start with GGUF")
        if (version := self.numbers("I", 2)[1]) not in (2, 3):
            raise self.broken(f"has GGUF version {version}, and the engine reads little-endian 2 and 3")
        tensor_count = self.count("tensors", MAX_TENSORS)
        metadata, vocabulary = self.keys(self.count("keys", MAX_KEYS))
        table = self.at
        tensors = tuple(self.tensor() for _ in range(tensor_count))
        header = Header(metadata, tensors, vocabulary or _vocabulary(metadata, tensors))
        self.check("general.alignment", metadata.get("general.alignment", 32), [2**n for n in range(20)])
        if isinstance(layers := header.get("block_count", 0), int) and layers > MAX_LAYERS:
            cause = f"{self.name} has a block_count of {layers:,}, and the engine takes {MAX_LAYERS} layers."
            raise BadHeader(cause, "Get the file again, or test the model through a host.")
        self.check("block_count", layers, range(MAX_LAYERS + 1))
        return Shard(header, bytes(self.data[: self.at]), table)

    def check(self, key: str, value: Any, allowed: Sequence[int]) -> None:
        if not isinstance(value, int) or value not in allowed:
            raise self.broken(f"has a header with an impossible {key}: {value!r:.40}")


def _vocabulary(metadata: dict[str, Any], tensors: Sequence[Tensor]) -> int:
    stated = metadata.get(f"{metadata.get('general.architecture')}.vocab_size")
    if isinstance(stated, int):
        return stated
    return next((t.shape[-1] for t in tensors if t.name == "token_embd.weight" and t.shape), 0)
