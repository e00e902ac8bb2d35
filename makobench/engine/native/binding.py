"""Every call into llama.cpp. Upgrading the engine means checking this module."""

import ctypes
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from makobench.engine.failures import explain
from makobench.engine.loading import MAX_SLOTS, MICRO_BATCH, STEP_TOKENS, Backend, Buffers, Shape, Share
from makobench.engine.native import kernels
from makobench.errors import BadInput, Fault

_WITH_KERNELS = kernels.install()

import llama_cpp  # noqa: E402 (the kernels must be loaded first)

# The binding's annotations reject the ctypes values that its functions take.
C: Any = llama_cpp.llama_cpp

Logits = NDArray[np.float32]

_log: deque[str] = deque(maxlen=4000)
_listeners: list[Callable[[], None]] = []


@C.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(_level: int, text: bytes, _data: object) -> None:
    _log.append(text.decode(errors="replace"))
    _on_progress(0.0, None)


@C.llama_progress_callback  # type: ignore[untyped-decorator]
def _on_progress(_share: float, _data: object) -> bool:
    for listener in _listeners:
        listener()
    return True


def start(on_progress: Callable[[], None]) -> None:
    _listeners.append(on_progress)
    C.llama_log_set(_on_log, None)
    C.llama_backend_init()


def backend() -> Backend:
    # Looks at the build, not the devices: a CUDA build that sees no card is another fault.
    return Backend(f"llama-cpp-python {llama_cpp.__version__}", kernels.engine_has_cuda(), _WITH_KERNELS)


def _threads() -> int:
    """Physical cores that we may use: a core's second thread only slows the others."""
    if chosen := os.environ.get("MAKOBENCH_THREADS", "").strip():
        if not chosen.isdecimal() or not int(chosen):
            raise BadInput(f"MAKOBENCH_THREADS is '{chosen}'.", "Set it to a number of threads.")
        return int(chosen)
    allowed = os.sched_getaffinity(0)
    lists = [Path(f"/sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list") for n in allowed]
    cores = len({path.read_text() for path in lists if path.exists()}) or len(allowed)
    return max(cores, min(len(allowed), 4))


def quantize(source: Path, target: Path, quant: str) -> None:
    params = C.llama_model_quantize_default_params()
    params.ftype = getattr(C, f"LLAMA_FTYPE_MOSTLY_{quant}", None) or _unknown_quant(quant)
    params.nthread = _threads()
    _log.clear()
    if C.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(params)):
        cause = "".join(_log).strip().rpartition("\n")[2]
        raise Fault(f"Quantizing to {quant} failed: {cause}", "Check the disk's free space.")


def _unknown_quant(quant: str) -> int:
    raise BadInput(f"The engine cannot make {quant}.", "Choose Q8_0, Q6_K, Q5_K_M or Q4_K_M.")


class Vocabulary:
    def __init__(self, handle: object) -> None:
        self._handle = handle
        self.size: int = C.llama_vocab_n_tokens(handle)
        self.bos: int = C.llama_vocab_bos(handle)
        self.eos: int = C.llama_vocab_eos(handle)
        self.adds_bos: bool = C.llama_vocab_get_add_bos(handle) and self.bos >= 0
        count = ctypes.c_int32()
        suppressed = C.llama_vocab_get_suppress_tokens(handle, ctypes.byref(count))
        self.suppressed: list[int] = [suppressed[i] for i in range(count.value)]
        self.piece = cache(self._piece)

    def _piece(self, token: int) -> bytes:
        if token < 0:
            return b""
        # Asked with no room, it answers with the size that it needs, negated.
        size = -C.llama_token_to_piece(self._handle, token, None, 0, 0, True)
        room = ctypes.create_string_buffer(size)
        C.llama_token_to_piece(self._handle, token, room, size, 0, True)
        return room.raw

    def encode(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        room = (C.llama_token * (2 * len(data) + 8))()
        count = C.llama_tokenize(self._handle, data, len(data), room, len(room), False, True)
        return list(room[:count])

    def encode_prompt(self, text: str) -> list[int]:
        """With one BOS where the file asks for one, whether or not the template wrote it."""
        tokens = self.encode(text)
        return [self.bos, *tokens] if self.adds_bos and tokens[:1] != [self.bos] else tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return b"".join(map(self.piece, tokens)).decode(errors="replace")

    def ends_turn(self, token: int) -> bool:
        return bool(C.llama_vocab_is_eog(self._handle, token))

    def is_control(self, token: int) -> bool:
        return bool(C.llama_vocab_is_control(self._handle, token))


class Weights:
    """A loaded model. With `dry`, nothing is read or allocated: the header alone will do."""

    def __init__(self, path: Path, shares: Sequence[Share], *, dry: bool = False) -> None:
        self.on_gpu = bool(shares)
        if self.on_gpu and not C.llama_supports_gpu_offload():
            raise explain("".join(_log) + "no usable GPU")
        params = C.llama_model_default_params()
        params.n_gpu_layers = -1 if shares else 0
        params.split_mode = C.LLAMA_SPLIT_MODE_LAYER
        if shares:
            # Each boundary falls half a layer early, so that rounding cannot move a layer across it.
            split = [float(share.layers) for share in shares]
            split[0] -= 0.5
            split[-1] += 0.5
            params.tensor_split = (ctypes.c_float * C.llama_max_devices())(*split)
        params.progress_callback = _on_progress
        params.no_alloc = dry
        if dry or not shares:  # on the CPU, memory of our own gets huge pages and a mapped file does not
            params.load_mode = C.LLAMA_LOAD_MODE_NONE
        _log.clear()
        self.handle = C.llama_model_load_from_file(os.fsencode(path), params)
        self.log = "".join(_log)
        if not self.handle:
            raise explain(self.log)
        self.vocabulary = Vocabulary(C.llama_model_get_vocab(self.handle))
        self.trained_context: int = C.llama_model_n_ctx_train(self.handle)
        # Windowed and recurrent caches forget, so they cannot be cut back to an earlier token.
        self.cuttable = not (
            C.llama_model_n_swa(self.handle)
            or C.llama_model_is_recurrent(self.handle)
            or C.llama_model_is_hybrid(self.handle)
        )

    @property
    def guessed_pretokenizer(self) -> bool:
        return "missing pre-tokenizer type" in self.log

    def template(self, name: str = "") -> str | None:
        source = C.llama_model_chat_template(self.handle, name.encode() or None)
        return source.decode(errors="replace") if source else None


class Feed(NamedTuple):
    """Tokens to append to a slot's cache."""

    slot: int
    start: int
    tokens: Sequence[int]
    predict: bool  # whether the next token's logits are wanted


class Context:
    """A cache of `shape.slots` separate sequences."""

    def __init__(self, weights: Weights, shape: Shape) -> None:
        self.shape = shape
        self._vocabulary_size = weights.vocabulary.size
        params = C.llama_context_default_params()
        params.n_ctx, params.n_seq_max = shape.slots * shape.context, shape.slots
        params.n_batch, params.n_ubatch = STEP_TOKENS + MAX_SLOTS, MICRO_BATCH
        params.n_outputs_max = shape.slots
        params.n_threads = params.n_threads_batch = _threads()
        # In one unified cache the slots' new tokens interleave, which makes attention slow on the CPU.
        params.kv_unified = params.swa_full = False
        params.flash_attn_type = C.LLAMA_FLASH_ATTN_TYPE_ENABLED
        _log.clear()
        self._handle = C.llama_init_from_model(weights.handle, params)
        if not self._handle:
            raise explain("".join(_log))
        self._memory = C.llama_get_memory(self._handle)
        self._batch = C.llama_batch_ext_init(self._handle)

    def close(self) -> None:
        C.llama_batch_ext_free(self._batch)
        C.llama_free(self._handle)

    def process(self, feeds: Sequence[Feed]) -> list[Logits]:
        """The logits of each feed that wants them, valid until the next call."""
        C.llama_batch_ext_clear(self._batch)
        position = C.llama_pos()
        pointer = ctypes.pointer(position)
        wanted = []
        for feed in feeds:
            for position.value, token in enumerate(feed.tokens, feed.start):
                index = C.llama_batch_ext_add_token(self._batch, feed.slot, token)
                if index < 0:
                    raise Fault(f"The engine refused token {token} for slot {feed.slot} (code {index}).")
                C.llama_batch_ext_set_pos(self._batch, index, pointer)
            if feed.predict:
                C.llama_batch_ext_set_output_logits(self._batch, index, True)
                wanted.append(index)
        _log.clear()
        if code := C.llama_process(self._handle, C.LLAMA_PROCESS_TYPE_DECODE, self._batch):
            raise explain("".join(_log), Fault(f"The engine failed on a batch (code {code})."))
        _on_progress(0.0, None)
        size = (self._vocabulary_size,)
        return [np.ctypeslib.as_array(C.llama_get_logits_ith(self._handle, i), size) for i in wanted]

    def cut(self, slot: int, length: int) -> bool:
        """Keep a slot's first `length` tokens, if the cache can."""
        return bool(C.llama_memory_seq_rm(self._memory, slot, length, -1))

    def copy(self, source: int, target: int) -> None:
        """The data moves with the next batch, so do not mix this with `save` and `restore`."""
        self.cut(target, 0)
        C.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def save(self, slot: int, *, partial: bool = False) -> bytearray:
        """A slot's state. `partial` leaves out the full-attention layers, which can be cut back."""
        flags = C.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY if partial else 0
        state = bytearray(C.llama_state_seq_get_size_ext(self._handle, slot, flags))
        if not C.llama_state_seq_get_data_ext(self._handle, _view(state), len(state), slot, flags):
            raise Fault("The engine could not save a conversation's cache.")
        return state

    def restore(self, slot: int, state: bytearray, *, partial: bool = False) -> None:
        flags = C.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY if partial else 0
        if not C.llama_state_seq_set_data_ext(self._handle, _view(state), len(state), slot, flags):
            raise Fault("The engine could not restore a conversation's cache.")

    def buffers(self) -> dict[str, Buffers]:
        """Memory by device. After a dry load the log gives only totals, so we ask the engine itself."""
        breakdown = C._lib["_Z26llama_get_memory_breakdownPK13llama_context"]
        breakdown.argtypes, breakdown.restype = [ctypes.c_void_p], _Map
        name_of = C._lib["ggml_backend_buft_name"]
        name_of.argtypes, name_of.restype = [ctypes.c_void_p], ctypes.c_char_p
        totals: dict[str, NDArray[np.float64]] = {}
        for node in _nodes(breakdown(self._handle).root):
            name = name_of(node.buffer_type).decode()
            device = name if re.fullmatch(r"CUDA\d+", name) else "CPU"
            totals[device] = totals.get(device, 0) + np.array(node.sizes) / 2**20
        return {device: Buffers(*map(float, sizes)) for device, sizes in totals.items()}


def _view(data: bytearray) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * len(data)).from_buffer(data)


# The breakdown is a C++ `std::map`: these two follow libstdc++'s layout.
class _Map(ctypes.Structure):
    _fields_ = (("_head", ctypes.c_size_t * 2), ("root", ctypes.c_void_p), ("_tail", ctypes.c_size_t * 3))


class _Node(ctypes.Structure):
    _fields_ = (
        ("_colour_and_parent", ctypes.c_size_t * 2),
        ("children", ctypes.c_void_p * 2),
        ("buffer_type", ctypes.c_void_p),
        ("sizes", ctypes.c_size_t * 3),
    )


def _nodes(address: int | None) -> Iterator[_Node]:
    if address:
        node = _Node.from_address(address)
        yield node
        for child in node.children:
            yield from _nodes(child)
