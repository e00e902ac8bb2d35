"""Continuous batching. What goes into each step follows from the order of the requests, never from timing."""

import math
from dataclasses import dataclass, field
from random import Random

from makobench.engine.loading import STEP_TOKENS, Shape
from makobench.engine.messages import Finish, Sampler
from makobench.engine.native.binding import Context, Feed, Logits, Weights
from makobench.engine.native.sampling import is_looping, sample
from makobench.engine.native.slots import WORTH_SHARING, Slots, shared_length

HEADROOM = 256  # a reply starts in a slot only with this much room, unless no longer slot exists
LOOP_CHECK_EVERY = 16


@dataclass(eq=False)
class Generation:
    conversation: str
    tokens: list[int]  # the prompt, then the reply so far
    stable: int  # leading tokens that the conversation's next prompt will share
    max_tokens: int
    sampler: Sampler
    rng: Random
    prompt_length: int = field(init=False)
    cached: int | None = None  # prompt tokens that did not need computing
    fork: int = 0  # leading tokens that the next request in line shares
    finish: Finish | None = None
    broken: bool = False  # its logits were not numbers

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)

    @property
    def reply(self) -> list[int]:
        return self.tokens[self.prompt_length :]


class Batcher:
    def __init__(self, weights: Weights, shapes: tuple[Shape, ...]) -> None:
        self._weights = weights
        self._shapes = shapes
        self.limit = min(shapes[-1].context, weights.trained_context or shapes[-1].context)
        self.generated = 0
        self.users_turn: list[int] = []  # the tokens that open it
        self._slots: Slots | None = None
        self._waiting: list[Generation] = []
        self._active: dict[int, Generation] = {}
        self._last_slot: dict[str, int] = {}  # of the conversations whose turn ended in the last step
        self._finished: list[Generation] = []

    @property
    def idle(self) -> bool:
        return not (self._waiting or self._active or self._finished)

    def add(self, generation: Generation) -> None:
        if generation.prompt_length >= self.limit:
            generation.finish = "no_room"
            self._finished.append(generation)
        elif generation.conversation in self._last_slot:
            self._waiting.insert(0, generation)
        else:
            self._waiting.append(generation)

    def release(self) -> None:
        """Give the cache's memory back."""
        if self._slots:
            self._slots.context.close()
        self._slots = None
        self._last_slot.clear()

    def step(self) -> list[Generation]:
        """Process one batch, and return the generations that have ended."""
        if not self._finished:
            slots = self._slots if self._active and self._slots else self._reshape()
            self._admit(slots)
            self._close_gaps(slots)
            feeds = self._feeds(slots)
            predicting = [feed.slot for feed in feeds if feed.predict]
            for slot, logits in zip(predicting, slots.process(feeds), strict=True):
                self._extend(slot, logits, slots.context.shape)
            if not self._weights.cuttable:
                self._save_states(slots, feeds)
        finished, self._finished = self._finished, []
        return finished

    def _longest(self, generation: Generation) -> int:
        return min(generation.prompt_length + generation.max_tokens, self.limit)

    def _fits(self, generation: Generation, shape: Shape) -> bool:
        return min(len(generation.tokens) + HEADROOM, self._longest(generation)) <= shape.context

    def _reshape(self) -> Slots:
        """With nothing under way, move to as much as is needed of the widest shape that has work."""
        shape = next(s for s in self._shapes if any(self._fits(g, s) for g in self._waiting))
        lengths = [self._longest(g) for g in self._waiting if self._fits(g, shape)]
        wanted = Shape(
            min(shape.slots, len(lengths)), min(shape.context, math.ceil(max(lengths) / 256) * 256)
        )
        held = self._slots.context.shape if self._slots else Shape(0, 0)
        if self._slots is None or held.context < wanted.context or held.slots < wanted.slots:
            self.release()
            self._slots = Slots(Context(self._weights, wanted), self._weights.cuttable)
        return self._slots

    def _admit(self, slots: Slots) -> None:
        shape = slots.context.shape
        while self._waiting and len(self._active) < shape.slots:
            ready = (g for g in self._waiting if self._fits(g, shape))
            if (generation := next(ready, None)) is None:
                break
            slot = self._last_slot.get(generation.conversation)
            if slot is None:
                if self._should_wait(generation, slots):
                    break
                slot = min(set(range(shape.slots)) - set(self._active))
                follower = next(ready, None)
                generation.fork = shared_length(generation.tokens, follower.tokens[:-1]) if follower else 0
            self._waiting.remove(generation)
            self._active[slot] = generation
            kept = slots.prepare(slot, generation.tokens)
            if generation.fork < kept + WORTH_SHARING:
                generation.fork = 0
            if generation.cached is None:
                generation.cached = kept
        self._last_slot.clear()

    def _should_wait(self, generation: Generation, slots: Slots) -> bool:
        """Whether the step is full, or another slot is about to compute this prompt's beginning."""
        unread = 0
        for slot, other in self._active.items():
            done = slots.length(slot)
            if len(other.tokens) - done > 1:
                unread += len(other.tokens) - done
                if shared_length(other.tokens, generation.tokens) >= done + WORTH_SHARING:
                    return True
        return unread >= STEP_TOKENS

    def _close_gaps(self, slots: Slots) -> None:
        """Each run of adjacent slots costs one pass over the weights, so keep the busy ones together."""
        if any(self._fits(generation, slots.context.shape) for generation in self._waiting):
            return
        while (last := max(self._active)) - (first := min(self._active)) >= len(self._active):
            gap = min(set(range(first, last)) - set(self._active))
            slots.move(last, gap)
            self._active[gap] = self._active.pop(last)

    def _feeds(self, slots: Slots) -> list[Feed]:
        """A token for every slot, and chunks of the prompts that are still being read."""
        feeds, room = [], STEP_TOKENS
        for slot, generation in sorted(self._active.items()):
            start = slots.length(slot)
            end = min(len(generation.tokens), start + 1 + room)
            if not self._weights.cuttable:
                end = min([end, *(mark for mark in (generation.stable, generation.fork) if mark > start)])
            room -= end - start - 1
            feeds.append(Feed(slot, start, generation.tokens[start:end], end == len(generation.tokens)))
        return feeds

    def _save_states(self, slots: Slots, feeds: list[Feed]) -> None:
        for feed in feeds:
            if generation := self._active.get(feed.slot):
                if slots.length(feed.slot) == generation.stable:
                    slots.checkpoint(feed.slot)
                if slots.length(feed.slot) == generation.fork:
                    slots.mark_fork(feed.slot)

    def _never_ends(self, generation: Generation, length: int) -> bool:
        if 0 < (count := len(self.users_turn)) <= length and generation.tokens[-count:] == self.users_turn:
            return True
        return length % LOOP_CHECK_EVERY == 0 and is_looping(generation.reply)

    def _extend(self, slot: int, logits: Logits, shape: Shape) -> None:
        generation = self._active[slot]
        if suppressed := self._weights.vocabulary.suppressed:
            logits[suppressed] = float("-inf")
        token = sample(logits, generation.sampler, generation.rng, generation.tokens)
        self.generated += 1
        if token is None or self._weights.vocabulary.ends_turn(token):
            generation.finish, generation.broken = "stop", token is None
        else:
            generation.tokens.append(token)
            length = len(generation.tokens) - generation.prompt_length
            if length >= generation.max_tokens or len(generation.tokens) >= self.limit:
                generation.finish = "length"
            elif self._never_ends(generation, length):
                generation.finish = "loop"

        if generation.finish:
            self._last_slot[generation.conversation] = slot
            self._finished.append(self._active.pop(slot))
        elif len(generation.tokens) >= shape.context:
            self._waiting.append(self._active.pop(slot))  # it carries on in a shape with longer slots
