"""Load a model as planned, and set the plan against the engine's dry run and against NVML.

Usage: python scripts/check_rig.py MODEL [--hardware FILE] [--quant Q]
Exits 1 if the load runs out of memory, or a card uses more than the plan allowed it.
"""

import argparse
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from makobench.catalog.fetch import fetch
from makobench.catalog.header import read_header
from makobench.catalog.resolve import resolve
from makobench.engine.base import Job
from makobench.engine.loading import Load
from makobench.engine.local import LocalEngine
from makobench.engine.messages import Message, Request, Sampler
from makobench.engine.offline import dry_run
from makobench.errors import MakoError
from makobench.fit.cards import Meter, live_cards
from makobench.fit.hours import step_seconds
from makobench.fit.launch import Launch, launches
from makobench.fit.memory import Footprint, footprint_of
from makobench.fit.placement import Layout
from makobench.fit.rig import CUDA_MOST_MIB

REPLY_TOKENS = 256


def compare_buffers(load: Load, footprint: Footprint, launch: Launch) -> None:
    held = {f"CUDA{index}": device.layers for index, device in enumerate(launch.devices)}
    print(f"\n{'MiB, header / dry run':24}{'weights':>18}{'cache':>18}{'compute':>18}")
    for shape, buffers in zip(load.shapes, dry_run(load), strict=True):
        for name, layers in (held or {"CPU": range(len(footprint.layers))}).items():
            ours, theirs = vars(footprint.need(layers, shape)), vars(buffers[name])
            cells = "".join(f"{f'{ours[part]:,.0f} / {theirs[part]:,.0f}':>18}" for part in ours)
            print(f"{f'{name} {shape.slots} x {shape.context:,}':24}{cells}")


def tokens_a_second(engine: LocalEngine, replies: int) -> float:
    for number in range(replies):
        asked = Message("user", f"Write a long story about lighthouse number {number}.")
        engine.submit(Job(f"{replies}-{number}", Request((asked,), max_tokens=REPLY_TOKENS), seed=number))
    started, finished, tokens = time.perf_counter(), 0, 0
    while finished < replies:
        progress = engine.advance()
        finished += len(progress.finished)
        tokens += progress.tokens
    return tokens / (time.perf_counter() - started)


def fill_every_shape(load: Load) -> None:
    """Any shape may be the largest, and a load holds each too briefly for the meter to see."""
    print()
    for shape in load.shapes if load.shares else load.shapes[-1:]:
        with closing(LocalEngine(replace(load, shapes=(shape,)), Sampler())) as engine:
            checks = engine.checks(thorough=bool(load.shares))
        for check in checks:
            if shape == load.shapes[-1] or not check.passed:
                print(f"{'ok  ' if check.passed else 'FAIL'} {check.name}: {check.evidence}")


def compare_speed(load: Load, footprint: Footprint, launch: Launch) -> None:
    print()
    with closing(LocalEngine(load, Sampler())) as engine:
        for replies in sorted({1, load.shapes[0].slots}):
            line = f"{replies:3} at once: {tokens_a_second(engine, replies):,.0f} tokens a second"
            if launch.devices:
                step = step_seconds(footprint, Layout(launch.devices, load.shapes), replies, REPLY_TOKENS)
                line += f"; the estimate of hours assumes {replies / step:,.0f}"
            print(line)


def measure(load: Load, footprint: Footprint, launch: Launch) -> bool:
    """Whether every card kept within its plan."""
    before = {card.uuid: card.held_mib for card in live_cards()}
    with Meter(launch.uuids) as meter:
        fill_every_shape(load)
        compare_speed(load, footprint, launch)
    usage, within = meter.usage(), True
    for device, peak in zip(launch.devices, usage["peak_vram_mib"] or (), strict=True):
        used = peak - before[str(device.card.uuid)]
        within &= used <= device.need_mib + CUDA_MOST_MIB
        print(
            f"{device.card.name}: planned {device.need_mib + CUDA_MOST_MIB:,} MiB, measured {used:,}. "
            f"The plan is {device.need.total:,.0f} of buffers, {device.margin_mib} of margin and "
            f"{CUDA_MOST_MIB} for CUDA; {used - device.need.total:,.0f} were used beyond the buffers."
        )
    print(f"Energy: {usage['energy_wh']} Wh" if launch.devices else "No cards: VRAM and energy not measured.")
    return within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--hardware", type=Path)
    parser.add_argument("--quant")
    asked = parser.parse_args()
    launch = next(launches(resolve(asked.model), asked.hardware, asked.quant, print))
    fetched = fetch(launch.candidate, print)
    load = launch.load(fetched.path)
    footprint = footprint_of(read_header(load.path))
    print(f"{launch.candidate.label} on {launch.hardware}")
    compare_buffers(load, footprint, launch)
    return 0 if measure(load, footprint, launch) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except MakoError as error:
        sys.exit(f"Error: {error}")
