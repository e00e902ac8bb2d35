import time

import pynvml
import pytest

from makobench.errors import BadInput, MakoError, RigFault
from makobench.fit.cards import Meter, live_cards
from makobench.fit.hardware import load_hardware
from makobench.fit.rig import write_hardware
from tests.support import nvml


@pytest.fixture
def gpus(monkeypatch):
    return nvml.install(monkeypatch, nvml.shipped_rig())


def fail_to_start(monkeypatch, code):
    def start():
        raise pynvml.NVMLError(code)

    monkeypatch.setattr(pynvml, "nvmlInit", start)


def test_no_driver_means_no_cards(gpus, monkeypatch, tmp_path):
    fail_to_start(monkeypatch, pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)
    assert live_cards() == []
    with pytest.raises(MakoError, match="No NVIDIA card"):
        write_hardware(tmp_path / "rig.toml", overwrite=False)


def test_a_broken_driver_is_not_a_machine_without_cards(gpus, monkeypatch):
    fail_to_start(monkeypatch, pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)
    with pytest.raises(RigFault, match="nvidia-smi"):
        live_cards()


def test_a_lost_card_stops_everything(gpus):
    gpus[2].lost = True
    with pytest.raises(RigFault, match="lost"):
        live_cards()


@pytest.mark.parametrize(
    ("visible", "uuids"), [("", []), ("-1", []), ("3, 0", ["GPU-5b", "GPU-3a"]), ("GPU-5a,1,", ["GPU-5a"])]
)
def test_cuda_visible_devices(gpus, monkeypatch, visible, uuids):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [card.uuid for card in live_cards()] == uuids


@pytest.mark.parametrize("visible", ["4", "GPU-5", "MIG-1"])
def test_a_visible_device_that_is_not_one_card(gpus, monkeypatch, visible):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with pytest.raises(RigFault, match=visible):
        live_cards()


def test_a_written_file_reads_back_and_ignores_a_passing_job(gpus, tmp_path):
    gpus[1].held, gpus[2].display = 20_000, True
    path = tmp_path / "new" / "rig.toml"
    written = write_hardware(path, overwrite=False)
    assert load_hardware(path) == written
    assert [(card.uuid, card.memory_mib, card.bandwidth_gb_s) for card in written.cards] == [
        ("GPU-3a", 23_584, 936),
        ("GPU-5a", 31_616, 1792),
        ("GPU-3b", 22_048, 936),
        ("GPU-5b", 31_616, 1792),
    ]
    with pytest.raises(BadInput, match="--force"):
        write_hardware(path, overwrite=False)


def test_the_meter_keeps_each_peak_and_sums_the_energy(gpus):
    gpus[0].millijoules = 5_000_000
    with Meter(["GPU-5a", "GPU-3a"]) as meter:
        gpus[1].held = 30_000
        deadline = time.monotonic() + 10
        while meter.usage()["peak_vram_mib"][0] == 1 and time.monotonic() < deadline:
            time.sleep(0.02)
        gpus[1].held, gpus[0].held = 5, 700
        gpus[0].millijoules += 3_600_000
        gpus[1].millijoules += 1_800_000
    assert meter.usage() == {"peak_vram_mib": [30_000, 700], "energy_wh": 1.5}


def test_what_nvml_does_not_give_is_unknown_not_zero(gpus):
    gpus[0].millijoules = None
    with Meter(["GPU-5a", "GPU-3a"]) as meter, Meter([]) as on_cpu:
        gpus[1].lost = True
    assert meter.usage() == {"peak_vram_mib": [1, 1], "energy_wh": None}
    assert on_cpu.usage() == {"peak_vram_mib": None, "energy_wh": None}


def test_a_card_that_we_may_not_use_is_left_out(gpus):
    gpus[0].forbidden = True
    assert [card.uuid for card in live_cards()] == [gpu.uuid for gpu in gpus[1:]]


def test_the_temperature_is_read_without_the_deprecated_call(gpus, monkeypatch):
    monkeypatch.delattr(pynvml, "nvmlDeviceGetTemperature")
    monkeypatch.setattr(pynvml, "nvmlDeviceGetTemperatureV", lambda gpu, sensor: 51)
    assert live_cards()[0].temperature == 51
