"""A grid of digits that evolves chaotically, so that one wrong cell spoils the final grid."""

from itertools import product
from random import Random

from makobench.tasks.code.predict.notebook import Notebook, notebook
from makobench.tasks.code.predict.pieces import indent
from makobench.tasks.family import ladder

_HEIGHT = 7
# Turns, columns and generations a turn. A digit takes some 25 tokens, so the largest fill a reply.
_SIZES = (
    *((4, 7, 8), (4, 8, 9), (4, 7, 11), (4, 9, 9)),
    *((5, 7, 10), (5, 9, 8), (5, 8, 10), (5, 9, 9)),
    *((6, 7, 10), (6, 8, 9), (6, 7, 11), (6, 8, 10)),
)
_MODULI = (6, 7)  # a digit serves as a negative index, so none may exceed the shortest side
_OFFSETS = [offset for offset in product(range(-3, 4), repeat=2) if offset != (0, 0)]


def _index(name: str, by: int, size: str) -> str:
    return f"({name} + {by}) % {size}" if by > 0 else f"{name} - {-by}" if by else name


def _rule(rng: Random, mod: int) -> list[str]:
    """A cell's next value. It is linear in several cells, so that a slip spreads, but not in all."""
    (down, right), *near = rng.sample(_OFFSETS, 5)
    step = rng.randint(1, 3)
    pointed = [
        f"r - p][{_index('c', step, 'w')}",
        f"{_index('r', -step, 'h')}][c - p",
        f"(r + p) % h][{_index('c', -step, 'w')}",
        f"{_index('r', step, 'h')}][(c + p) % w",
    ]
    twists = [
        "p * q",
        "(p ^ q)",
        "abs(p - q) * p",
        "(p + q if s % 2 else 2 * q)",
        "max(p, q) * (s % 3 + 1)",
        f"{rng.sample(range(mod), mod)}[q] * (p + 1)",
        "(p * q if p < q else p - q)",
    ]
    first, second = rng.sample(["g", "old"], 2)
    return [
        f"s = sum(old[(r + a) % h][(c + b) % w] for a, b in {near})",
        f"p = {first}[{_index('r', down, 'h')}][{_index('c', right, 'w')}]",
        f"q = {second}[{rng.choice(pointed)}]",
        f"return (old[r][c] {rng.choice('+-')} s {rng.choice('+-')} {rng.choice(twists)}) % {mod}",
    ]


def _sweep(rng: Random) -> list[str]:
    """Updates every cell once. In some generations `old` is a true copy, and in the others it is not."""
    rows, columns = (rng.choice([f"range({n})", f"reversed(range({n}))"]) for n in "hw")
    by_row, by_column = f"for r in {rows}:", f"for c in {columns}:"
    update = "g[r][c] = cell(r, c)"
    copied, shared = "[row[:] for row in g]", rng.choice(["g", "g[:]", "list(g)"])
    copied, shared, loops = rng.choice(
        [
            (copied, shared, [by_row, *indent([by_column, *indent([update])])]),
            (copied, shared, [by_column, *indent([by_row, *indent([update])])]),
            # Where whole rows are replaced, a shallow copy is enough to keep the old ones.
            ("g[:]", "g", [by_row, *indent(["g[r] = [cell(r, c) for c in range(w)]"])]),
        ]
    )
    one, other = rng.sample([copied, shared], 2)
    return [f"old = {one} if t % {rng.randint(2, 3)} else {other}", *loops]


def _moves(rng: Random) -> list[str]:
    """A rotation of rows, and now and then a turn of the whole grid."""
    cut, column = rng.randint(1, 3), rng.randint(-3, 3)
    rotations = [
        f"k = g[t % h][{column}]\ng[t % h] = g[t % h][k:] + g[t % h][:k]",
        f"k = g[{column}][t % w]\ng[-k] = g[-k][-{cut}:] + g[-k][:-{cut}]",
        f"for row in g[t % {cut + 2}::{cut + 2}]:\n    row.append(row.pop(0))",
        f"g.insert(g[{column}][t % w], g.pop())\ng[0] = g[0][{cut}:] + g[0][:{cut}]",
    ]
    turned = rng.choice(["zip(*g)", "zip(*g[::-1])", "list(zip(*g))[::-1]"])
    period = rng.choice((5, 7))  # out of step with the copies
    return [
        rng.choice(rotations),
        f"if t % {period} == {rng.randrange(period)}:\n    g = [list(row) for row in {turned}]",
    ]


def _era(rng: Random, mod: int, span: str, setup: list[str]) -> list[str]:
    """A new rule, and the generations that follow it. The grid that it prints is all that it leaves."""
    return [
        "def cell(r, c):",
        *indent(_rule(rng, mod)),
        "",
        *setup,
        f"for t in range({span}):",
        *indent(["h, w = len(g), len(g[0])", *_sweep(rng), *_moves(rng)]),
        "for row in g:",
        *indent(["print(*row)"]),
    ]


def _draw(rng: Random, size: tuple[int, int, int]) -> Notebook:
    turns, width, generations = size
    mod = rng.choice(_MODULI)
    start = " ".join("".join(str(rng.randrange(mod)) for _ in range(width)) for _ in range(_HEIGHT))
    setup = [f'start = "{start}"', "g = [[int(d) for d in row] for row in start.split()]"]
    spans = [f"{turn * generations}, {(turn + 1) * generations}" for turn in range(1, turns)]
    return notebook([_era(rng, mod, str(generations), setup), *(_era(rng, mod, span, []) for span in spans)])


FAMILY = ladder("grids", "predict", 2, _SIZES, _draw)
