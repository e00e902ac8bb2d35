"""Hidden tests. Our reference gives the expected values on the host; only the inputs enter the sandbox."""

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from makobench.sandbox.base import Limits, Program, Sandbox
from makobench.sandbox.values import brief, same
from makobench.tasks.item import Grade
from makobench.text import one_line

Call = tuple[Any, ...]

CPU_FLOOR = 10.0  # seconds for one batch of tests
CPU_FACTOR = 20  # times what the reference took


def show_call(function: str, call: Sequence[Any]) -> str:
    return f"{function}({', '.join(map(brief, call))})"


def load_ours(source: str, function: str) -> Callable[..., Any]:
    """Run a program that we wrote on the host, and give its function. Never for a model's code."""
    namespace: dict[str, Any] = {"__name__": "reference"}
    exec(source, namespace)
    # A copy, as in the sandbox, so that a program which changes its arguments cannot change the tests.
    return lambda *call: namespace[function](*pickle.loads(pickle.dumps(call)))


def describe_call(function: str, call: Call, expected: Any, got: Any) -> str:
    return f"{show_call(function, call)} gave {brief(got)}, not {brief(expected)}"


@dataclass(frozen=True)
class Tests:
    """One batch of calls to `function`, which the answer or our `driver` defines."""

    reference: str
    function: str
    make_calls: Callable[[], list[Call]]
    driver: str = ""
    describe: Callable[[str, Call, Any, Any], str] = describe_call

    @cached_property
    def calls(self) -> list[Call]:
        return self.make_calls()

    @cached_property
    def expected(self) -> tuple[list[Any], float]:
        """The reference's results, and the CPU seconds that it took."""
        calls, start = self.calls, time.thread_time()
        function = load_ours(self.reference + self.driver, self.function)
        return [function(*call) for call in calls], time.thread_time() - start

    def failure(self, code: str, sandbox: Sandbox) -> Grade | None:
        if not self.calls:
            return None
        expected, seconds = self.expected
        limits = Limits(cpu_seconds=max(CPU_FLOOR, CPU_FACTOR * seconds), memory_mib=1024)
        outcome = sandbox.run(Program(code, self.function, self.calls, self.driver, limits=limits))
        if outcome.status == "timeout":
            return Grade(0.0, f"it ran past {limits.cpu_seconds:.0f} s of CPU time", code, timed_out=True)
        if outcome.status != "ok":
            return Grade(0.0, one_line(f"the program failed ({outcome.status}): {outcome.detail}"), code)
        wrong = [
            case for case in zip(self.calls, expected, outcome.results, strict=True) if not same(*case[1:])
        ]
        if not wrong:
            return Grade(0.0, "the program left a process running", code) if outcome.left_a_process else None
        shortest = min(wrong, key=lambda case: len(repr(case[0])))
        told = self.describe(self.function, *shortest)
        return Grade(0.0, f"failed {len(wrong)} of {len(expected)} hidden tests: {told}", code)


def grade_code(code: str, batches: Sequence[Tests], sandbox: Sandbox) -> Grade:
    """1 if every test passes. A later batch is built and run only when the earlier ones have passed."""
    for batch in batches:
        if failure := batch.failure(code, sandbox):
            return failure
    return Grade(1.0, f"passed all {sum(len(batch.calls) for batch in batches)} hidden tests", code)


def fenced(code: str) -> str:
    return f"```python\n{code.rstrip()}\n```"
