"""Commands that use a model: `run` and `probe`; and `regrade`, which does without one."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from makobench.cli import hosted
from makobench.cli.completion import suite_names
from makobench.cli.output import JsonFlag, out, print_json
from makobench.text import one_line

app = typer.Typer()

ModelName = Annotated[
    str, typer.Argument(help="A Hub repo id or URL, a .gguf file, a folder, or a name at --endpoint.")
]
Quant = Annotated[
    str | None, typer.Option(help="Use this quantization, such as Q6 or Q4_K_M, not the best that fits.")
]
Hardware = Annotated[Path | None, typer.Option(help="The hardware file to plan with.")]


@app.command(epilog="Example: makobench run HuggingFaceTB/SmolLM2-135M-Instruct --quick")
@hosted.takes_host
def run(
    model: ModelName,
    quick: Annotated[
        bool, typer.Option("--quick", help="Ask a small slice: a partial row in minutes.")
    ] = False,
    suite: Annotated[
        str,
        typer.Option(help="A name from `suite list`, or your own .toml file.", autocompletion=suite_names),
    ] = "main",
    sample: Annotated[int | None, typer.Option(min=1, help="Ask a seeded sample of this many items.")] = None,
    quant: Quant = None,
    hardware: Hardware = None,
    again: Annotated[
        bool, typer.Option("--again", help="Measure afresh what a finished run has asked.")
    ] = False,
    despite_probe: Annotated[
        bool, typer.Option("--despite-probe", help="Ask everything even if the probe fails.")
    ] = False,
    *,
    host: hosted.Host,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The model that judges the replies.")
    ] = None,
    judge_endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="The server that hosts the judge.")
    ] = None,
    judge_key_env: hosted.KeyEnv = None,
    judge_price: hosted.Price = None,
    as_json: JsonFlag = False,
) -> None:
    """Benchmark a model and store its row. The same command resumes a run that was stopped."""
    from makobench.board.rows import row_of
    from makobench.cli.board import print_row
    from makobench.cli.progress import Display
    from makobench.runner.options import Options
    from makobench.runner.run import run_model

    options = Options(
        model,
        suite=suite,
        quick=quick,
        sample=sample,
        quant=quant,
        hardware=hardware,
        again=again,
        despite_probe=despite_probe,
        endpoint=host.endpoint,
        cap_usd=host.cap_usd,
        judge=judge,
        judge_endpoint=hosted.endpoint_from(
            judge_endpoint, judge_price, prefix="judge-", key_env=judge_key_env
        ),
    )
    with Display() as display:
        row = row_of(run_model(options, display))
    if as_json:
        print_json(row.to_json())
    else:
        print_row(row)


@app.command(epilog="Example: makobench probe HuggingFaceTB/SmolLM2-135M-Instruct")
@hosted.takes_host
def probe(
    model: ModelName,
    quant: Quant = None,
    hardware: Hardware = None,
    *,
    host: hosted.Host,
    as_json: JsonFlag = False,
) -> None:
    """Check that we talk to a model properly. Stores nothing."""
    from makobench.cli.checks import print_checks
    from makobench.cli.progress import Display
    from makobench.runner.options import Options
    from makobench.runner.run import probe_model

    options = Options(model, quant=quant, hardware=hardware, endpoint=host.endpoint, cap_usd=host.cap_usd)
    with Display() as display:
        checks = probe_model(options, display)
    print_checks(checks, as_json)


@app.command(epilog="Example: makobench regrade")
def regrade(
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="Default: every run.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade stored replies again with today's graders. No model is loaded."""
    from makobench.runner.regrade import regrade as regrade_runs

    results = list(regrade_runs(runs or ()))
    if as_json:
        print_json({"runs": [asdict(result) for result in results]})
        return
    for result in results:
        what = (
            f"skipped: {result.skipped}"
            if result.skipped
            else f"{result.changed} of {result.graded} scores changed"
        )
        out.print(one_line(f"Run {result.run}: {what}"))
    if not results:
        out.print("There are no runs yet.")
