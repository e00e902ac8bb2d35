"""A text scrambled round after round by steps that take their settings from the text itself."""

from itertools import product
from random import Random
from string import ascii_lowercase

from makobench.tasks.code.predict.item import run
from makobench.tasks.code.predict.notebook import Notebook, notebook
from makobench.tasks.code.predict.pieces import indent, loop
from makobench.tasks.family import ladder

# Turns and letters. The lengths are even, so that interleaving two halves drops no letter.
_SIZES = tuple(product((4, 5, 6), (52, 56, 60, 64)))
_ROUNDS = 4  # a round takes some 55 tokens a letter to work out, so the longest texts fill a reply
_VARIETY = 16  # different letters, after every step


def _moves(rng: Random, length: int) -> list[str]:
    """Steps that reorder the letters. `{k}` is a number read from the text."""
    half = length // 2
    strand = rng.choice(["s[j::k]", "s[j::k][::-1]", "s[-1 - j::-k]"])
    halves = rng.choice([f"t[{half}:], t[:{half}]", f"t[:{half}], t[::-1]", "t[1::2], t[-2::-2]"])
    key = rng.choice(["num(p[1]) % {}", "(num(p[0]) + num(p[1])) % {}"]).format(rng.randint(3, 5))
    order = rng.choice(["", ", reverse=True"])
    return [
        f"k = {{k}} % 5 + 3\ns = ''.join({strand} for j in range(k))",
        f"t = turn(s, {{k}})\ns = ''.join(a + b for a, b in zip({halves}))",
        f"pairs = zip(s, turn(s, {{k}} + 1))\n"
        f"s = ''.join(a for a, _ in sorted(pairs, key=lambda p: {key}{order}))",
    ]


def _block_sort(rng: Random) -> str:
    """Sorting forgets where the text began, so the last line brings that back."""
    return (
        "order = sorted(range(len(s)), key=lambda j: turn(s, j))\n"
        f"s = turn(''.join(s[j - {rng.randint(1, 3)}] for j in order), order.index({{k}}))"
    )


def _changes(rng: Random) -> list[str]:
    """Steps that replace the letters: a running sum, move-to-front and a keyed alphabet."""
    total = rng.choice(["k + num(c)", "k - num(c)", "k + num(c) + 1"])
    keyword = rng.choice(["s[{k}:]", "s[{k}::2]", "s[-1 - {k}::-1]"])
    return [
        f"k, t = {{k}}, ''\nfor c in s:\n    k = ({total}) % 26\n    t += A[k]\ns = t",
        f"key, t = turn(A, {{k}}), ''\nfor c in {rng.choice(['s', 'reversed(s)'])}:\n"
        "    t += A[key.index(c)]\n    key = c + key.replace(c, '')\ns = t",
        f"key = ''.join(dict.fromkeys({keyword} + A))\ns = s.translate(str.maketrans(A, key))",
    ]


def _steps(rng: Random, length: int) -> list[str]:
    """Moves and changes take turns, so that a wrong letter is both carried off and passed on."""
    moves = rng.sample([_block_sort(rng), *rng.sample(_moves(rng, length), 2)], 3)
    changes = rng.sample(_changes(rng), 3)
    steps = [step for pair in zip(moves, changes, strict=True) for step in pair]
    places = rng.sample(range(-6, 6), len(steps))
    return [step.format(k=f"num(s[{place}])") for step, place in zip(steps, places, strict=True)]


def _program(text: str, steps: list[str], rounds: int) -> list[str]:
    return [
        f"A = '{ascii_lowercase}'",
        "num = A.index",
        "",
        "def turn(t, k):",
        *indent(["return t[k:] + t[:k]"]),
        "",
        f"s = '{text}'",
        *loop(steps, rounds, "i, s"),
    ]


def lively_end(text: str, steps: list[str], rounds: int) -> str | None:
    """The last text, if every step gives one that is new and has many different letters."""
    watched = _program(text, [f"{step}\nprint(s)" for step in steps], rounds)
    texts = [line for line in run("\n".join(watched)) if line.isalpha()]
    lively = len(set(texts)) == len(texts) and all(len(set(each)) >= _VARIETY for each in texts)
    return texts[-1] if lively else None


def _draw(rng: Random, size: tuple[int, int]) -> Notebook:
    turns, length = size
    cells: list[list[str]] = []
    text = ""
    while len(cells) < turns:
        # A later cell takes in a few more letters, so a text that no steps suit is not drawn for ever.
        fresh = "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 6) if cells else length))
        start, steps = text[len(fresh) :] + fresh, _steps(rng, length)
        if end := lively_end(start, steps, _ROUNDS):
            onward = [f"s = s[{len(fresh)}:] + '{fresh}'", *loop(steps, _ROUNDS, "i, s")]
            cells.append(onward if cells else _program(start, steps, _ROUNDS))
            text = end
    return notebook(cells)


FAMILY = ladder("ciphers", "predict", 2, _SIZES, _draw)
