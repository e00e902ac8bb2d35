"""Typer imports pydantic to check any option that is not true or false, even one that was not given.

That is over a third of the time that `board` takes, so these spare it.
"""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def _flags(command: TyperCommand | TyperGroup, ctx: Any) -> list[Any]:
    """Those without a default, such as --help, are given one."""
    flags = [each for each in command.get_params(ctx) if getattr(each, "is_flag", False)]
    for flag in flags:
        flag.default = flag.default or False
    return flags


class QuickGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _flags(self, ctx)
        return super().parse_args(ctx, args)


class QuickCommand(TyperCommand):
    """For a command whose other options all default to None."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = [flag for flag in _flags(self, ctx) if flag in self.params]
        if set(args) <= {name for flag in flags for name in flag.opts} and not ctx.resilient_parsing:
            self.params = flags
        return super().parse_args(ctx, args)
