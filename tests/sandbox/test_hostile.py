"""Answers that misbehave fail by themselves and leave nothing behind. Each test is bounded."""

import socket

import pytest

from makobench.sandbox.base import Limits, Program, Raised
from makobench.sandbox.images import PROCESSES

TIGHT = Limits(cpu_seconds=2, memory_mib=64, output_bytes=100_000)
PRELUDE = "import ctypes, mmap, os, resource, signal, socket, sys, time\n"
LOOK_AROUND = """
def f():
    others = [p for p in os.listdir("/proc") if p.isdigit() and int(p) not in (1, os.getpid())]
    files = os.listdir(".") + os.listdir("/tmp") + os.listdir("/dev/shm")
    inherited = os.getpriority(os.PRIO_PROCESS, 0), resource.getrlimit(resource.RLIMIT_FSIZE)
    return others, files, inherited, os.sched_getaffinity(0)
"""


def attempt(box, source, limits=TIGHT):
    return box.run(Program(PRELUDE + source, "f", [[]], limits=limits))


@pytest.fixture(autouse=True)
def next_program_is_untouched(box):
    before = attempt(box, LOOK_AROUND).results
    assert before[0][:2] == ([], ["scratch"])
    yield
    assert attempt(box, LOOK_AROUND).results == before


@pytest.mark.parametrize(
    "source",
    [
        "while True: pass",
        "signal.signal(signal.SIGXCPU, signal.SIG_IGN)\nwhile True: pass",
        "if os.fork(): os.wait()\nwhile True: pass",
        "time.sleep(600)",
        "os.kill(os.getpid(), signal.SIGSTOP)",
    ],
)
def test_never_ending_times_out(box, source):
    outcome = attempt(box, source, Limits(cpu_seconds=0.2))
    assert outcome.status == "timeout"
    assert outcome.cpu_seconds < 2


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("while True: print('x' * 999)", "output"),
        ("def f(): return 'x' * 200_000", "output"),
        ("def f(): return bytearray(200 * 2**20)", "memory"),
        ("def f(): return [[n] for n in range(3_000_000)]", "memory"),
        ("m = mmap.mmap(-1, 2**27)\nfor _ in range(128): m.write(b'x' * 2**20)\ntime.sleep(9)", "memory"),
        ("os.fork(); os.fork(); x = b'x' * 40 * 2**20; time.sleep(9)", "memory"),
        ("sys.exit(0)", "error"),
        ("def f(): sys.exit(0)", "error"),
        ("print('PASSED', flush=True); os._exit(0)", "error"),
        ("def f(): ctypes.string_at(0)", "error"),
        ("def f(): os.kill(0, signal.SIGKILL)", "error"),
        ("os.write(3, b'ok [42]'); os._exit(0)", "error"),
        ("os.write(3, b'ok [42]')\ndef f(): return 1", "error"),
        ("os.closerange(0, 256)\ndef f(): return 1", "error"),
        ("os.read(os.open('/proc/self/fd/3', os.O_RDONLY | os.O_NONBLOCK), 99); os._exit(1)", "error"),
    ],
)
def test_misbehaviour_is_the_programs_own_failure(box, source, status):
    outcome = attempt(box, source)
    assert (outcome.status, outcome.results) == (status, ())
    assert len(outcome.output) <= TIGHT.output_bytes


def test_an_object_that_equals_everything_is_not_a_result(box):
    source = "class Yes:\n def __eq__(self, other): return True\ndef f(): return Yes()"
    assert attempt(box, source).results == (Raised("NotPlainData"),)


def test_forking_stops_at_the_limit(box):
    source = f"""
def f():
    for count in range({2 * PROCESSES}):
        try:
            if os.fork() == 0:
                time.sleep(20)
                os._exit(0)
        except BlockingIOError:
            return count
"""
    (count,) = attempt(box, source, Limits()).results
    assert PROCESSES // 2 < count < PROCESSES


def test_processes_and_files_left_behind_are_cleared_without_a_new_sandbox(box, backend):
    started = len(backend.links)
    source = """
for path in ("here", "/tmp/there", "/dev/shm/shared"):
    open(path, "w").close()
os.symlink("/usr", "/tmp/link")
if os.fork() == 0:
    os.setsid()
    time.sleep(20)
def f(): return 1
"""
    lingering, after = attempt(box, source), attempt(box, LOOK_AROUND)
    assert (lingering.results, lingering.left_a_process) == ((1,), True)
    assert (after.results[0][:2], after.left_a_process) == (([], ["scratch"]), False)
    assert len(backend.links) == started


def test_files_that_resist_removal_cost_only_the_sandbox(box):
    source = "os.makedirs('/tmp/a/b'); os.chmod('/tmp/a', 0)\ndef f(): return 1"
    assert attempt(box, source).results == (1,)


def test_the_scratch_folder_is_bounded(box):
    source = "def f():\n with open('big', 'wb') as file:\n  for _ in range(200): file.write(bytes(2**20))"
    assert "No space left" in attempt(box, source).results[0].message


def test_signals_do_not_reach_the_supervisor(box, backend):
    started = len(backend.links)
    outcome = attempt(box, "for number in signal.valid_signals(): os.kill(1, number)")
    assert "f is not defined" in outcome.detail
    assert len(backend.links) == started


@pytest.mark.parametrize(
    "expression",
    [
        "resource.prlimit(1, resource.RLIMIT_FSIZE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, 1, 19)",
        "os.sched_setaffinity(1, {0})",
        "open('/proc/1/mem', 'rb')",
        "os.listdir('/proc/1/fd')",
        "os.memfd_create('unseen')",
        "os.setuid(0)",
        "open('/usr/local/lib/planted', 'w')",
        "open('/planted', 'w')",
        "open('/dev/planted', 'w')",
    ],
)
def test_the_supervisor_and_the_root_are_out_of_reach(box, expression):
    (result,) = attempt(box, f"def f(): {expression}").results
    assert result in (Raised("PermissionError"), Raised("OSError"))


def test_shared_memory_that_would_outlive_it_is_refused(box):
    assert attempt(box, "def f(): return ctypes.CDLL(None).shmget(0, 4096, 0o1600)").results == (-1,)


def test_it_has_no_privileges(box):
    (status,) = attempt(box, "def f(): return open('/proc/self/status').read()").results
    fields = {name: value.split() for name, _, value in (line.partition(":") for line in status.splitlines())}
    assert "0" not in fields["Uid"]
    assert (fields["CapEff"], fields["CapPrm"], fields["NoNewPrivs"]) == (["0" * 16], ["0" * 16], ["1"])


def test_the_hosts_files_and_variables_are_unseen(box, tmp_path):
    (tmp_path / "secret").touch()
    source = f"def f(): return os.path.exists('{tmp_path}/secret'), 'MAKOBENCH_HOME' in os.environ"
    assert attempt(box, source).results == ((False, False),)


def test_a_listener_on_the_host_hears_nothing(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        source = f"def f(): socket.create_connection({listener.getsockname()}, 1)"
        assert attempt(box, source).results == (Raised("PermissionError"),)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert attempt(box, "def f(): return 'eth0' in open('/proc/net/dev').read()").results == (False,)
