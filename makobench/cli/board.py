"""`makobench board`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from makobench.cli.completion import size_classes, statuses, suite_names
from makobench.cli.output import JsonFlag, out, print_json
from makobench.cli.quick import QuickCommand

if TYPE_CHECKING:
    from makobench.board.row import Row

app = typer.Typer()

SuiteOption = Annotated[
    str | None,
    typer.Option(
        "--suite",
        "--board",
        metavar="NAME",
        help="Only this board, such as gsm8k.",
        autocompletion=suite_names,
    ),
]
SizeOption = Annotated[
    str | None,
    typer.Option(
        "--size",
        metavar="CLASS",
        help="Only this size class: 4b, 10b, 35b, 80b or above.",
        autocompletion=size_classes,
    ),
]
StatusOption = Annotated[
    str | None,
    typer.Option(
        "--status",
        metavar="STATUS",
        help="Only ranked, provisional, partial or alternate rows.",
        autocompletion=statuses,
    ),
]


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Print lines of printable text, each in its style."""
    from rich.style import Style

    colour = out.color_system is not None and not out.no_color
    text = "".join(
        f"{Style.parse(style).render(line) if colour and style else line}\n" for line, style in lines
    )
    sys.stdout.write(text.encode(out.encoding, "replace").decode(out.encoding))


def room() -> int:
    """The columns to fill. A pipe has no edge, so it gets every column of a table."""
    return out.width if out.is_terminal else 200


def print_row(row: "Row") -> None:
    from makobench.board.terminal import table_lines

    print_lines(table_lines([row], room()))


@app.command(cls=QuickCommand, epilog="Example: makobench board --size 10b --status ranked")
def board(
    suite: SuiteOption = None,
    size: SizeOption = None,
    status: StatusOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every board, with the rows of other suite versions and seeds.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the leaderboard."""
    from makobench.board.rows import Filter, all_rows, by_table
    from makobench.board.terminal import footer, table_lines
    from makobench.tasks.suite import MAIN

    rows = all_rows()
    wanted = Filter(suite or (None if everything else MAIN), size, status)
    shown = [row for row in wanted.apply(rows) if everything or not row.table.apart]
    tables = by_table(shown)
    if as_json:
        print_json(
            {"tables": [table.to_json() for table in tables], "rows": [row.to_json() for row in shown]}
        )
        return
    for group in tables.values():
        print_lines([*table_lines(group, room()), ("", "")])
    print_lines(footer(shown, rows))
