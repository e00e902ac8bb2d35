"""Coroutines that take turns, suspended amid expressions, loops and handlers while shared state changes."""

from random import Random

from makobench.tasks.code.predict.notebook import Notebook, notebook
from makobench.tasks.code.predict.pieces import indent, numbers
from makobench.tasks.family import ladder

_TURNS = (4, 4, 5, 5, 5, 6, 6)
_ROUNDS = 160  # a terse trace should take about 80 tokens a round


def _pauses(rng: Random, mod: int) -> list[str]:
    """Statements that work out some of their operands before they are suspended, and some after."""
    a, b = rng.sample(range(7), 2)
    return [
        "row[t % 7] ^= yield n",
        f"row[n % 7], n = row[{a}] ^ t, row[n % 7] ^ (yield t)",
        f"n, row[n % 7] = row[t % 7], n ^ (yield row[{b}])",
        f"t = (t + (yield n) - row[{a}]) % {mod}",
        f"n = (row[{b}] - (yield n) + t) % {mod}",
        f"row[(yield n) % 7] = (t + n) % {mod}",
        f"if row[{a}] < (yield t) > (yield n):\n    n ^= t",
        f"n ^= (yield row[{b}]) % 3 and (yield t) or row[{a}]",
    ]


def _shuffles(rng: Random) -> list[str]:
    """Two change the list in place. One leaves the suspended coroutines holding the old one."""
    cut = rng.randint(2, 5)
    rebinding = [f"row = row[{cut}:] + row[:{cut}]", "row = [n, *row[:0:-1]]"]
    in_place = [
        "row.insert(n % 7 - 3, row.pop(t % 7))",
        "row[::2] = row[::-2]",
        "row[1:6] = sorted(row[1:6], key=lambda v: v % 3, reverse=True)",
    ]
    return rng.sample([rng.choice(rebinding), *rng.sample(in_place, 2)], 3)


def _routines(rng: Random, mod: int) -> list[str]:
    """Each routine delegates to the one before. All yield before they can end, so no turn is endless."""
    pauses = iter(rng.sample(_pauses(rng, mod), 4))
    shuffles = iter(_shuffles(rng))
    walk = rng.choice(["row", "reversed(row)"])
    inner = [
        f"for v in {walk}:",
        *indent([next(pauses), f"t = (t + v) % {mod}", f"if (n + v) % 3 == {rng.randrange(3)}:\n    break"]),
        f"if t % 3 == {rng.randrange(3)}:\n    raise {rng.choice('AB')}(n)",
        f"return n ^ row[{rng.randrange(7)}]",
    ]
    call = rng.choice(["t ^= yield from f(n)", "row[t % 7] ^= yield from f(n)"])
    middle = [
        "try:",
        *indent([call]),
        "except B as e:",
        *indent([next(pauses), "if (e.args[0] + t) % 2:\n    raise"]),
        "else:",
        *indent([next(pauses)]),
        "finally:",
        *indent([next(shuffles)]),
        f"return (n + t) % {mod}",
    ]
    attempt = [*rng.sample([next(pauses), "n ^= yield from g(t)"], 2), next(shuffles)]
    handler = ["n = e.args[0]", next(shuffles), f"t ^= row[{rng.randrange(7)}]"]
    outer = ["while True:", *indent(["try:", *indent(attempt), "except A as e:", *indent(handler)])]
    bodies = {"f": inner, "g": middle, "job": outer}
    return [
        "\n".join([f"def {name}(n):", *indent(["global t, row", *body]), ""]) for name, body in bodies.items()
    ]


def _schedule(rng: Random, mod: int, size: int) -> list[str]:
    turn = [
        f"j = (x + i) % {size}",
        f"if i % {rng.choice((17, 19, 23))} == 0:",
        *indent(["jobs[j].close()", "jobs[j] = job(x)", "x += next(jobs[j])"]),
        f"elif (t + i) % 6 == {rng.randrange(6)}:",
        "    x += jobs[j].throw((A if x % 3 == 0 else B)(x))",
        "else:",
        "    x += jobs[j].send(x)",
        f"x %= {mod}",  # every yielded value stays in `x`, so that no slip is washed out
        f"if i % {_ROUNDS // 4} == 0:\n    print(x, t, *row)",
    ]
    return [f"for i in range(1, {_ROUNDS + 1}):", *indent(turn)]


def _first(rng: Random, mod: int) -> list[str]:
    size = rng.randint(5, 6)
    return [
        "class A(Exception): pass\nclass B(A): pass\n",
        *_routines(rng, mod),
        f"t, row = {rng.randrange(mod)}, {numbers(rng, 7, mod)}",
        f"jobs = [job(n) for n in {numbers(rng, size, mod)}]",
        f"x = sum(map(next, jobs)) % {mod}",
        *_schedule(rng, mod, size),
    ]


def _later(rng: Random, mod: int) -> list[str]:
    """Redefines two of the routines, and starts new jobs from the printed values."""
    size, routines = rng.randint(5, 6), _routines(rng, mod)
    del routines[rng.randrange(len(routines))]
    return [
        # Where the old jobs stood was never printed, so what their `finally` does to the list is undone.
        "kept = row[:]\nfor old in jobs:\n    old.close()\nrow = kept\n",
        *routines,
        f"jobs = [job(n) for n in row[:{size}]]",
        f"x = (x + sum(map(next, jobs))) % {mod}",
        *_schedule(rng, mod, size),
    ]


def _draw(rng: Random, turns: int) -> Notebook:
    mod = rng.choice((23, 29, 31))
    return notebook([_first(rng, mod), *(_later(rng, mod) for _ in range(turns - 1))])


FAMILY = ladder("coroutines", "predict", 2, _TURNS, _draw)
