from types import SimpleNamespace

from makobench.cli import progress


def test_the_time_left_follows_a_run_that_slows_down(monkeypatch):
    clock, lines = SimpleNamespace(now=0), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(progress, "say", lines.append)
    with progress.Display() as display:
        display.begin(1, 120, 0)
        for seconds in [1] * 100 + [60] * 10:
            clock.now += seconds
            display.advance(1, 0)
    assert lines[-1] == "Run 1: 110 of 120 items, 0 tokens/s, about 9 min left"
