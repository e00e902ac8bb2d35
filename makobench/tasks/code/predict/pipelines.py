"""A web of lazy iterators that buffer, look ahead and drop values, over a list that changes as it is read."""

import re
from collections import Counter
from random import Random

from makobench.tasks.code.predict.item import run
from makobench.tasks.code.predict.notebook import Notebook, notebook
from makobench.tasks.code.predict.pieces import indent, numbers
from makobench.tasks.family import ladder

_TURNS = (4, 4, 5, 5, 5, 6, 6)
_PULLS = 230  # from the source; a terse trace should take about 55 tokens for each
_ROUNDS = range(16, 24)  # fewer would mostly skip values, and more would take too long to trace
_ITERTOOLS = r"\b(accumulate|chain|count|groupby|islice|pairwise|takewhile|tee)\b"


def _stages(rng: Random, mod: int) -> list[str]:
    """Iterators over the streams `{a}` and `{b}`, of which each holds something back between pulls."""
    key = f"lambda v: (v + x) % {rng.randint(2, 3)}"
    grouped = [
        f"(sum(g) % {mod} for _, g in groupby({{a}}, {key}))",
        f"(next(g) + k for k, g in groupby({{a}}, {key}))",
    ]
    others = [
        f"accumulate({{a}}, lambda p, v: (p - v + x) % {mod}, initial={rng.randrange(mod)})",
        "chain.from_iterable(zip({a}, {b}))",
        "chain.from_iterable(takewhile(lambda v: (v + x) % 3, {a}) for _ in count())",
        f"(v for _ in count() for v in sorted(islice({{a}}, 3), key={key}, reverse=True))",
        f"((p - q) % {mod} for p, q in pairwise({{a}}))",
        "(abs(v - w) for v in {a} for w in islice(row, v % 5, v % 5 + 2))",
        "(v if (v + x) % 3 else next({b}) for v in {a})",
    ]
    return rng.sample([rng.choice(grouped), *rng.sample(others, 4)], 5)


def _uses(rng: Random, mod: int) -> list[str]:
    """Statements that take from `{a}` and `{b}`, often more or less than they seem to."""
    cut = rng.randint(2, 5)
    pair = rng.choice(["v, _ in zip({a}, range(x % 2 + 1))", "_, v in zip(range(x % 2 + 1), {a})"])
    return [
        f"x = (x + sum(v for {pair})) % {mod}",
        "row[next({a}) % 7] = next({b})",
        "x, row[x % 7] = next({a}), x",
        f"if any((y := v) > x for v in islice({{a}}, 2)):\n    row.insert(y % 7 - 3, row.pop())\n"
        f"x = (x + y) % {mod}",
        f"if x < next({{a}}) > next({{b}}):\n    row = row[{cut}:] + row[:{cut}]",
        f"for v in islice({{a}}, 2):\n    x = (x + v) % {mod}\n    if v % 2:\n        break\n"
        "else:\n    row.reverse()",
        f"x = (x - max(next({{a}}), next({{b}}), key=lambda v: v % 3)) % {mod}",
    ]


def _program(rng: Random, mod: int, setup: str) -> list[str]:
    """Makes every iterator anew, since what the old ones held back was never printed."""
    source = [
        "global n",
        "while True:",
        "    for j, v in enumerate(row):",
        *indent(indent(["n += 1", "yield v", f"row[j - {rng.randint(1, 3)}] = (v + x + j) % {mod}"])),
    ]
    streams, made, fork = ["s0"], ["s0 = source()"], rng.randint(1, 3)
    for at, stage in enumerate(_stages(rng, mod)):
        if at == fork:
            streams += [f"s{len(streams)}", f"s{len(streams) + 1}"]
            made.append(f"{streams[-2]}, {streams[-1]} = tee({streams[-3]})")
        a, b = rng.choice(streams[-3:]), rng.choice(streams)
        streams.append(f"s{len(streams)}")
        made.append(f"{streams[-1]} = {stage.format(a=a, b=b)}")
    taps = iter([*rng.sample(streams[3:], 5), *rng.sample(streams[1:], 5)])
    uses = [re.sub(r"\{[ab]\}", lambda _: next(taps), use) for use in rng.sample(_uses(rng, mod), 5)]
    body = [*uses, "i += 1", "if i % 4 == 0:\n    print(n, x)"]
    lines = [
        "def source():",
        *indent(source),
        "",
        setup,
        *made,
        f"while n < {_PULLS}:",
        *indent(body),
        "print(i, n, x, *row)",
    ]
    needed = sorted(set(re.findall(_ITERTOOLS, "\n".join(lines))))
    return [f"from itertools import {', '.join(needed)}", "", *lines]


def fitting_end(program: str) -> str | None:
    """The `x, row` that it leaves, if it reads every stream, does the right amount of work and has no rut."""
    if min(Counter(re.findall(r"\bs\d\b", program)).values()) < 2:
        return None
    # A stage can starve, and would then pull for ever. The trial's source fails instead.
    trial = program.replace("yield v", f"yield v if n < {_PULLS + 20} else 1 // 0")
    try:
        *reports, (rounds, _, x, *row) = (line.split() for line in run(trial))
    except ZeroDivisionError:
        return None
    fits = int(rounds) in _ROUNDS and len(set(row)) >= 5 and len({seen for _, seen in reports}) >= 4
    return f"{x}, [{', '.join(row)}]" if fits else None


def _draw(rng: Random, turns: int) -> Notebook:
    mod = rng.choice((17, 19, 23))
    state = f"{rng.randrange(mod)}, {numbers(rng, 7, mod)}"
    cells: list[list[str]] = []
    while len(cells) < turns:
        lines = _program(rng, mod, "i, n = 0, 0" if cells else f"i, n, x, row = 0, 0, {state}")
        if end := fitting_end("\n".join([f"x, row = {state}", *lines])):
            cells.append(lines)
            state = end
    return notebook(cells)


FAMILY = ladder("pipelines", "predict", 2, _TURNS, _draw)
