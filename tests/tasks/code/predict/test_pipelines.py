from makobench.tasks.code.predict.pipelines import FAMILY, fitting_end

PROGRAM = next(FAMILY.items(0)).cells[0]


def test_a_pipeline_that_starves_is_refused_and_does_not_hang():
    assert fitting_end(PROGRAM)
    assert not fitting_end(PROGRAM.replace("s0 = source()", "s0 = (v for v in source() if v < 0)"))


def test_a_pipeline_with_a_stream_that_nothing_reads_is_refused():
    assert not fitting_end(PROGRAM.replace("s0 = source()", "s0 = source()\ns9 = source()"))
