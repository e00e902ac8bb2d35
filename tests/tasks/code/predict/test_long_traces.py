import subprocess
import sys

import pytest

from makobench.tasks.code.predict import coroutines, pipelines

FAMILIES = [coroutines.FAMILY, pipelines.FAMILY]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_program_run_as_a_script_prints_the_key_and_nothing_else(family):
    """Generators that are still suspended at the end are closed, which must print nothing."""
    for item in family.items(1):
        done = subprocess.run(
            [sys.executable, "-IS", "-c", item.program],
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )
        assert (done.stdout.splitlines(), done.stderr) == (item.key(), ""), item.id


def test_a_pipeline_that_starves_is_refused_and_does_not_hang():
    program = next(pipelines.FAMILY.items(0)).program
    assert pipelines.fits(program)
    starved = "s0 = (v for v in source() if v < 0)"
    assert not pipelines.fits(program.replace("s0 = source()", starved))


def test_a_pipeline_with_a_stream_that_nothing_reads_is_refused():
    program = next(pipelines.FAMILY.items(0)).program
    assert not pipelines.fits(program.replace("s0 = source()", "s0 = source()\ns9 = source()"))
