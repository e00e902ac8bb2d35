import errno
import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from makobench.catalog import cache, download
from makobench.catalog.fetch import fetch, is_fetched, still_to_download
from makobench.catalog.header import BadHeader
from makobench.catalog.resolve import resolve
from makobench.errors import Fault, MakoError
from tests.catalog.llama_folder import write_llama
from tests.support.synthetic import write_gguf

# It stops at its first report of progress, which is after the first bytes have arrived.
STALLING = """
import sys
from makobench.catalog import download, fetch, resolve
download.REPORT_EVERY = -1
def report(line):
    if "%" in line and int(line.split()[2].rstrip("%")) > 20:
        print(line, flush=True)
        sys.stdin.read()
fetch.fetch(resolve.resolve(sys.argv[1]).candidates[0], report)
"""


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def served(publish, real_weights, hub):
    """Publishes a model, and gives its candidate and its file on the Hub."""

    def add(name="Tiny"):
        repo = publish(f"maker/{name}")
        path = real_weights(repo.folder / "Q8_0" / f"{name}-Q8_0.gguf")
        candidate = resolve(repo.id).candidates[0]
        hub.sent = 0
        return candidate, path

    return add


def set_budget(home, size):
    (home / "config.toml").write_text(f"[models]\ncache_gb = {size / 1e9}\n")


def cached():
    return [entry.title for entry in cache.entries()]


def test_a_download_lies_under_home_and_outlives_a_commit_to_the_card(served, hub, home):
    candidate, source = served()
    assert still_to_download(candidate) == source.stat().st_size
    fetched = fetch(candidate, print)
    assert fetched.path.is_relative_to(home) and fetched.sha256 == sha256(fetched.path) == sha256(source)
    (source.parent.parent / "README.md").write_text("New words.")
    later = resolve(candidate.repo).candidates[0]
    hub.sent = 0
    assert later.commit != candidate.commit
    assert (fetch(later, print), hub.sent, still_to_download(later)) == (fetched, 0, 0)


@pytest.mark.parametrize("ranges", [True, False])
def test_cuts_and_busy_answers_are_ridden_out(served, hub, ranges):
    candidate, source = served()
    hub.ranges, hub.redirects = ranges, True
    hub.cut("/resolve/", after=100_000, times=6 if ranges else 2)
    hub.fail("/resolve/", 429, times=2)
    assert sha256(fetch(candidate, print).path) == sha256(source)


def test_after_kill_9_it_resumes(served, hub):
    candidate, source = served()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLING, candidate.repo], **pipes) as child:
        assert b"%" in child.stdout.readline()
        assert cache.prune(0) == []
        child.kill()
    left = still_to_download(candidate)
    assert 0 < left < source.stat().st_size and not is_fetched(candidate)
    assert sha256(fetch(candidate, print).path) == sha256(source)
    assert hub.requests[-1][1].startswith(f"bytes={source.stat().st_size - left}-")


def test_a_spoilt_partial_download_starts_again(served):
    candidate, source = served()
    path = fetch(candidate, print).path
    path.rename(f"{path}.partial").write_bytes(b"spoilt")
    assert sha256(fetch(candidate, print).path) == sha256(source)


def test_a_wrong_hash_leaves_nothing_to_load(served, hub):
    served()
    hub.repos["maker/tiny"].hashes["Q8_0/Tiny-Q8_0.gguf"] = "0" * 64
    with pytest.raises(Fault, match="SHA-256"):
        fetch(resolve("maker/Tiny").candidates[0], print)
    assert cached() == []


def test_two_fetches_at_once_download_once(served, hub):
    candidate, source = served()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fetch, [candidate] * 2, [print] * 2)
    assert first == second and hub.sent <= source.stat().st_size + 1


def test_shards_stay_apart_and_pieces_are_joined(publish, real_weights, tmp_path):
    repo = publish("maker/Tiny")
    write_gguf(repo.folder / "Tiny-Q6_K.gguf", quant="Q6_K", shards=2)
    data = real_weights(tmp_path / "whole.gguf").read_bytes()
    (repo.folder / "Tiny.Q8_0.gguf.part1of2").write_bytes(data[:3000])  # within the header
    (repo.folder / "Tiny.Q8_0.gguf.part2of2").write_bytes(data[3000:])
    joined, sharded = (fetch(candidate, print) for candidate in resolve(repo.id).candidates)
    assert joined.path.read_bytes() == data and cached() == ["maker_Tiny_Q8_0", "maker_Tiny_Q6_K"]
    shards = sorted(sharded.path.parent.glob("*.gguf"))
    assert sharded.path == shards[0] and shards[1].name == "Tiny-Q6_K-00002-of-00002.gguf"
    assert sharded.sha256 == hashlib.sha256("".join(map(sha256, shards)).encode()).hexdigest()


def test_two_rungs_share_one_download_of_their_source(publish, hub):
    write_llama(publish("maker/Tiny").folder)
    q8, q6 = resolve("maker/Tiny").candidates[:2]
    first = fetch(q8, print)
    hub.requests.clear()
    assert fetch(q6, print).sha256 != first.sha256 and not hub.requests


def test_local_shards_keep_their_links_and_are_hashed_once(tmp_path):
    write_gguf(tmp_path / "blobs" / "m.gguf", shards=2)
    (tmp_path / "snapshot").mkdir()
    for number, shard in enumerate(sorted((tmp_path / "blobs").iterdir())):
        (tmp_path / "snapshot" / shard.name).symlink_to(shard.rename(shard.with_name(str(number))))
    first = tmp_path / "snapshot" / "m-00001-of-00002.gguf"
    told = []
    fetched = [fetch(resolve(str(first)).named, told.append) for _ in range(2)]
    assert fetched[0] == fetched[1] and fetched[0].path == first and len(told) == 2
    with first.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"x")
    assert fetch(resolve(str(first)).named, print).sha256 != fetched[0].sha256


def test_a_file_cut_off_in_its_weights_is_broken_not_incompatible(tmp_path):
    path = write_gguf(tmp_path / "m-Q8_0.gguf")
    os.truncate(path, 100_000)
    with pytest.raises(BadHeader, match="truncated"):
        fetch(resolve(str(path)).named, print)


def test_the_budget_evicts_the_least_recently_used_but_none_in_use(served, home):
    (a, source), (b, _), (c, _), (d, _) = (served(name) for name in "ABCD")
    set_budget(home, 3.5 * source.stat().st_size)
    running = fetch(a, print)
    for candidate in (b, c, b, d):
        fetch(candidate, print)
    assert cached() == ["maker_A_Q8_0", "maker_B_Q8_0", "maker_D_Q8_0"]
    del running
    fetch(c, print)
    assert cached() == ["maker_B_Q8_0", "maker_D_Q8_0", "maker_C_Q8_0"]


def test_a_full_disk_stops_it_before_any_download_or_eviction(served, hub, monkeypatch):
    (small, source), (large, _) = served("A"), served("B")
    fetched = fetch(small, print)
    hub.sent = 0
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=cache.SPARE + 1000))
    with pytest.raises(MakoError, match="Not enough disk space"):
        fetch(large, print)
    assert hub.sent <= 1 and fetched.path.exists()
    del fetched
    assert sha256(fetch(large, print).path) == sha256(source) and cached() == ["maker_B_Q8_0"]


def test_the_commands_list_and_prune_only_what_is_ours(served, cli, home, real_weights):
    own = real_weights(home / "models" / "mine" / "Mine-Q8_0.gguf")
    fetch(resolve(str(own)).named, print)
    fetch(served("A")[0], print)
    running = fetch(served("B")[0], print)
    listed = [(entry["name"], entry["state"]) for entry in cli.json("cache", "list")["entries"]]
    assert listed == [("maker_A_Q8_0", "ready"), ("maker_B_Q8_0", "in use")]
    assert "Evicted maker_A_Q8_0" in cli("cache", "prune", "--keep-gb", 0).stdout
    assert own.exists() and running.path.exists() and cached() == ["maker_B_Q8_0"]


def test_a_file_shorter_than_listed_is_never_taken_for_whole(served):
    candidate, _ = served()
    (file,) = candidate.files
    longer = replace(candidate, files=(replace(file, size=file.size + 1, sha256=None),))
    with pytest.raises(Fault, match="sent less"):
        fetch(longer, print)
    assert not is_fetched(longer)


def test_a_disk_that_fills_midway_is_named_and_the_download_resumes(served, hub, monkeypatch):
    candidate, source = served()
    stream = download.hub.stream

    def filling(repo, commit, name, start, end):
        yield from stream(repo, commit, name, start, min(end, start + 1000))
        if end > start + 1000:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(Fault, match=r"filled up while .*Tiny-Q8_0"):
        patch.setattr(download.hub, "stream", filling)
        fetch(candidate, print)
    assert still_to_download(candidate) == source.stat().st_size - 1000
    assert fetch(candidate, print).sha256 == sha256(source)
