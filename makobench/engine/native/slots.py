"""What each slot's cache holds, and how to reuse it for a new prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from makobench.engine.native.binding import Context, Feed, Logits

WORTH_SHARING = 32  # tokens; a shorter prefix is quicker to compute than to copy


def shared_length(a: list[int], b: list[int]) -> int:
    """The length of the common prefix, by bisection: slices compare at C speed."""
    low, high = 0, min(len(a), len(b))
    if a[:8] != b[:8]:
        high = min(high, 8)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


@dataclass
class _Saved:
    tokens: list[int]
    state: bytearray

    def begins(self, prompt: list[int]) -> bool:
        return len(self.tokens) < len(prompt) and prompt[: len(self.tokens)] == self.tokens


@dataclass
class _Slot:
    tokens: list[int] = field(default_factory=list)
    checkpoint: _Saved | None = None


class Slots:
    """A plain cache is cut back and copied at will. Any other is rewound to a state that we saved."""

    def __init__(self, context: Context, cuttable: bool) -> None:
        self.context = context
        self._cuttable = cuttable
        self._slots = [_Slot() for _ in range(context.shape.slots)]
        self._fork: _Saved | None = None

    def length(self, slot: int) -> int:
        return len(self._slots[slot].tokens)

    def process(self, feeds: Sequence[Feed]) -> list[Logits]:
        for feed in feeds:
            self._slots[feed.slot].tokens += feed.tokens
        return self.context.process(feeds)

    def prepare(self, slot: int, prompt: list[int]) -> int:
        """Leave in the slot as much of the prompt as has been computed anywhere, short of its last token."""
        kept = self._cut_back(slot, prompt) if self._cuttable else self._rewind(slot, prompt)
        if not self.context.cut(slot, kept):
            kept = 0
            self.context.cut(slot, 0)
        self._slots[slot].tokens = prompt[:kept]
        if (saved := self._slots[slot].checkpoint) and not (
            saved.begins(prompt) and len(saved.tokens) <= kept
        ):
            self._slots[slot].checkpoint = None
        return kept

    def _cut_back(self, slot: int, prompt: list[int]) -> int:
        lengths = [min(shared_length(other.tokens, prompt), len(prompt) - 1) for other in self._slots]
        if max(lengths) < lengths[slot] + WORTH_SHARING:
            return lengths[slot]
        self.context.copy(lengths.index(max(lengths)), slot)
        return max(lengths)

    def _rewind(self, slot: int, prompt: list[int]) -> int:
        held = self._slots[slot]
        if held.tokens and _Saved(held.tokens, bytearray()).begins(prompt):
            return len(held.tokens)
        own = len(held.checkpoint.tokens) if held.checkpoint and held.checkpoint.begins(prompt) else 0
        if self._fork and self._fork.begins(prompt) and len(self._fork.tokens) > own:
            self.context.restore(slot, self._fork.state)
            return len(self._fork.tokens)
        if held.checkpoint and own:
            self.context.restore(slot, held.checkpoint.state, partial=True)
        return own

    def checkpoint(self, slot: int) -> None:
        """Remember this point for the conversation's next turn."""
        held = self._slots[slot]
        held.checkpoint = _Saved(held.tokens.copy(), self.context.save(slot, partial=True))

    def mark_fork(self, slot: int) -> None:
        """Remember this point for other prompts that begin the same way."""
        self._fork = _Saved(self._slots[slot].tokens.copy(), self.context.save(slot))

    def move(self, source: int, target: int) -> None:
        if self._cuttable:
            self.context.copy(source, target)
        elif self._slots[source].tokens:
            self.context.restore(target, self.context.save(source))
        else:
            self.context.cut(target, 0)
        self.context.cut(source, 0)
        self._slots[target], self._slots[source] = self._slots[source], _Slot()
