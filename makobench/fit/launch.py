"""What `run` tries to load, in order, until one does not run out of memory."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from makobench.catalog.cache import Report
from makobench.catalog.model import Candidate, Model
from makobench.engine.loading import Load, Shape, Share
from makobench.errors import EngineTooOld, MakoError, OutOfMemory, Rejected, RigFault
from makobench.fit.hardware import Hardware, load_hardware
from makobench.fit.host import cpu_shapes
from makobench.fit.placement import Device, useful
from makobench.fit.plan import Plan, Rung, device_json, plans
from makobench.fit.rig import open_rig, summary, wait_until_free

_DISTURBANCES = 3
_RELEASE_SECONDS = 5  # the driver may take this long to free our own engine's memory


@dataclass(frozen=True)
class Launch:
    candidate: Candidate
    notes: tuple[str, ...]  # for the row
    shapes: tuple[Shape, ...]
    devices: tuple[Device, ...] = ()  # none on the CPU
    hardware: str = "CPU"

    @property
    def context(self) -> int:
        return self.shapes[-1].context

    @property
    def uuids(self) -> list[str]:
        """Of the cards in use, for a `Meter`."""
        return [str(device.card.uuid) for device in self.devices]

    def load(self, path: Path) -> Load:
        layers = (len(device.layers) for device in self.devices)
        return Load(path, self.shapes, tuple(map(Share, self.uuids, layers)))

    def provenance(self) -> dict[str, Any]:
        devices, shapes = list(map(device_json, self.devices)), list(map(asdict, self.shapes))
        return {"hardware": self.hardware, "placement": devices, "shapes": shapes}


def launches(model: Model, hardware_file: Path | None, quant: str | None, report: Report) -> Iterator[Launch]:
    """The plan, then fewer slots, then the next rung down. Raises when nothing is left to try.

    Close the engine before asking for the next one: memory that it still held would look like another's.
    """
    if rig := open_rig(hardware_file, report):
        wait_until_free(rig, report)
    for plan in plans(model, rig or load_hardware(hardware_file), None, quant):
        if not plan.chosen:
            raise _refusal(plan)
        for launch in _narrowing(_launch(plan, plan.chosen, rig)):
            yield from _undisturbed(launch, rig, report)


def _undisturbed(launch: Launch, rig: Hardware | None, report: Report) -> Iterator[Launch]:
    """The launch, and the same again if it was another process that took the memory."""
    for _ in range(_DISTURBANCES):
        yield launch
        if not rig or wait_until_free(rig, report) <= _RELEASE_SECONDS:
            return
    raise RigFault("Another process keeps taking memory on the cards.", "End it: see `nvidia-smi`.")


def _launch(plan: Plan, rung: Rung, rig: Hardware | None) -> Launch:
    if rig:
        layout = rung.sizing.layout
        return Launch(rung.candidate, plan.notes, layout.shapes, layout.devices, summary(rig))
    shapes = cpu_shapes(rung.sizing.footprint, rung.context)
    return Launch(rung.candidate, (*plan.notes, "ran on the CPU"), shapes)


def _narrowing(launch: Launch) -> Iterator[Launch]:
    """The launch; then with three quarters of its slots, a half, a quarter, and a single slot."""
    narrower = (
        useful([replace(shape, slots=max(int(shape.slots * share), 1)) for shape in launch.shapes])
        for share in (1, 0.75, 0.5, 0.25, 0)
    )
    return (replace(launch, shapes=shapes) for shapes in dict.fromkeys(narrower))


def _refusal(plan: Plan) -> MakoError:
    if plan.engine_too_old:
        return EngineTooOld(plan.reason, "Try again after an upgrade.")
    if plan.verdict == "rejected":
        return Rejected(plan.reason, "Choose a chat model that the engine can load.")
    if failed := [rung.candidate.label for rung in plan.rungs if rung.out_of_memory]:
        return OutOfMemory(
            f"The model ran out of memory even with one slot, at {', '.join(failed)}.",
            "Check `nvidia-smi`, and that the hardware file does not overstate the cards.",
        )
    if plan.verdict == "no_quant":
        return MakoError(plan.reason, "Name another repo, or ask for one that it has with --quant.")
    return MakoError(plan.reason, "Test it through a host with --endpoint, or ask for less with --quant.")
