import os
import signal
from contextlib import closing

import pytest

from makobench.engine.child import Child
from makobench.errors import Fault


def test_a_call_too_long_for_the_pipe_does_not_wait_for_ever_on_a_hung_engine(monkeypatch):
    monkeypatch.setenv("MAKOBENCH_HANG_SECONDS", "1")
    with closing(Child()) as child:
        os.kill(child._process.pid, signal.SIGSTOP)
        with pytest.raises(Fault, match="no progress"):
            child.call("watch_for", "long prompts " * 10**6)


def test_patience_may_be_as_good_as_endless(monkeypatch):
    monkeypatch.setenv("MAKOBENCH_HANG_SECONDS", "9" * 12)
    with closing(Child()) as child:
        child._process.terminate()
        with pytest.raises(Fault, match="ended with signal 15"):
            child.call("backend")
