"""Help and completion, as a shell meets them."""

import os
import subprocess

import pytest
import typer

from makobench.cli.main import app
from tests.conftest import PROGRAM


def test_every_group_of_commands_has_an_example():
    program = typer.main.get_command(app)
    groups = [program, *(command for command in program.commands.values() if hasattr(command, "commands"))]
    assert len(groups) > 1
    assert [group.name for group in groups if not (group.epilog or "").startswith("Example: ")] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("queue v", "vote"),
        ("queue add m --same", "--same-as"),
        ("run m --suite gs", "gsm8k"),
        ("board --status prov", "provisional"),
    ],
)
def test_bash_completes(typed, offered):
    environment = os.environ | {"PATH": f"{os.path.dirname(PROGRAM)}:{os.environ['PATH']}"}  # noqa: PTH120
    script = f"""
        eval "$(makobench --show-completion)"
        COMP_WORDS=(makobench {typed}) COMP_CWORD={len(typed.split())}
        $(complete -p makobench | grep -o '_makobench\\w*') makobench
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [offered], done.stderr
