"""Ask one sample on the CPU in four ways, and count the replies and scores that change.

python scripts/check_repeats.py MODEL.gguf
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from statistics import fmean

from makobench.fit.host import CPU_SLOTS
from makobench.store import runs

FEW_SLOTS = 3
WITH_SLOTS = (
    "from makobench.fit import host; host.CPU_SLOTS = {}; from makobench.cli.main import main; main()"
)


def replies_of(run: int) -> dict[tuple[str, int], str]:
    return {(t.item, t.number): t.reply["raw"] for turns in runs.turns_of(run).values() for t in turns}


def ask(arguments: list[str], run: int, slots: int = CPU_SLOTS, kill_after: int = 0) -> None:
    command = [sys.executable, "-c", WITH_SLOTS.format(slots), "run", *arguments]
    with subprocess.Popen([*command, "--again"], stdout=subprocess.DEVNULL) as process:
        while kill_after and process.poll() is None:
            if len(replies_of(run)) >= kill_after:
                process.kill()
            time.sleep(0.2)
    if kill_after:
        print(f"Killed after {len(replies_of(run))} replies")
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    elif process.returncode:
        sys.exit("The run failed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--sample", help="how many items to ask; by default the quick slice")
    options = parser.parse_args()
    arguments = [options.model, *(["--sample", options.sample] if options.sample else ["--quick"])]
    with tempfile.TemporaryDirectory() as home:
        os.environ["MAKOBENCH_HOME"] = home
        ask(arguments, 1)
        replies, scores = replies_of(1), runs.scores_of(1)
        ways = {
            "the same settings": {},
            f"{FEW_SLOTS} slots": {"slots": FEW_SLOTS},
            "killed and resumed": {"kill_after": len(replies) // 2},
        }
        for run, (name, way) in enumerate(ways.items(), 2):
            ask(arguments, run, **way)
            again, rescored = replies_of(run), runs.scores_of(run)
            print(
                f"{name}: {len(replies.items() & again.items())} of {len(replies)} replies and "
                f"{len(scores.items() & rescored.items())} of {len(scores)} scores equal; "
                f"mean score {fmean(scores.values()):.3f}, then {fmean(rescored.values()):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
