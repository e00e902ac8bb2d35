"""The NVIDIA cards of this machine, through NVML."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import pynvml

from makobench.errors import RigFault
from makobench.files import MIB

_SAMPLE_SECONDS = 0.25
_NO_DRIVER = (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)


@dataclass(frozen=True)
class LiveCard:
    name: str
    uuid: str
    total_mib: int
    free_mib: int
    held_mib: int  # by processes; the driver's own reserve is neither free nor held
    temperature: int | None  # in °C
    bandwidth_gb_s: int | None
    has_display: bool


def live_cards() -> list[LiveCard]:
    """The cards that CUDA_VISIBLE_DEVICES allows, as nvidia-smi numbers them. None without a driver."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is not None and chosen.strip() in ("", "-1"):
        return []
    try:
        with _nvml():
            cards = [_read(handle) for handle in _handles()]
    except pynvml.NVMLError as error:
        if error.value in _NO_DRIVER:
            return []
        raise RigFault(
            f"The NVIDIA driver cannot reach a card: {error}.",
            "Check `nvidia-smi`. A lost card or a newly updated driver needs a restart of the machine.",
        ) from None
    if chosen is None or not cards:
        return cards
    return list(dict.fromkeys(_named(entry.strip(), cards) for entry in chosen.split(",") if entry.strip()))


def _handles() -> Iterator[Any]:
    """NVML also counts the cards that a container or a service may not use."""
    for index in range(pynvml.nvmlDeviceGetCount()):
        try:
            yield pynvml.nvmlDeviceGetHandleByIndex(index)
        except pynvml.NVMLError as error:
            if error.value != pynvml.NVML_ERROR_NO_PERMISSION:
                raise


def _named(entry: str, cards: list[LiveCard]) -> LiveCard:
    found = [card for index, card in enumerate(cards) if entry == str(index) or card.uuid.startswith(entry)]
    if len(found) != 1:
        raise RigFault(
            f"CUDA_VISIBLE_DEVICES lists '{entry}', which is not one card of this machine.",
            "Use the numbers or GPU UUIDs that `nvidia-smi -L` shows, or unset it.",
        )
    return found[0]


@contextmanager
def _nvml() -> Iterator[None]:
    pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def _optional(query: Callable[..., Any], *arguments: Any) -> Any:
    """None where this card or driver does not offer the figure."""
    try:
        return query(*arguments)
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_GPU_IS_LOST:
            raise
        return None


def _memory(handle: Any) -> Any:
    return pynvml.nvmlDeviceGetMemoryInfo(handle, version=pynvml.nvmlMemory_v2)


def _temperature(handle: Any) -> int | None:
    """CUDA 14 drops the first call, and older drivers lack the second."""
    names = ("nvmlDeviceGetTemperature", "nvmlDeviceGetTemperatureV")
    queries = (getattr(pynvml, name) for name in names if hasattr(pynvml, name))
    readings = (_optional(query, handle, pynvml.NVML_TEMPERATURE_GPU) for query in queries)
    return next((reading for reading in readings if reading is not None), None)


def _read(handle: Any) -> LiveCard:
    memory = _memory(handle)
    bits = _optional(pynvml.nvmlDeviceGetMemoryBusWidth, handle)
    megahertz = _optional(pynvml.nvmlDeviceGetMaxClockInfo, handle, pynvml.NVML_CLOCK_MEM)
    return LiveCard(
        name=pynvml.nvmlDeviceGetName(handle),
        uuid=pynvml.nvmlDeviceGetUUID(handle),
        total_mib=memory.total // MIB,
        free_mib=memory.free // MIB,
        held_mib=memory.used // MIB,
        temperature=_temperature(handle),
        # Two transfers a cycle, eight bits a byte.
        bandwidth_gb_s=round(bits * megahertz / 4000) if bits and megahertz else None,
        has_display=bool(_optional(pynvml.nvmlDeviceGetDisplayActive, handle)),
    )


class Meter:
    """Watches cards while a model runs. A figure that NVML does not give is None, and never stops the run."""

    def __init__(self, uuids: Sequence[str]) -> None:
        self._uuids = list(uuids)
        self._handles: list[Any] = []
        self._peaks: dict[int, int] = {}
        self._first: dict[int, int] = {}  # millijoules since the driver was loaded
        self._last: dict[int, int] = {}
        self._stop = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self._uuids:
            with suppress(pynvml.NVMLError):
                self._stack.enter_context(_nvml())
                self._handles = [pynvml.nvmlDeviceGetHandleByUUID(uuid) for uuid in self._uuids]
                self._sample()
                watcher = threading.Thread(target=self._watch, daemon=True)
                watcher.start()
                self._stack.callback(watcher.join)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._stack.close()

    def usage(self) -> dict[str, Any]:
        """So far: `peak_vram_mib` for each card, in the order given, and `energy_wh` for them all."""
        cards = range(len(self._uuids))
        metered = cards and all(card in self._last for card in cards)
        used = sum(self._last[card] - self._first[card] for card in cards) if metered else None
        return {
            "peak_vram_mib": [self._peaks.get(card) for card in cards] if self._peaks else None,
            "energy_wh": None if used is None else round(used / 3.6e6, 3),
        }

    def _watch(self) -> None:
        while not self._stop.wait(_SAMPLE_SECONDS):
            self._sample()
        self._sample()

    def _sample(self) -> None:
        for card, handle in enumerate(self._handles):
            with suppress(pynvml.NVMLError):
                self._peaks[card] = max(self._peaks.get(card, 0), _memory(handle).used // MIB)
                energy = pynvml.nvmlDeviceGetTotalEnergyConsumption(handle)
                self._first.setdefault(card, energy)
                self._last[card] = energy
