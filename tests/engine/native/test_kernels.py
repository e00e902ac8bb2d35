"""Our kernels, reached through the engine's own graphs, against plain arithmetic."""

import ctypes
import os
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from random import Random

import numpy as np
import pytest
from gguf import GGMLQuantizationType as Type
from gguf import dequantize, quantize

from makobench.engine.loading import Shape
from makobench.engine.native import binding, kernels
from makobench.engine.native.binding import Context, Feed, Weights
from tests.conftest import missing

binding.start(lambda: None)
POINTER, SIZE = ctypes.c_void_p, ctypes.c_int64


@pytest.fixture(autouse=True)
def in_use():
    if not binding.backend().kernels:
        missing("our CPU kernels need AVX2 and an engine built without CUDA")


class Room(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("buffer", POINTER), ("no_alloc", ctypes.c_bool))


def ggml(name, *arguments):
    function = binding.C._lib[f"ggml_{name}"]
    function.restype = POINTER
    return POINTER(function(*arguments))


def compute(operation, inputs, shape, *settings, threads):
    """`inputs` are pairs of an array and its type."""
    room, tensors = ggml("init", Room(64 << 20, None, False)), []
    for array, kind in inputs:
        sizes = [*array.shape[::-1], 1, 1][:4]
        tensors.append(ggml("new_tensor_4d", room, int(kind), *map(SIZE, sizes)))
        data = quantize(array, kind).tobytes()
        ctypes.memmove(ggml("get_data", tensors[-1]), data, len(data))
    result, graph = ggml(operation, room, *tensors, *map(ctypes.c_float, settings)), ggml("new_graph", room)
    ggml("build_forward_expand", graph, result)
    ggml("graph_compute_with_ctx", room, graph, threads)
    data = ctypes.string_at(ggml("get_data", result), 4 * int(np.prod(shape)))
    ggml("free", room)
    return np.frombuffer(data, np.float32).reshape(shape)


def rounded(array, kind):
    return dequantize(quantize(array, kind), kind).astype(np.float64)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("rows", "width", "tokens"), [(32, 32, 1), (96, 576, 2), (64, 96, 7), (224, 160, 133), (21, 64, 5)]
)
def test_products_are_right(rows, width, tokens, threads):
    rng = np.random.default_rng(0)
    weights, inputs = (rng.standard_normal((count, width), np.float32) for count in (rows, tokens))
    inputs[0, :32] = 0
    found = compute("mul_mat", [(weights, Type.Q8_0), (inputs, Type.F32)], (tokens, rows), threads=threads)
    assert np.allclose(found, rounded(inputs, Type.Q8_0) @ rounded(weights, Type.Q8_0).T, atol=1e-4)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("size", "heads", "sharing", "tokens", "window", "tolerance"),
    [
        (64, 9, 3, 1, 256, 1e-5),
        (128, 8, 4, 29, 256, 1e-5),
        (64, 2, 1, 70, 40, 1e-5),
        (256, 7, 7, 2, 256, 1e-5),
        (80, 2, 2, 3, 256, 0.05),  # left to the engine, which sums in 16 bits
    ],
)
def test_attention_is_right(size, heads, sharing, tokens, window, tolerance, threads):
    rng, lengths = np.random.default_rng(0), np.array([tokens, 101, 256])
    q = 3 * rng.standard_normal((3, heads, tokens, size), np.float32)
    k, v = rng.standard_normal((2, 3, heads // sharing, 256, size), np.float32)
    behind = (lengths[:, None] - tokens + np.arange(tokens))[:, None, :, None] - np.arange(256)
    mask = np.where((behind >= 0) & (behind < window), 0, -np.inf).astype(np.float32)
    inputs = [(q, Type.F32), (k, Type.F16), (v, Type.F16), (mask, Type.F16)]
    found = compute("flash_attn_ext", inputs, (3, tokens, heads, size), size**-0.5, 0, 0, threads=threads)

    keys, values = (rounded(array, Type.F16).repeat(sharing, axis=1) for array in (k, v))
    odds = np.exp(q @ keys.swapaxes(2, 3) * size**-0.5 + mask)
    assert np.allclose(found.swapaxes(1, 2), odds @ values / odds.sum(3, keepdims=True), atol=tolerance)


def test_a_prediction_is_the_same_to_the_bit_however_it_is_batched(smol, monkeypatch):
    weights, rng = Weights(smol, ()), Random(0)
    text, other = ([rng.randrange(100, 40_000) for _ in range(length)] for length in (75, 40))
    with closing(Context(weights, Shape(1, 256))) as context:
        alone = context.process([Feed(0, 0, text, True)])[0].copy()
    monkeypatch.setenv("MAKOBENCH_THREADS", "2")
    with closing(Context(weights, Shape(3, 512))) as context:
        context.process([Feed(0, 0, other, False), Feed(1, 0, text[:7], False)])
        context.process([Feed(1, 7, text[7:-1], False)])
        _, together = context.process([Feed(0, 40, other[:1], True), Feed(1, 74, text[-1:], True)])
        assert np.array_equal(alone, together)


def test_the_avx2_form_is_right_too():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "products or attention"]
    done = subprocess.run(
        command, env=os.environ | {"MAKOBENCH_KERNELS": "avx2"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "setting", [{"CXX": "no-such-compiler"}, {"CXX": "false"}, {"MAKOBENCH_KERNELS": "0"}]
)
def test_the_engine_does_without_them(setting):
    code = "from makobench.engine.native import binding; print(binding.backend().kernels)"
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | setting).strip() == b"False"


def test_they_were_checked_against_the_pinned_engine():
    assert version("llama-cpp-python") == kernels.ENGINE_VERSION
