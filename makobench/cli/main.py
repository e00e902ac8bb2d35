"""The `makobench` program. Command modules import the rest lazily, so that it starts quickly."""

import io
import sys
from typing import Annotated

import typer

from makobench import __version__
from makobench.cli import board, cache, discover, export, plan, queue, run, serve, show, suites, upkeep, work
from makobench.cli.output import say
from makobench.cli.quick import QuickGroup
from makobench.errors import MakoError

app = typer.Typer(cls=QuickGroup, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (run, plan, board, show, export, queue, work, discover, serve, suites, upkeep, cache):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"makobench {__version__}")
        raise typer.Exit


@app.callback(epilog="Example: makobench run HuggingFaceTB/SmolLM2-135M-Instruct --quick")
def _program(
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Benchmark local GGUF models and publish a leaderboard."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # without UTF-8, lose a symbol and not the result
    try:
        app(prog_name="makobench")
    except MakoError as error:
        say(f"Error: {error.cause}\n{error.remedy}".strip())
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"Error: {error}\nCheck the path, its permissions and the disk's free space.")
        sys.exit(1)
