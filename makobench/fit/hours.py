"""An estimate of how long the main suite takes, to rank layouts and set expectations."""

from dataclasses import dataclass

from makobench.fit.memory import Footprint
from makobench.fit.placement import Layout

# Fitted to the speeds of seven models on an H200. A card's arithmetic is taken to follow its bandwidth.
BANDWIDTH_REACHED = 0.67
STEP_OPERATIONS_PER_BYTE = 28
LAYER_SECONDS = 78e-6  # to launch one layer's kernels
LOGIT_SECONDS = 0.82e-9  # to copy one logit off the card, and weigh it
PROMPT_OPERATIONS_PER_BYTE = 75  # assumed: a prompt's large batches use a card better


@dataclass(frozen=True)
class Replies:
    count: int
    prompt: int  # tokens not yet in the cache
    reply: int


# The counts and prompts are the suite's, rounded. The lengths of replies are assumed.
DIRECT = (Replies(1680, 250, 200), Replies(25, 12_000, 600))
REASONING = (
    Replies(1344, 250, 1200),
    Replies(286, 250, 5000),
    Replies(50, 250, 16_000),
    Replies(25, 12_000, 6000),
)


@dataclass(frozen=True)
class Hours:
    direct: float  # for a model that answers at once
    reasoning: float  # for one that thinks first


def estimate_hours(footprint: Footprint, layout: Layout) -> Hours:
    direct, reasoning = (
        sum(_seconds(footprint, layout, replies) for replies in workload) / 3600
        for workload in (DIRECT, REASONING)
    )
    return Hours(direct, reasoning)


def step_seconds(footprint: Footprint, layout: Layout, slots: int, tokens: int) -> float:
    """One more token for each of `slots` sequences that hold `tokens`. The cards work in turn."""
    unread = (1 - footprint.routed) ** slots  # the experts that no sequence calls for
    seconds = LAYER_SECONDS * len(footprint.layers) + LOGIT_SECONDS * footprint.vocabulary * slots
    for device in layout.devices:
        layers = footprint.layers[device.layers.start : device.layers.stop]
        read = sum(layer.weights - unread * layer.experts for layer in layers)
        read += slots * sum(layer.cache.kv(tokens) + 2 * layer.cache.state for layer in layers)
        seconds += read / (BANDWIDTH_REACHED * device.card.bandwidth_gb_s * 1e9)
    return seconds + slots * _arithmetic_seconds(footprint, layout, STEP_OPERATIONS_PER_BYTE)


def _arithmetic_seconds(footprint: Footprint, layout: Layout, operations_per_byte: float) -> float:
    """For one token."""
    return sum(
        2 * footprint.layers[layer].parameters / (operations_per_byte * device.card.bandwidth_gb_s * 1e9)
        for device in layout.devices
        for layer in device.layers
    )


def _seconds(footprint: Footprint, layout: Layout, replies: Replies) -> float:
    context = layout.shapes[-1].context
    prompt = min(replies.prompt, context)
    reply = min(replies.reply, context - prompt)
    slots = min(layout.slots(prompt + reply), replies.count)
    writing = reply * step_seconds(footprint, layout, slots, prompt + reply // 2) / slots
    reading = prompt * _arithmetic_seconds(footprint, layout, PROMPT_OPERATIONS_PER_BYTE)
    return replies.count * (reading + writing)
