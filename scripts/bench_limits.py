"""Check the limits on headers, imports, replies and requests. Exits 1 if a case misses its target.

Usage, from a checkout: python scripts/bench_limits.py [WORD]
Input past a limit must be refused, for that reason, within 3 s of CPU time. Ten times the usual input may
take 15 times the time and memory, which leaves room for noise; a quadratic cost would take 100.
Each case runs in a forked process that cannot grow by more than 512 MiB. Start-up is not counted.
"""

import argparse
import multiprocessing
import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads' stacks would count against the cap
sys.path.insert(0, str(Path(__file__).parent.parent))

from limit_cases import GROWTH, REFUSALS, Job, warm_up

CAP_MIB, REFUSAL_SECONDS = 512, 3.0
TIMES, MOST_GROWTH = 10, 15
LEAST_MIB = 2  # below this, memory is the allocator's noise
PATIENCE_SECONDS = 120


class Cost(NamedTuple):
    seconds: float  # of CPU time
    mib: float  # the peak of resident memory, over that at the start
    error: str


def status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def capped(job: Job) -> Cost:
    limit = int((status_mib("VmSize") + CAP_MIB) * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    resident, began, error = status_mib("VmRSS"), time.process_time(), ""
    try:
        job()
    except Exception as raised:
        error = f"{type(raised).__name__}: {raised}"
    return Cost(time.process_time() - began, status_mib("VmHWM") - resident, error)


def forked(work: Callable[[], object]) -> object:
    """None if it died or hung."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=lambda: theirs.send(work()))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(PATIENCE_SECONDS) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def measure(prepare: Callable[[Path], Job]) -> Cost:
    """The input is made in another process, whose freed memory the job cannot use."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAKOBENCH_HOME"] = f"{folder}/home"
        job = forked(lambda: prepare(Path(folder)))
        cost = forked(lambda: capped(job)) if callable(job) else None
    return cost if isinstance(cost, Cost) else Cost(0, 0, "the process died or hung")


def check_refusal(name: str) -> bool:
    prepare, reason = REFUSALS[name]
    cost = measure(prepare)
    passed = reason in cost.error and cost.seconds < REFUSAL_SECONDS
    remark = "" if reason in cost.error else f"  {cost.error[:200] or 'it was accepted'}"
    print(f"{'ok  ' if passed else 'FAIL'} {name:58}{cost.seconds:6.2f} s {cost.mib:5.0f} MiB{remark}")
    return passed


def check_growth(name: str) -> bool:
    prepare, size = GROWTH[name]
    usual, large = (measure(lambda folder, n=n: prepare(folder, n)) for n in (size, TIMES * size))
    seconds, memory = large.seconds / max(usual.seconds, 1e-3), large.mib / max(usual.mib, LEAST_MIB)
    error = usual.error or large.error
    passed = not error and max(seconds, memory) <= MOST_GROWTH
    print(
        f"{'ok  ' if passed else 'FAIL'} {name.format(f'{size:,}'):42}"
        f"{usual.seconds:6.3f} to {large.seconds:5.2f} s (x{seconds:4.1f}) "
        f"{usual.mib:4.0f} to {large.mib:3.0f} MiB (x{memory:4.1f})  {error[:200]}".rstrip()
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the cases whose names hold it")
    word = parser.parse_args().word
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAKOBENCH_HOME"] = folder
        warm_up()
    print("Past a limit", flush=True)
    passed = [check_refusal(name) for name in REFUSALS if word in name]
    print(f"\nThe usual size, and {TIMES} times that")
    passed += [check_growth(name) for name in GROWTH if word in name]
    print(f"\n{sum(passed)} of {len(passed)} cases passed")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
