"""Commands that look after the installation: `doctor` and `db`."""

from pathlib import Path
from typing import Annotated

import typer

from makobench.cli.output import JsonFlag, print_json

app = typer.Typer()
db_app = typer.Typer(help="Look after the database.", no_args_is_help=True)
app.add_typer(db_app, name="db", epilog="Example: makobench db backup")


@app.command(epilog="Example: makobench doctor")
def doctor(as_json: JsonFlag = False) -> None:
    """Say what is missing for a run, and how to mend it. Exits 1 if anything is."""
    from makobench.cli.checks import print_checks
    from makobench.doctor import examine

    checks = examine()
    print_checks(checks, as_json)
    raise typer.Exit(0 if all(check.passed for check in checks) else 1)


@db_app.command(epilog="Example: makobench db backup")
def backup(
    target: Annotated[
        Path | None, typer.Argument(help="A new file. Default: a dated one under backups/.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Copy the database as it stands. Safe during a run."""
    from makobench.store import database

    path = database.backup(target)
    if as_json:
        print_json({"path": str(path)})
    else:
        print(path)
