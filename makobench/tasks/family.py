"""A family generates items from a seed. Each is one module that defines `FAMILY`."""

import hashlib
import importlib
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from makobench.tasks.item import Item, ProvedItem

Size = TypeVar("Size")


def derive_seed(*parts: object) -> int:
    """Hashed, not added, so that neighbouring seeds share nothing."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])


@dataclass(frozen=True)
class Family:
    name: str
    part: str
    revision: int  # raise it whenever the prompts change
    tiers: tuple[int, ...]  # one draw for each entry, at that tier
    # Gives one item, or twins. It must be quick: work out costly keys when they are first needed.
    draw: Callable[[Random, int], ProvedItem | tuple[ProvedItem, ProvedItem]]
    by_index: bool = False  # whether `draw` is given the item's number, in place of its tier

    def items(self, seed: int) -> Iterator[ProvedItem]:
        for index, tier in enumerate(self.tiers):
            rng = Random(derive_seed(self.name, self.revision, seed, index))
            drawn = self.draw(rng, index if self.by_index else tier)
            name = f"{self.part}/{self.name}/{index}"
            # Shuffled, so that an id does not tell which twin is the one to leave alone.
            group = rng.sample(drawn, 2) if isinstance(drawn, tuple) else [drawn]
            for item, letter in zip(group, "ab", strict=False):
                item.part, item.family, item.tier = self.part, self.name, tier
                item.id, item.twins = (name + letter, name) if len(group) > 1 else (name, "")
                yield item


def ladder(
    name: str, part: str, revision: int, sizes: Sequence[Size], draw: Callable[[Random, Size], ProvedItem]
) -> Family:
    """A family of tier 4 with one item for each of `sizes`, so that every seed is as hard as any other."""
    tiers = (4,) * len(sizes)
    return Family(name, part, revision, tiers, lambda rng, at: draw(rng, sizes[at]), by_index=True)


def families_in(package: str) -> list[Family]:
    """Every family in a package and those below it, by name."""
    root = importlib.import_module(package)
    modules = (importlib.import_module(m.name) for m in pkgutil.walk_packages(root.__path__, f"{package}."))
    return sorted((m.FAMILY for m in modules if hasattr(m, "FAMILY")), key=lambda family: family.name)


def generate(package: str, seed: int) -> list[Item]:
    return [item for family in families_in(package) for item in family.items(seed)]
