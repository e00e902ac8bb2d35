"""A stand-in for the NVIDIA driver, behind the real `pynvml` names."""

from dataclasses import dataclass
from types import SimpleNamespace

import pynvml

MIB = 2**20


@dataclass
class Gpu:
    name: str
    uuid: str
    total: int  # MiB
    bus_bits: int
    megahertz: int
    held: int = 1
    reserved: int = 450
    millijoules: int | None = 0
    display: bool = False
    lost: bool = False
    forbidden: bool = False

    def handle(self):
        if self.forbidden:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)
        return self

    def memory(self, version=None):
        if self.lost:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_GPU_IS_LOST)
        free = self.total - self.reserved - self.held
        return SimpleNamespace(total=self.total * MIB, free=free * MIB, used=self.held * MIB)

    def energy(self):
        if self.millijoules is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return self.millijoules


def rtx_5090(uuid, **changes):
    return Gpu("NVIDIA GeForce RTX 5090", uuid, 32_607, 512, 14_001, **changes)


def rtx_3090(uuid, **changes):
    return Gpu("NVIDIA GeForce RTX 3090", uuid, 24_576, 384, 9751, **changes)


def shipped_rig():
    """In bus order, which is not the hardware file's."""
    return [rtx_3090("GPU-3a"), rtx_5090("GPU-5a"), rtx_3090("GPU-3b"), rtx_5090("GPU-5b")]


def install(monkeypatch, gpus):
    """Make NVML report `gpus`, which the test may go on changing."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    calls = {
        "Init": lambda: None,
        "Shutdown": lambda: None,
        "DeviceGetCount": lambda: len(gpus),
        "DeviceGetHandleByIndex": lambda index: gpus[index].handle(),
        "DeviceGetHandleByUUID": lambda uuid: next(gpu for gpu in gpus if gpu.uuid == uuid),
        "DeviceGetName": lambda gpu: gpu.name,
        "DeviceGetUUID": lambda gpu: gpu.uuid,
        "DeviceGetMemoryInfo": Gpu.memory,
        "DeviceGetMemoryBusWidth": lambda gpu: gpu.bus_bits,
        "DeviceGetMaxClockInfo": lambda gpu, clock: gpu.megahertz,
        "DeviceGetTemperature": lambda gpu, sensor: 40,
        "DeviceGetDisplayActive": lambda gpu: int(gpu.display),
        "DeviceGetTotalEnergyConsumption": Gpu.energy,
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", call)
    return gpus
