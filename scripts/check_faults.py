"""Inject faults into real runs, and check that nothing is lost or mis-scored and that each can be finished.

    python scripts/check_faults.py [FAULT ...]

Needs Docker, and the test tools. Each fault gets its own state folder, loopback Hub and tiny model. The disk
that is filled is a tmpfs in a mount namespace of this script's own, made with `unshare`.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from fault_checks import answers, database, downloads, interrupts, processes
from fault_checks.trial import Failed, Skipped, trial

FAULTS = {
    name: inject
    for module in (processes, downloads, database, interrupts, answers)
    for name, inject in module.FAULTS.items()
}
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def outcome(name: str) -> tuple[str, str]:
    try:
        with trial() as ground:
            return "ok", FAULTS[name](ground)
    except Failed as failure:
        return "FAIL", str(failure)
    except Skipped as reason:
        return "skip", str(reason)


def enter_own_mounts() -> None:
    if subprocess.run([*UNSHARE, "true"], check=False).returncode:
        sys.exit("The disk faults need user namespaces. Run this as root, or name the other faults.")
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, *sys.argv, "--own-mounts"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help="\n".join(["all by default:", *FAULTS]))
    parser.add_argument("--own-mounts", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.faults or list(FAULTS)
    if unknown := [name for name in names if name not in FAULTS]:
        parser.error(f"there is no fault {unknown[0]!r}: choose from {', '.join(FAULTS)}")
    if not options.own_mounts and any(name.startswith("disk-full") for name in names):
        enter_own_mounts()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would hand down "ignore"
    verdicts = []
    for name in names:
        began = time.monotonic()
        verdict, text = outcome(name)
        print(f"{verdict:4}  {name}: {text} ({time.monotonic() - began:.0f} s)", flush=True)
        verdicts.append(verdict)
    print(
        f"{verdicts.count('ok')} of {len(names)} hold, in {sum(os.times()[:4]):.0f} s of CPU outside Docker"
    )
    return int("FAIL" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
