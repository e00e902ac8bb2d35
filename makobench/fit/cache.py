"""What each layer keeps for one sequence: keys and values, or a recurrent state.

These are the rules of the llama.cpp that the engine bundles, worked from the header's keys alone.
"""

from dataclasses import dataclass

from makobench.catalog.header import MAX_LAYERS
from makobench.catalog.model import Header
from makobench.engine.loading import MICRO_BATCH
from makobench.errors import BadInput
from makobench.text import one_line

CELL_STEP = 256  # caches grow in steps of this many tokens


class BrokenHeader(BadInput):
    """The header lacks a key that every language model has, or holds nonsense in it."""


@dataclass(frozen=True)
class _Window:
    period: int = 1  # one layer in so many sees everything, unless the header lists the layers
    first: bool = False  # that layer opens its group; otherwise it closes it
    tokens: int = 0  # where the header names no window
    fixed: bool = False  # the engine uses `tokens` whatever size the header names


# Which layers use a window is built into the engine. Any other architecture is charged the full context.
_WINDOWS = {
    **dict.fromkeys(("afmoe", "cohere2", "limite", "mellum", "muse-glimmer", "olmo2"), _Window(4)),
    **dict.fromkeys(("cohere2moe", "laguna"), _Window(4, first=True)),
    **dict.fromkeys(("beam", "domynedge", "flint", "gemma4", "granite_swa", "kolibri1", "maple"), _Window()),
    **dict.fromkeys(("maion-coder", "mimo2", "muse-spark", "spark2_5", "step35"), _Window()),
    "exaone-moe": _Window(4, tokens=128),
    "exaone4": _Window(4),
    "gemma2": _Window(2, tokens=4096),
    "gemma3": _Window(6),
    "gemma3n": _Window(5),
    "gpt-oss": _Window(2),
    "llama4": _Window(4, tokens=8192, fixed=True),
    "plamo3": _Window(8),
    "ricursive": _Window(5),
    "smallthinker": _Window(4, first=True, tokens=4096, fixed=True),
}
_ONLY_RECURRENT = ("mamba", "mamba2", "rwkv6", "rwkv6qwen2", "rwkv7", "arwkv7")
_ATTENTION_INTERVALS = {"qwen3next": 4, "qwen35": 4, "qwen35moe": 4}
_GEMMA3N_CACHES = 20


@dataclass(frozen=True)
class LayerCache:
    keys: int = 0  # numbers kept for each token
    values: int = 0
    window: int = 0  # 0: the layer sees the whole context
    state: int = 0  # bytes of recurrent state

    def cells(self, context: int, batch: int = MICRO_BATCH) -> int:
        return padded(min(context, self.window + batch) if self.window else context)

    def kv(self, context: int) -> int:
        """Bytes of f16 keys and values."""
        return 2 * (self.keys + self.values) * self.cells(context)


def padded(tokens: int) -> int:
    return -(-tokens // CELL_STEP) * CELL_STEP


def number(header: Header, key: str, default: int = 0) -> int:
    """A whole-number key of this architecture; the largest, where each layer has its own."""
    value = header.get(key, default)
    values = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, int) and 0 <= each < 2**32 for each in values):
        raise _broken(header, key, "is not a whole number")
    return int(max(values, default=default))


def per_layer(header: Header, key: str, default: list[int] | None = None) -> list[int]:
    """A key that holds one number for all layers, or one for each."""
    count, value, largest = layer_count(header), header.get(key), number(header, key)
    if not isinstance(value, list | tuple):
        return default if value is None and default else [largest] * count
    if len(value) < count - number(header, "nextn_predict_layers"):
        raise _broken(header, key, f"lists {len(value)} layers of {count}")
    return ([int(each) for each in value] + [0] * count)[:count]


def layer_count(header: Header) -> int:
    count = number(header, "block_count")
    if not 1 <= count <= MAX_LAYERS:
        raise _broken(header, "block_count", f"is missing or not between 1 and {MAX_LAYERS}")
    return count


def loaded_layers(header: Header) -> int:
    """The layers that run. Those that draft further tokens come last, and are not loaded."""
    return max(layer_count(header) - number(header, "nextn_predict_layers"), 1)


def head_lengths(header: Header, windowed: bool = False) -> tuple[int, int]:
    """The length of one head's key and of its value."""
    heads = next(filter(None, per_layer(header, "attention.head_count")), 0)
    usual = number(header, "embedding_length") // heads if heads else 0
    key, value = (number(header, f"attention.{part}_length", usual) for part in ("key", "value"))
    if not windowed:
        return key, value
    return number(header, "attention.key_length_swa", key), number(
        header, "attention.value_length_swa", value
    )


def layer_caches(header: Header) -> list[LayerCache]:
    kv_heads = per_layer(header, "attention.head_count_kv", per_layer(header, "attention.head_count"))
    recurrent, state = _recurrent_layers(header, kv_heads), _state_bytes(header)
    lengths = {windowed: head_lengths(header, windowed) for windowed in (False, True)}
    compressed = number(header, "attention.key_length_mla") > 0  # the key then holds the value too
    index = number(header, "attention.indexer.key_length")
    caches = []
    for layer, window in enumerate(_windows(header)):
        key, value = lengths[window > 0]
        attends = not recurrent[layer] or header.architecture == "falcon-h1"  # which does both in each layer
        heads = kv_heads[layer] if attends and layer < _layers_with_caches(header) else 0
        keys = heads * key + (index if heads else 0)
        caches.append(LayerCache(keys, 0 if compressed else heads * value, window, state * recurrent[layer]))
    return caches


def _layers_with_caches(header: Header) -> int:
    """Later layers read the caches of these."""
    if header.architecture == "gemma3n":
        return _GEMMA3N_CACHES
    return loaded_layers(header) - number(header, "attention.shared_kv_layers")


def _windows(header: Header) -> list[int]:
    count, rule = layer_count(header), _WINDOWS.get(header.architecture)
    if rule is None:
        return [0] * count
    tokens = number(header, "attention.sliding_window", rule.tokens)
    if tokens and rule.fixed:
        tokens = rule.tokens
    key = "attention.sliding_window_pattern"
    if isinstance(header.get(key), list | tuple):
        return [tokens if windowed else 0 for windowed in per_layer(header, key)]
    period = number(header, key, rule.period)
    whole = 0 if rule.first else period - 1
    return [0 if period and layer % period == whole else tokens for layer in range(count)]


def _recurrent_layers(header: Header, kv_heads: list[int]) -> list[bool]:
    layers = range(layer_count(header))
    interval = number(header, "full_attention_interval", _ATTENTION_INTERVALS.get(header.architecture, 0))
    if header.architecture in (*_ONLY_RECURRENT, "falcon-h1"):
        found = [True for _ in layers]
    elif header.get("attention.recurrent_layers") is not None:
        found = [bool(flag) for flag in per_layer(header, "attention.recurrent_layers")]
    elif interval:
        found = [(layer + 1) % interval > 0 for layer in layers]
    elif header.architecture.startswith("nemotron_h"):  # each layer is attention, recurrent or feed-forward
        widths = per_layer(header, "feed_forward_length")
        found = [not kv_heads[layer] and not widths[layer] for layer in layers]
    else:
        found = [not heads for heads in kv_heads]
    return [found[layer] and layer < loaded_layers(header) for layer in layers]


def _state_bytes(header: Header) -> int:
    embedding = number(header, "embedding_length")
    history = max(number(header, "ssm.conv_kernel", 4) - 1, 0)
    if head := number(header, "wkv.head_size"):
        floats = embedding * (number(header, "token_shift_count", 2) + head)
    elif kernel := number(header, "shortconv.l_cache"):
        floats = embedding * (kernel - 1)
    elif head := number(header, "kda.head_dim"):
        floats = number(header, "attention.head_count") * head * (3 * history + head)
    else:
        inner, size = number(header, "ssm.inner_size"), number(header, "ssm.state_size")
        floats = history * (inner + 2 * number(header, "ssm.group_count") * size) + size * inner
    return 4 * floats


def _broken(header: Header, key: str, fault: str) -> BrokenHeader:
    name = one_line(f"{header.architecture}.{key}", 80)
    return BrokenHeader(f"The header's key {name} {fault}.", "Use a language model's GGUF file.")
