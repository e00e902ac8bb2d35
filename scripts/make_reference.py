"""Write docs/commands.md from the program's own help."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from makobench.cli.main import app

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
OPENING = """# Commands

`scripts/make_reference.py` writes this page from the program's help.

Every command takes `--help`. Where it takes `--json`, it prints one JSON document, except that `items`
always prints JSON Lines. Progress and errors go to standard error.
See also the [exit codes](running.md#exit-codes).

`makobench --install-completion` makes bash, zsh or fish complete commands, options and suite names. It
takes effect in a new shell, and needs `makobench` on the `PATH`: in a checkout, `source .venv/bin/activate`.
"""


def commands(group: Any = None, path: str = "") -> dict[str, Any]:
    """Every command that can be run, by its whole name, such as `queue add`."""
    group = group or typer.main.get_command(app)
    if not hasattr(group, "commands"):
        return {path.strip(): group}
    return {
        name: command
        for word, child in group.commands.items()
        for name, command in commands(child, f"{path} {word}").items()
    }


def _is_option(parameter: Any) -> bool:
    return parameter.opts[0].startswith("-")


def _argument(parameter: Any) -> str:
    name = (parameter.metavar or parameter.name).strip("[].").upper() + "..." * (parameter.nargs == -1)
    return name if parameter.required else f"[{name}]"


def _table(command: Any) -> Iterator[str]:
    if not (parameters := [parameter for parameter in command.params if parameter.opts != ["--json"]]):
        return
    yield from ("", "| Takes | Meaning |", "| --- | --- |")
    for parameter in parameters:
        name, meaning = parameter.get_help_record(typer.Context(command))
        meaning = " ".join(meaning.removesuffix("[required]").split())
        meaning = re.sub(r"(?<![\w`-])--[a-z][a-z-]*", r"`\g<0>`", meaning)
        if not _is_option(parameter):
            name = " ".join([_argument(parameter), *re.findall(r"<\S+\|\S+>", name)])
        yield "| `{}` | {} |".format(*(cell.replace("|", r"\|") for cell in (name, meaning)))


def _section(name: str, command: Any) -> Iterator[str]:
    arguments = [_argument(parameter) for parameter in command.params if not _is_option(parameter)]
    as_json = ["[--json]" for parameter in command.params if parameter.opts == ["--json"]]
    yield from ("", f"## `{' '.join([name, *arguments, *as_json])}`", "")
    yield " ".join(command.help.split())
    yield f"Example: `{command.epilog.removeprefix('Example: ')}`"
    yield from _table(command)


def reference() -> str:
    lines = [OPENING.rstrip(), "", "## `makobench`", *_table(typer.main.get_command(app))]
    lines += [line for name, command in commands().items() for line in _section(name, command)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
