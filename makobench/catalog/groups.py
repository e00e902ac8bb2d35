"""From a list of files to the quantizations among them, by their names alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from makobench.catalog.model import ModelFile
from makobench.catalog.names import PIECE, SHARD, is_gguf, label_of, stem_key, stem_of, whole_name


@dataclass(frozen=True)
class Group:
    """One GGUF: a single file, its shards, or its raw pieces, in order."""

    name: str  # without a shard or piece number
    files: tuple[ModelFile, ...]
    fault: str = ""  # why it cannot be used

    @property
    def label(self) -> str | None:
        return label_of(self.name)

    @property
    def stem(self) -> str:
        return stem_of(self.name)


def groups_of(files: Iterable[ModelFile]) -> list[Group]:
    """Single files come before shards, and shards before pieces."""
    found: dict[tuple[int, str, int], dict[int, ModelFile]] = defaultdict(dict)
    for file in files:
        if not is_gguf(file.name):
            continue
        if piece := PIECE.search(file.name):
            number = int(piece[1]) if piece[1] else ord(piece[3].lower()) - ord("a") + 1
            found[2, file.name[: piece.start()], int(piece[2] or 0)][number] = file
        elif shard := SHARD.search(file.name):
            found[1, whole_name(file.name), int(shard[2])][int(shard[1])] = file
        else:
            found[0, file.name, 1][1] = file
    return [_group(name, parts, count or max(2, *parts)) for (_, name, count), parts in sorted(found.items())]


def _group(name: str, parts: dict[int, ModelFile], count: int) -> Group:
    files = tuple(parts[number] for number in sorted(parts))
    if absent := next((number for number in range(1, count + 1) if number not in parts), None):
        return Group(name, files, f"{name} is incomplete: part {absent} of {count} is missing")
    return Group(name, tuple(parts[number] for number in range(1, count + 1)))


def by_model(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """The groups of each model. `google_gemma` goes with `gemma`, and `model.gguf` with the only other."""
    models: dict[str, list[Group]] = {}
    labels: set[tuple[str, str | None]] = set()
    for key, group in sorted(((stem_key(g.stem), g) for g in groups), key=lambda pair: len(pair[0])):
        without_owner = stem_key(group.stem.partition("_")[2])
        is_known = without_owner and without_owner in models and (without_owner, group.label) not in labels
        model = without_owner if is_known and key not in models else key
        models.setdefault(model, []).append(group)
        labels.add((model, group.label))
    if len(models) == 2 and "" in models:
        return {max(models): list(groups)}
    places = {group: place for place, group in enumerate(groups)}
    return {key: sorted(held, key=places.__getitem__) for key, held in models.items()}
