"""Time the same requests through our engine, `Llama.create_completion` and a native `llama-server`.

    python scripts/bench_engine.py MODEL.gguf --server PATH/TO/llama-server

Every path is greedy, gets the same prompts and limit, and starts each repeat with an empty cache.
Loading the weights is not timed. The server is tried once at each setting and repeated at its best.
"""

import argparse
import itertools
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from random import Random
from unittest.mock import patch

import httpx

from makobench.catalog.resolve import resolve
from makobench.engine.base import Job
from makobench.engine.chat.format import ChatFormat
from makobench.engine.child import Child
from makobench.engine.loading import Load
from makobench.engine.local import LocalEngine
from makobench.engine.messages import Message, Reply, Request, Sampler
from makobench.fit.launch import launches
from makobench.runner.scope import sample
from makobench.tasks.suite import load_suite

PLACES = ["harbour", "orchard", "foundry", "library", "glacier", "market", "observatory", "canal"]
TOPICS = ["history", "daily routine", "dangers", "economy", "legends", "future"]
CPU_FLAGS = ["-fa off", "-fa on"]
_SAMPLE_ON_CARD = "-fa on --cache-ram 0 --backend-sampling --samplers top_k --top-k 1"
GPU_FLAGS = ["-fa on", _SAMPLE_ON_CARD, f"{_SAMPLE_ON_CARD} --kv-unified"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    texts: list[str]
    tokens: int


@dataclass(frozen=True)
class Workload:
    load: Load
    requests: list[Request]
    prompts: list[list[int]]
    limit: int

    @property
    def room(self) -> int:
        return -(-(max(map(len, self.prompts)) + self.limit + 1) // 256) * 256


def shared_prefix_requests() -> list[Request]:
    """48 prompts behind one system message of 200 words."""
    rng = Random(0)
    notes = [
        f"Note {n}: the {rng.choice(PLACES)} keeps records of its {rng.choice(PLACES)} trade."
        for n in range(20)
    ]
    system = Message("system", " ".join(notes))
    asks = (f"Write a long, detailed essay on the {t} of an old {p}." for p in PLACES for t in TOPICS)
    return [Request((system, Message("user", ask))) for ask in asks]


def suite_requests() -> list[Request]:
    """The opening requests of 48 sampled items, among those of up to 4,000 characters."""
    short = [i for i in load_suite().items(0) if len(str([i.messages, i.tools])) < 4000]
    return [item.request(item.messages) for item in sample(short, 48, 0)][:48]


def _tokenize(path: Path, texts: list[str]) -> list[list[int]]:
    from llama_cpp import Llama

    model = Llama(str(path), vocab_only=True, verbose=False)
    return [model.tokenize(text.encode(), add_bos=False, special=True) for text in texts]


def apart(function: Callable, *arguments: object):
    """In a process of its own, so that no path inherits another's threads or GPU memory."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def build_workload(load: Load, requests: list[Request], limit: int) -> Workload:
    with closing(Child(load.shares)) as child:
        loaded = child.call("load", load)
    chat = ChatFormat(loaded.template, loaded.bos, loaded.eos, loaded.tool_template)
    prompts = apart(_tokenize, load.path, [chat.render(request).text for request in requests])
    return Workload(load, [replace(request, max_tokens=limit) for request in requests], prompts, limit)


def ours(work: Workload) -> Timing:
    with closing(LocalEngine(work.load, Sampler())) as engine:
        began = time.perf_counter()
        for number, request in enumerate(work.requests):
            engine.submit(Job(str(number), request, 0))
        done: dict[str, Reply] = {}
        while len(done) < len(work.requests):
            done |= engine.advance().finished
        seconds = time.perf_counter() - began
    replies = [done[str(number)] for number in range(len(done))]
    return Timing(seconds, [r.raw for r in replies], sum(r.output_tokens for r in replies))


def ours_without_kernels(work: Workload) -> Timing:
    """What batching alone gains on the CPU."""
    with patch.dict(os.environ, MAKOBENCH_KERNELS="0"):
        return ours(work)


def one_at_a_time(work: Workload) -> Timing:
    from llama_cpp import Llama

    gpu, threads = bool(work.load.shares), len(os.sched_getaffinity(0))
    model = Llama(
        str(work.load.path),
        n_ctx=work.room,
        n_gpu_layers=-gpu,
        flash_attn=gpu,
        n_threads=threads,
        verbose=False,
    )
    began = time.perf_counter()
    done = [
        model.create_completion(p, max_tokens=work.limit, temperature=0, repeat_penalty=1)
        for p in work.prompts
    ]
    texts = [one["choices"][0]["text"] for one in done]
    return Timing(time.perf_counter() - began, texts, sum(one["usage"]["completion_tokens"] for one in done))


@contextmanager
def _serving(command: list[str]) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=3600, trust_env=False) as client,
    ):
        try:
            while not _healthy(client):
                if process.poll() is not None:
                    raise SystemExit(f"This did not start: {' '.join(command)}")
                time.sleep(0.1)
            yield client
        finally:
            process.kill()


def _healthy(client: httpx.Client) -> bool:
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False


def server(work: Workload, program: Path, slots: int, flags: str) -> Timing:
    command = [str(program), "-m", str(work.load.path), "-np", str(slots), "-c", str(slots * work.room)]
    command += flags.split()
    command += ["-ngl", "999"] if work.load.shares else ["-t", str(len(os.sched_getaffinity(0)))]
    with _serving(command) as client, ThreadPoolExecutor(slots) as pool:

        def complete(prompt: list[int]) -> dict:
            body = {"prompt": prompt, "n_predict": work.limit, "temperature": 0, "cache_prompt": True}
            return client.post("/completion", json=body).raise_for_status().json()

        began = time.perf_counter()
        done = list(pool.map(complete, work.prompts))
        seconds = time.perf_counter() - began
    return Timing(seconds, [one["content"] for one in done], sum(one["tokens_predicted"] for one in done))


def compare(work: Workload, options: argparse.Namespace) -> None:
    paths = {"ours": lambda: ours(work), "one at a time": lambda: apart(one_at_a_time, work)}
    if not work.load.shares:
        paths["no kernels"] = lambda: ours_without_kernels(work)
    if options.server:
        flags = GPU_FLAGS if work.load.shares else CPU_FLAGS
        settings = itertools.product(options.slots, options.flags or flags)
        trials = {setting: server(work, options.server, *setting).seconds for setting in settings}
        print("  server trials (slots, flags):", {key: round(s, 1) for key, s in trials.items()})
        paths["llama-server"] = lambda: server(work, options.server, *min(trials, key=trials.__getitem__))
    rounds = [{name: path() for name, path in paths.items()} for _ in range(options.repeats)]
    our_median = statistics.median(timings["ours"].seconds for timings in rounds)
    for name, last in rounds[-1].items():
        seconds = sorted(timings[name].seconds for timings in rounds)
        median = statistics.median(seconds)
        same = sum(a == b for a, b in zip(last.texts, rounds[-1]["one at a time"].texts, strict=True))
        print(
            f"  {name:<14} {median:6.1f} s ({seconds[0]:.1f} to {seconds[-1]:.1f})"
            f"  {median / our_median:.2f} x ours"
            f"  {last.tokens} tokens  {same} of {len(last.texts)} equal to one at a time",
            flush=True,
        )


def main() -> None:
    workloads = {"prefix": shared_prefix_requests, "suite": suite_requests}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", type=Path, help="a llama-server built from the engine's source")
    parser.add_argument("--slots", type=int, nargs="+", default=[8, 16, 48], help="to try on the server")
    parser.add_argument("--flags", action="append", help="to try on the server, as in --flags='-fa on'")
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=list(workloads))
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    load = next(launches(resolve(str(options.model)), None, None, print)).load(options.model)
    if load.shares:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(share.uuid for share in load.shares)
    for name in options.workloads:
        print(f"{name}:", flush=True)
        compare(build_workload(load, workloads[name](), options.tokens), options)


if __name__ == "__main__":
    main()
