"""Keeping strangers' text harmless on its way to a terminal or a file."""

import re

# Control characters other than tab and newline, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out every character that a terminal would act on."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text.replace("\r\n", "\n"))


def ending(code: int) -> str:
    """How a child process ended, from the code that `subprocess` gives."""
    return f"signal {-code}" if code < 0 else f"exit code {code}"


def one_line(text: str, limit: int = 200) -> str:
    """Printable text on one line of at most `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"
