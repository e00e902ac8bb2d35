"""The references of `ribbon` and `carousel`, against brute force."""

import re
from itertools import accumulate, combinations, product
from math import prod

import pytest

from makobench.tasks.code.hidden import load_ours
from makobench.tasks.code.write import carousel, ribbon

SEEDS = range(2)


def cases(item, batch=0):
    return zip(item.batches[batch].calls, item.batches[batch].expected[0], strict=True)


def obeys(s, kind, i, *rest):
    if kind in ("ban", "only"):
        return all((letter in rest[1]) == (kind == "only") for letter in s[i : i + rest[0]])
    j, length, key = rest
    made = s[i : i + length].translate(str.maketrans("abc", key))
    return s[j : j + length] == (made if kind == "copy" else made[::-1])


def measure(s, rules):
    if rules["ask"] == ["word"]:
        return s.count(rules["word"])
    if rules["ask"] == ["inversions"]:
        return sum(x > y if rules["above"] == ">" else x < y for x, y in combinations(s, 2))
    up, down = rules["lead"]
    leads = accumulate(((letter == up) - (letter == down) for letter in s), initial=0)
    return max(0, *(after - before for before, after in combinations(leads, 2)))


@pytest.mark.parametrize("seed", SEEDS)
def test_ribbon_against_trying_every_string(seed):
    for item in ribbon.FAMILY.items(seed):
        rules = item.variant.rules
        for (n, constraints, k), got in (case for case in cases(item) if case[0][0] <= 7):
            strings = map("".join, product(rules["order"], repeat=n))
            valid = [s for s in strings if all(obeys(s, *rule) for rule in constraints)]
            assert got == ((len(valid), measure(valid[k % len(valid)], rules)) if valid else None)


def spread(ties, at, letter):
    """Every letter that one letter forces, as a set of (position, letter)."""
    found, queue = {(at, letter)}, [(at, letter)]
    for pair in queue:
        queue += ties.get(pair, set()) - found
        found |= ties.get(pair, set())
    return found


def weave(n, constraints, k, rules):
    ties, banned = {}, set()
    for kind, i, *rest in constraints:
        if kind in ("ban", "only"):
            letters = [c for c in "abc" if (c in rest[1]) == (kind == "ban")]
            banned |= {(i + t, c) for t in range(rest[0]) for c in letters}
            continue
        j, length, key = rest
        for t in range(length):
            for letter, made in zip("abc", key, strict=True):
                here, there = (i + t, letter), (j + (t if kind == "copy" else length - 1 - t), made)
                ties.setdefault(here, set()).add(there)
                ties.setdefault(there, set()).add(here)
    groups, seen = [], set()
    for at in range(n):
        if at not in seen:
            ways = [spread(ties, at, letter) for letter in rules["order"]]
            seen |= set(dict(ways[0]))
            groups.append([way for way in ways if len(dict(way)) == len(way) and not way & banned])
    if not all(groups):
        return None
    chosen = set()
    for ways in reversed(groups):
        k, choice = divmod(k, len(ways))
        chosen |= ways[choice]
    s = "".join(letter for _, letter in sorted(chosen))
    assert all(obeys(s, *rule) for rule in constraints)
    return prod(map(len, groups)) % (10**9 + 7), measure(s, rules)


@pytest.mark.parametrize("seed", SEEDS)
def test_ribbon_against_following_every_letter(seed):
    for item in ribbon.FAMILY.items(seed):
        variant = item.variant
        reference, rng = load_ours(variant.code, "weave"), variant.rng("longer")
        for call in item.batches[0].calls + [item.problem.call(rng, variant, 80) for _ in range(15)]:
            assert reference(*call) == weave(*call, variant.rules), call


def lap(trays, room):
    for first in range(room + 1):
        load, after = first, ""
        for tray in trays:
            change = load < room if tray == "1" else -(load > 0)
            load, after = load + change, after + str(int(tray) - change)
        if load == first:
            return after
    raise AssertionError("no load comes back")


def carry_out(trays, plan, rules):
    for room, laps in plan:
        step = 1 if (laps > 0) != rules["back"] else -1
        for _ in range(abs(laps)):
            trays = lap(trays[::step], room)[::step]
            trays = trays[-rules["drift"] :] + trays[: -rules["drift"]]
    return trays


def trays_of(n, layout):
    return "".join(str(int(any(first <= x < end for first, end in layout))) for x in range(n))


def name(trays, rules):
    return min(trays[at:] + trays[:at] for at in range(len(trays) if rules["turned"] else 1))


def reached(trays, plans, rules):
    """The layouts after one or more of `plans`, in the order in which they are first met."""
    found, queue = {}, [trays]
    for before in queue:
        for plan in plans:
            after = name(carry_out(before, plan, rules), rules)
            if after not in found:
                found[after] = len(found) + 1
                queue.append(after)
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_carousel_against_walking_every_lap(seed):
    for item in carousel.FAMILY.items(seed):
        rules = item.variant.rules
        for (n, start, plan, rounds, *goal), (layout, number) in cases(item):
            trays = trays_of(n, start)
            assert layout == [run.span() for run in re.finditer("1+", carry_out(trays, plan * rounds, rules))]
            if n > 18:
                continue
            if goal:
                assert number == reached(trays, [plan], rules).get(name(trays_of(n, *goal), rules))
            else:
                assert number == len(reached(trays, [[entry] for entry in plan], rules))


@pytest.mark.parametrize("seed", SEEDS)
def test_carousel_is_at_the_goal_after_the_rounds_that_it_names(seed):
    """On rings too large to walk, the two halves of the answer check each other."""
    met = 0
    for item in carousel.FAMILY.items(seed):
        reference = load_ours(item.variant.code, "carousel")
        for (n, start, plan, _, *goal), (_, number) in cases(item, 1):
            if number is None or (not goal and len(plan) > 1):
                continue
            layout, _ = reference(n, start, plan, number, *goal)
            shape = outline if item.variant.rules["turned"] else lambda n, layout: layout
            assert shape(n, layout) == shape(n, goal[0] if goal else start)
            met += number > 10**18
    assert met > 5


def outline(n, layout):
    """The same for every rotation of a layout."""
    edges = {edge % n for run in layout for edge in run}
    if layout and layout[0][0] == 0 and layout[-1][1] == n:
        edges.remove(0)
    starts = edges & {first for first, _ in layout}
    return min((sorted((edge - first) % n for edge in edges) for first in starts), default=layout)


def test_inputs_keep_to_the_stated_bounds():
    for item in carousel.FAMILY.items(0):
        for n, start, plan, rounds, *goal in item.batches[0].calls + item.batches[1].calls:
            assert n <= 10**12 and rounds <= 10**18
            assert all(1 <= c <= 10**12 and 1 <= abs(laps) <= 10**6 for c, laps in plan)
            for layout in (start, *goal):
                edges = [edge for run in layout for edge in run]
                assert edges == sorted(set(edges)) and len(layout) <= 13
                assert all(0 <= edge <= n for edge in edges)
    for item in ribbon.FAMILY.items(0):
        for n, constraints, k in item.batches[0].calls + item.batches[1].calls:
            assert n <= 10**12 and 0 <= k <= 10**6
            ties = sum(rule[0] in ("copy", "mirror") for rule in constraints)
            assert ties <= 6 and len(constraints) - ties <= 3
            for _, *starts, length, _ in constraints:
                assert all(0 <= start < start + length <= n for start in starts)
