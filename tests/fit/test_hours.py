from dataclasses import replace

import pytest

from makobench.catalog.header import read_header
from makobench.fit.hardware import Card, Hardware
from makobench.fit.hours import step_seconds
from makobench.fit.memory import footprint_of
from makobench.fit.placement import layouts
from tests.support import synthetic

H200 = Hardware(cards=(Card(name="NVIDIA H200", memory_mib=140_000, bandwidth_gb_s=4814),))


# Tokens a second with 1 and with 64 replies at once, as docs/measurements.md has them.
@pytest.mark.parametrize(
    ("spec", "alone", "together"),
    [
        (synthetic.DENSE_8B, 225, 3243),
        (replace(synthetic.HYBRID_27B, layers=12), 300, 2466),
        (replace(synthetic.MOE_30B, layers=12), 754, 5646),
    ],
)
def test_the_assumed_speed_is_near_the_measured_one(tmp_path, spec, alone, together):
    header = read_header(synthetic.write_gguf(tmp_path / "m.gguf", spec))
    footprint = footprint_of(header)
    (layout,) = layouts(footprint, H200, 32_768)
    assumed = [slots / step_seconds(footprint, layout, slots, 256) for slots in (1, 64)]
    assert assumed == pytest.approx([alone, together], rel=0.2)
