"""How a GGUF file is loaded. The memory estimate and the loader share these settings."""

from dataclasses import dataclass
from pathlib import Path

# Every context also has an f16 cache for each sequence, swa_full=False and flash attention.
MICRO_BATCH = 512
MAX_SLOTS = 64
STEP_TOKENS = 2048  # prompt tokens that one step may read, beside a token for each reply under way


@dataclass(frozen=True)
class Shape:
    """One way to divide the cache: `slots` sequences of `context` tokens each (a multiple of 256)."""

    slots: int
    context: int


@dataclass(frozen=True)
class Share:
    """A card and the consecutive layers that it holds. The output layer counts as one, on the last card."""

    uuid: str
    layers: int


@dataclass(frozen=True)
class Load:
    """Weights stay loaded while the engine moves through `shapes`, from many short slots to a few long ones.

    A reply that outgrows its slot carries on in a later shape, so slots never cost it its output limit.
    """

    path: Path  # the file, or its first shard
    shapes: tuple[Shape, ...]  # by rising context; the last holds the longest sequence allowed
    shares: tuple[Share, ...] = ()  # none: run on the CPU


@dataclass(frozen=True)
class Backend:
    version: str
    cuda: bool
    kernels: bool = False  # whether our own CPU kernels are in use


@dataclass(frozen=True)
class Buffers:
    """What the engine allocates on one device, in MiB."""

    weights: float
    cache: float  # keys and values, and recurrent state
    compute: float
