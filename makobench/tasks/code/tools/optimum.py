"""What the families that ask for a cheapest plan have in common.

Telling a hard problem from an easy one takes a search, so a problem is not drawn until it is first needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from makobench.engine.messages import ToolCall
from makobench.tasks.code.tools.item import Turn
from makobench.tasks.code.tools.specs import Spec
from makobench.tasks.code.tools.world import World

_TRIES = 40  # at a hard problem; a handful is usual


class Problem(Protocol):
    def facts(self) -> list[tuple[ToolCall, Any]]:
        """Every read, with its result."""

    def writes(self) -> list[ToolCall]:
        """The calls that carry out a cheapest plan."""

    def hard(self) -> bool:
        """Whether it defeats the kind of search that can be done by hand."""


P = TypeVar("P", bound=Problem)


def hard_problem(rng: Random, draw: Callable[[Random], P]) -> Callable[[], P]:
    """Gives, when called, the first hard problem that is drawn, or any one if none turns up."""
    seed = rng.getrandbits(64)

    @cache
    def problem() -> P:
        own = Random(seed)
        tried = (draw(own) for _ in range(_TRIES))
        return next((each for each in tried if each.hard()), None) or draw(own)

    return problem


class Planning(World, Generic[P]):
    def __init__(self, specs: Sequence[Spec], problem: Callable[[], P]) -> None:
        super().__init__(specs, [])
        self.problem = problem

    def read(self, call: ToolCall) -> Any:
        return next(result for known, result in self.problem().facts() if known == call)

    def admit(self, tool: str) -> None:
        """No write is wrong in itself, since several plans may be the cheapest."""


@dataclass
class Steps(Sequence[Turn]):
    """A right way through: all the reads, then all the writes."""

    problem: Callable[[], Problem]

    def __len__(self) -> int:
        return 2

    def __getitem__(self, at: Any) -> Any:
        return [[call for call, _ in self.problem().facts()], self.problem().writes()][at]
