"""Reads a reply that answers a question and sets out lines of words from a bank."""

import re
from collections.abc import Collection

_LABEL = re.compile(r"^\W*(?:line|row) \d+")

Lines = list[list[str]]


def parts(reply: str, bank: Collection[str], width: int) -> tuple[str, Lines]:
    """The answer, and the last run of lines that are mostly words of the bank. A full line has `width`."""
    rows = [(row, re.findall("[a-z]+", _LABEL.sub("", row.lower()))) for row in reply.splitlines()]
    rows = [(row, said) for row, said in rows if said]
    banked = [sum(word in bank for word in said) > max(len(said), width) / 2 for _, said in rows]
    start = end = max((n + 1 for n, found in enumerate(banked) if found), default=0)
    while start and banked[start - 1]:
        start -= 1
    return "\n".join(row for row, _ in rows[:start] + rows[end:]), [said for _, said in rows[start:end]]
