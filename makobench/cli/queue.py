"""`queue`: the backlog of models to test."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from makobench.cli import hosted
from makobench.cli.output import JsonFlag, out, print_json, say
from makobench.text import one_line

app = typer.Typer()
queue = typer.Typer(help="Keep the backlog of models to test.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(queue, name="queue", epilog="Example: makobench queue list")

Listed = Annotated[str, typer.Argument(help="A model in the backlog, by any of its names.")]


def _report(entry_id: int, as_json: bool, **more: Any) -> None:
    from makobench.backlog.order import described
    from makobench.cli.backlog_text import entry_lines

    entry = described(entry_id)
    if as_json:
        print_json(entry | more)
    else:
        out.print(entry_lines(entry), soft_wrap=True)


@queue.command(epilog="Example: makobench queue add HuggingFaceTB/SmolLM2-360M-Instruct")
@hosted.takes_host
def add(
    model: Annotated[
        str, typer.Argument(help="A Hub repo id or URL, a .gguf file, a folder, or a hosted name.")
    ],
    quant: Annotated[str | None, typer.Option(help="Use this quantization, not the best that fits.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Measure it afresh if it has been run.")] = False,
    *,
    host: hosted.Host,
    as_json: JsonFlag = False,
) -> None:
    """Screen and plan a model, and file it in its group."""
    from makobench.backlog import intake

    endpoint = host.endpoint and host.endpoint.to_json()
    _report(intake.add(model, quant=quant, again=again, endpoint=endpoint, cap_usd=host.cap_usd), as_json)


@queue.command("list", epilog="Example: makobench queue list")
def list_entries(as_json: JsonFlag = False) -> None:
    """Show the backlog in order, with the reason for each place and the wait."""
    from makobench.backlog.order import listing
    from makobench.backlog.retests import queue_retests
    from makobench.cli.backlog_text import print_listing

    queue_retests()
    entries = listing()
    if as_json:
        print_json({"entries": entries})
    else:
        print_listing(entries)


@queue.command(epilog="Example: makobench queue vote HuggingFaceTB/SmolLM2-360M-Instruct")
def vote(
    model: Annotated[str, typer.Argument(help="A model. One that is not in the backlog is added.")],
    count: Annotated[int, typer.Option(min=1, max=10**9, help="How many votes.")] = 1,
    voter: Annotated[str | None, typer.Option(help="Whose vote it is. Each counts once a model.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Record a vote."""
    from makobench.backlog import intake

    entry_id, counted = intake.vote(model, count, voter)
    if not counted:
        say("That voter has voted for it already.")
    _report(entry_id, as_json, counted=counted)


@queue.command("import", epilog="Example: makobench queue import votes.csv")
def import_file(
    file: Annotated[Path, typer.Argument(help="CSV or JSON with `model` and `votes` columns.")],
    source: Annotated[
        str | None, typer.Option(help="Name a running poll: this file replaces the last one of that name.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Count the votes in a file, adding models that are new. The same votes twice count once."""
    from makobench.backlog.importing import import_votes

    result = import_votes(file, source, say)
    for line in result.skipped[:20]:
        say(f"Skipped {line}.")
    if as_json:
        print_json(asdict(result))
    else:
        out.print(
            f"Counted {result.votes:,} vote(s) for {result.models:,} model(s). "
            f"Counted before: {result.repeated:,}. Lines skipped: {len(result.skipped):,}."
        )


@queue.command(epilog="Example: makobench queue ledger")
def ledger(as_json: JsonFlag = False) -> None:
    """Show every donation and what became of it."""
    from makobench.backlog import money
    from makobench.cli.backlog_text import print_ledger

    document = money.ledger()
    if as_json:
        print_json(document)
    else:
        print_ledger(document)


@queue.command(
    epilog="Example: makobench queue fund Qwen/Qwen3-235B-A22B 12.50",
    context_settings={"ignore_unknown_options": True},  # so that -5 is refused as an amount, not as an option
)
def fund(
    model: Listed,
    amount: Annotated[str, typer.Argument(help="US dollars, such as 12 or 12.50.")],
    note: Annotated[str, typer.Option(help="For the ledger. It is never published.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Record a donation for a model. It changes the order of the backlog, never a score."""
    from makobench.backlog import intake

    _report(intake.fund(model, amount, note), as_json)


@queue.command(epilog="Example: makobench queue pin HuggingFaceTB/SmolLM2-360M-Instruct")
def pin(
    model: Listed,
    off: Annotated[bool, typer.Option("--off", help="Take the pin away.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Put a model at the head of its group, behind those pinned before."""
    from makobench.backlog import intake

    _report(intake.pin(model, not off), as_json)


@queue.command(epilog="Example: makobench queue approve HuggingFaceTB/SmolLM2-360M-Instruct")
def approve(model: Listed, as_json: JsonFlag = False) -> None:
    """Let an entry that waits for you, or has failed, be screened and run."""
    from makobench.backlog import intake

    _report(intake.approve(model), as_json)


@queue.command(epilog="Example: makobench queue remove HuggingFaceTB/SmolLM2-360M-Instruct")
def remove(model: Listed, as_json: JsonFlag = False) -> None:
    """Take a model and its votes off the backlog. Its money moves to the general fund; its rows stay."""
    from makobench.backlog import intake

    name = intake.remove(model)
    if as_json:
        print_json({"model": name, "state": "removed"})
    else:
        out.print(one_line(f"Removed {name}."))
