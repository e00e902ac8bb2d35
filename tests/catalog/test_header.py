import contextlib
import struct
from dataclasses import replace

import gguf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from makobench.catalog.header import BadHeader, parse, read_header
from makobench.errors import BadInput, EngineTooOld
from tests.support.synthetic import KINDS, TINY, write_gguf


def text(value):
    return struct.pack("<Q", len(value)) + value


def start(tensors, keys, version=3):
    return b"GGUF" + struct.pack("<IQQ", version, tensors, keys)


def parsed(data):
    return parse(lambda offset, length: data[offset : offset + length], "m.gguf")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    data = write_gguf(
        tmp_path_factory.mktemp("header") / "m.gguf", replace(TINY, vocabulary=262)
    ).read_bytes()
    return parsed(data).data


def test_it_agrees_with_the_gguf_package(tmp_path):
    path = write_gguf(tmp_path / "m.gguf", KINDS["per-layer-heads"], "Q5_K_M")
    ours, theirs = read_header(path), gguf.GGUFReader(path)
    assert [(t.name, t.shape, t.type, t.size) for t in ours.tensors] == [
        (t.name, tuple(t.shape), t.tensor_type, t.n_bytes) for t in theirs.tensors
    ]
    assert ours.metadata == {key: theirs.fields[key].contents() for key in ours.metadata}
    assert (ours.get("attention.head_count_kv"), ours.vocabulary) == ([2, 0, 4, 1], 512)


def test_a_real_header_with_a_large_vocabulary_and_no_tensors(llama_source):
    header = read_header(llama_source / "models" / "ggml-vocab-gemma-4.gguf")
    assert (header.architecture, header.vocabulary, header.tensors) == ("gemma4", 262_144, ())
    assert "tokenizer.ggml.tokens" not in header.metadata


def test_any_shard_gives_the_first_ones_keys_and_all_tensors(tmp_path):
    whole = read_header(write_gguf(tmp_path / "whole.gguf"))
    write_gguf(tmp_path / "m.gguf", shards=3)
    header = read_header(tmp_path / "m-00002-of-00003.gguf")
    assert (header.architecture, header.tensors) == ("llama", whole.tensors)
    (tmp_path / "m-00003-of-00003.gguf").unlink()
    with pytest.raises(BadInput, match=r"00003-of-00003\.gguf does not exist"):
        read_header(tmp_path / "m-00001-of-00003.gguf")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<!doctype html>", "not a GGUF file"),
        (b"version https://git-lfs.github.com/spec/v1", "LFS pointer"),
        (start(0, 0, version=3 << 24), "version"),
        (start(2**60, 0), "tensors"),
        (start(0, 2**60), "keys"),
        (start(0, 100), "nameless key"),
        (start(0, 1) + struct.pack("<Q", 2**40), "string"),
        (start(0, 1) + text(b"k") + struct.pack("<IIQ", 9, 8, 2**40), "array"),
        (start(0, 1) + text(b"k") + struct.pack("<IIQQ", 9, 8, 5000, 2**63), "64 MiB"),
        (start(0, 1) + text(b"k") + struct.pack("<IIQ", 9, 9, 1), "unknown type 9"),
        (start(0, 1) + text(b"general.alignment") + struct.pack("<II", 4, 0), "alignment"),
        (start(0, 1) + text(b"general.alignment") + struct.pack("<II", 4, 48), "alignment"),
        (start(0, 1) + text(b".block_count") + struct.pack("<II", 4, 2**31), "block_count"),
        (start(0, 1) + text(b".block_count") + struct.pack("<II", 4, 513), "takes 512 layers"),
        (start(0, 99) + (text(b"k") + struct.pack("<IIQ", 9, 0, 1024) + bytes(1024)) * 99, "short arrays"),
        (start(1, 0) + text(b"t") + struct.pack("<IQQI", 2, 2**40, 2**40, 0), "impossible tensor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_absurd_header_is_refused_after_one_small_read(data, message):
    reads = []

    def endless(offset, length):
        reads.append(length)
        return data[offset : offset + length].ljust(length, b"\0")

    with pytest.raises(BadHeader, match=message):
        parse(endless, "m.gguf")
    assert sum(reads) <= 2**17


def test_the_limits_hold_for_all_shards_together(tmp_path, monkeypatch):
    path = write_gguf(tmp_path / "m.gguf", shards=3)
    monkeypatch.setattr("makobench.catalog.header.MAX_TENSORS", len(read_header(path).tensors) - 1)
    with pytest.raises(BadHeader, match="The shards of"):
        read_header(path)


def test_a_tensor_type_from_the_future_needs_a_newer_engine():
    with pytest.raises(EngineTooOld):
        parsed(start(1, 0) + text(b"t") + struct.pack("<IQIQ", 1, 256, 77, 0))


@given(st.data())
def test_a_header_cut_anywhere_is_refused(tiny, data):
    with pytest.raises(BadHeader):
        parsed(tiny[: data.draw(st.integers(0, len(tiny) - 1))])


@given(st.data(), st.binary(min_size=1, max_size=8))
def test_damage_gives_a_header_or_one_of_our_errors(tiny, data, noise):
    at = data.draw(st.integers(0, len(tiny)))
    damaged = tiny[:at] + noise + tiny[at + len(noise) :]
    with contextlib.suppress(BadHeader, EngineTooOld):
        assert damaged.startswith(parsed(damaged).data)
