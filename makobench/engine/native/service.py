"""The child process: it answers its parent's calls, one at a time."""

import os
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random

from makobench.engine.base import Check
from makobench.engine.loading import Backend, Buffers, Load
from makobench.engine.native import binding, diagnostics
from makobench.engine.native.batcher import Batcher, Generation
from makobench.engine.native.slots import shared_length
from makobench.engine.wire import Advance, Completion, Loaded, Order
from makobench.errors import MakoError

REPORT_SECONDS = 1.0


class Service:
    def backend(self) -> Backend:
        return binding.backend()

    def quantize(self, source: Path, target: Path, quant: str) -> None:
        binding.quantize(source, target, quant)

    def dry_run(self, load: Load) -> list[dict[str, Buffers]]:
        weights = binding.Weights(load.path, load.shares, dry=True)
        return [binding.Context(weights, shape).buffers() for shape in load.shapes]

    def load(self, load: Load) -> Loaded:
        self._shapes = load.shapes
        self._weights = weights = binding.Weights(load.path, load.shares)
        self._batcher = Batcher(weights, load.shapes)
        if weights.on_gpu:
            for shape in load.shapes:  # better to run out of memory now than hours into the run
                binding.Context(weights, shape).close()
        vocabulary = weights.vocabulary
        return Loaded(
            binding.backend(),
            weights.template(),
            weights.template("tool_use"),
            vocabulary.decode([vocabulary.bos]),
            vocabulary.decode([vocabulary.eos]),
            self._batcher.limit,
            weights.guessed_pretokenizer,
        )

    def watch_for(self, between_turns: str) -> None:
        """A file whose turns never end would otherwise play both sides up to the output limit."""
        vocabulary = self._weights.vocabulary
        tokens = vocabulary.encode(between_turns)
        # Past the end-of-turn token itself, which is what such a file has wrong.
        start = next((n for n, token in enumerate(tokens) if n and vocabulary.is_control(token)), len(tokens))
        self._batcher.users_turn = tokens[start:]

    def checks(self, prompt: str, fill: int) -> list[Check]:
        self._batcher.release()
        return [
            diagnostics.one_bos(self._weights.vocabulary, prompt),
            diagnostics.round_trip(self._weights.vocabulary),
            *diagnostics.numerics(self._weights, self._shapes[0]),
            diagnostics.context_fills(self._weights, self._shapes[-1], fill),
        ]

    def advance(self, orders: list[Order]) -> Advance:
        """Stops at the first step that ends a reply, so that the parent can refill its slot at once."""
        began, before = time.monotonic(), self._batcher.generated
        for order in orders:
            self._batcher.add(self._generation(order))
        finished: list[Generation] = []
        while not (finished or self._batcher.idle):
            finished = self._batcher.step()
            if time.monotonic() - began > REPORT_SECONDS:
                break
        completions = [self._completion(generation) for generation in finished]
        return Advance(completions, self._batcher.generated - before, time.monotonic() - began)

    def _generation(self, order: Order) -> Generation:
        encode = self._weights.vocabulary.encode_prompt
        tokens, stable = encode(order.prompt), 0
        if not self._weights.cuttable:
            # One short, as the last token may merge with whatever follows it next time.
            stable = shared_length(tokens, encode(order.prompt[: order.stable])) - 1
        return Generation(
            order.conversation, tokens, stable, order.max_tokens, order.sampler, Random(order.seed)
        )

    def _completion(self, generation: Generation) -> Completion:
        assert generation.finish
        return Completion(
            generation.conversation,
            self._weights.vocabulary.decode(generation.reply),
            generation.finish,
            generation.broken,
            generation.prompt_length,
            generation.cached or 0,
            len(generation.reply),
        )


def serve(parent: Connection) -> None:
    last_beat = time.monotonic()

    def beat() -> None:
        nonlocal last_beat
        if time.monotonic() - last_beat > REPORT_SECONDS:
            last_beat = time.monotonic()
            try:
                parent.send(("alive", None))
            except OSError:
                os._exit(0)  # the parent is gone, and an exception cannot leave a C callback

    binding.start(beat)
    service = Service()
    while True:
        name, arguments = parent.recv()
        try:
            parent.send(("result", getattr(service, name)(*arguments)))
        except MakoError as error:
            parent.send(("error", error))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
