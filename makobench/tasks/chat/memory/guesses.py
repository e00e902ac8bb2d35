"""Catches a list of guesses whose other entries are not among the candidates that a story can use."""

import re
from itertools import pairwise

from makobench.tasks.chat.answers import recalls
from makobench.tasks.chat.material import material, pool
from makobench.tasks.chat.mentions import Mention, Question, Reading
from makobench.tasks.chat.reading import find, says, spoken
from makobench.tasks.chat.scene import Check

# Nothing but single words in a row. "Cricket, rain or shine" has too few commas to be one.
_BARE_LIST = re.compile(r"\W*\w+(?:, \w+)+, (?:and|or) \w+\W*")
_EQUALS = re.compile(r"(?: is|'s) (?:really |actually )?an? ")


def recalls_alone(right: str, kind: str, question: Question) -> Check:
    """The reply gives `right`, and lists nothing else of its kind beside it. `kind` names a pool."""
    check = recalls(right, pool(kind), question)
    names = [*pool(kind), *filter(None, material("kindred").get(kind, "").split(", "))]

    def fault(reply: str) -> str:
        text = re.sub(r'[*_`"]', "", spoken(reply) if says(spoken(reply), right) else reply).lower()
        found = [Mention(*match.span(), name) for name in names for match in find(text, name)]
        found.sort(key=lambda mention: mention.start)
        # "The cello is a viola" gives both.
        equated = any(
            a.value == right != b.value and _EQUALS.fullmatch(text[a.end : b.start])
            for a, b in pairwise(found)
        )
        hedged = equated or _BARE_LIST.fullmatch(text) or Reading(text, found, question).hedges(right)
        return check.fault(reply) or (f"listed guesses; the answer is {right}" if hedged else "")

    return Check(check.wants, fault)
