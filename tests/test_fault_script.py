import subprocess
import sys

from tests.conftest import ROOT
from tests.sandbox.conftest import need


def test_a_run_outlives_its_engine_and_a_cut_download():
    """Two of the script's faults, so that it cannot fall behind the product unnoticed."""
    need("docker")
    command = [sys.executable, ROOT / "scripts" / "check_faults.py", "engine-killed", "download-cut"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "2 of 2 hold" in done.stdout) == (0, True), done.stdout + done.stderr
