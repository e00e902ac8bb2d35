"""Whether a model is one that we test, with the public note that says why not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from makobench.catalog.model import Header, Listing, Verdict
from makobench.catalog.names import words
from makobench.config import Strict, checked
from makobench.files import read_toml
from makobench.paths import shipped
from makobench.text import one_line

TEXT_ONLY = "text tests only"
NO_TEMPLATE = "No chat template: it is a base checkpoint, or its template was left out."
_DRAFTS = ("eagle3", "dflash", "dspark")
_DIFFUSION = ("dream", "llada", "llada-moe", "rnd1")  # llama.cpp loads them, but not to write token by token
_RANK_POOLING = 4
# "is a small reward model" describes the model; "is a chat model tuned with a reward model" does not.
_DESCRIPTION = re.compile(r"\b(?:is|are) (?:an?|the|our) ((?:[\w./-]{1,40},? ){0,7}[\w-]{1,40})")
_CLAUSE = re.compile(
    r"\. | (?:with|using|by|from|on|for|to|and|that|which|than|against|via|in|as|not|without) "
)


class Kind(Strict):
    what: str
    tasks: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    architectures: frozenset[str] = frozenset()
    classes: tuple[str, ...] = ()
    template: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    loose_tags: frozenset[str] = frozenset()
    name_words: frozenset[str] = frozenset()
    mentions: tuple[str, ...] = ()


class Rules(Strict):
    chat_tasks: frozenset[str]
    multimodal_tasks: frozenset[str]
    multimodal_tags: frozenset[str]
    kinds: tuple[Kind, ...]


@dataclass(frozen=True)
class Evidence:
    name: str
    listings: Sequence[Listing] = ()  # the maker's first, then the quantization's
    card: str = ""  # the opening of the maker's card
    header: Header | None = None
    template: str | None = None  # empty if it has none; None if we could not look

    @property
    def task(self) -> str:
        tasks = (listing.task or listing.card.get("pipeline_tag") for listing in self.listings)
        return next((task for task in tasks if task and isinstance(task, str)), "")

    @property
    def tags(self) -> set[str]:
        lists = [self.header.metadata.get("general.tags")] if self.header else []
        for listing in self.listings:
            lists += [list(listing.tags), listing.card.get("tags")]
        return {
            tag.lower() for tags in lists if isinstance(tags, list) for tag in tags if isinstance(tag, str)
        }

    @property
    def classes(self) -> list[str]:
        named = (listing.config.get("architectures") for listing in self.listings)
        return [str(name) for names in named if isinstance(names, list) for name in names]


@cache
def rules() -> Rules:
    path = shipped("suites") / "data" / "screening.toml"
    return checked(Rules, read_toml(path), path)


def screen(evidence: Evidence) -> tuple[Verdict, str]:
    if evidence.header and (what := helper_kind(evidence.header) or _pooling_kind(evidence.header)):
        return "rejected", _note(what, "its GGUF header")
    if evidence.header and evidence.header.architecture in _DIFFUSION:
        return "rejected", "The engine cannot talk to it: it writes by diffusion, not token by token."
    for kind in rules().kinds:
        if proof := _proof(kind, evidence):
            return "rejected", _note(kind.what, proof)
    if evidence.template == "":
        return "rejected", NO_TEMPLATE
    if doubt := _doubt(evidence):
        return "unclear", one_line(f"{doubt}. The operator decides.")
    return "accepted", ""


def is_multimodal(evidence: Evidence) -> bool:
    known = rules()
    return (
        evidence.task in known.multimodal_tasks
        or bool(evidence.tags & (known.multimodal_tasks | known.multimodal_tags))
        or any("vision_config" in listing.config for listing in evidence.listings)
        or any("mmproj" in file.name.lower() for listing in evidence.listings for file in listing.files)
        or bool(evidence.header and re.search("vl(?:moe)?$", evidence.header.architecture))
    )


def helper_kind(header: Header) -> str:
    """What a file is, if it only goes with a model."""
    kind = header.metadata.get("general.type")
    if header.architecture == "clip" or kind == "mmproj":
        return "a vision or audio projector"
    if kind == "adapter" or "adapter.type" in header.metadata:
        return "a LoRA adapter"
    if kind == "imatrix":
        return "an importance matrix"
    return "a draft model" if header.architecture in _DRAFTS else ""


def template_of(header: Header) -> str:
    template = header.metadata.get("tokenizer.chat_template")
    return template.strip() if isinstance(template, str) else ""


def _note(what: str, proof: str) -> str:
    return one_line(f"Not a chat model: it is {what}, going by {proof}.")


def _pooling_kind(header: Header) -> str:
    if not (pooling := header.get("pooling_type")):
        return ""
    return "a reranking model" if pooling == _RANK_POOLING else "an embedding model"


def _proof(kind: Kind, evidence: Evidence) -> str:
    if evidence.task in kind.tasks:
        return f"its Hub task, {evidence.task}"
    if evidence.header and evidence.header.architecture in kind.architectures:
        return f"its architecture, {evidence.header.architecture}"
    if found := [name for name in evidence.classes if name.endswith(kind.classes)]:
        return f"its class, {found[0]:.60}"
    if tags := evidence.tags & kind.tags:
        return f"its tag '{min(tags)}'"
    if any(phrase in (evidence.template or "").lower() for phrase in kind.template):
        return "its chat template"
    if any(f" {phrase} " in f" {_description(evidence.card)} " for phrase in kind.phrases):
        return "its model card"
    clues = _clues(kind, evidence)
    return " and ".join(clues) if len(clues) > 1 else ""


def _clues(kind: Kind, evidence: Evidence) -> list[str]:
    found = {
        "its name": _name_words(evidence) & kind.name_words,
        "its tags": evidence.tags & kind.loose_tags,
        "its card": any(mention in _plain(evidence.card) for mention in kind.mentions),
    }
    return [clue for clue, there in found.items() if there]


def _doubt(evidence: Evidence) -> str:
    known = rules()
    if evidence.task not in known.chat_tasks | known.multimodal_tasks:
        return f"Its Hub task is {evidence.task:.40}, so it may not be a chat model"
    suspects = [(kind, clues[0]) for kind in known.kinds if (clues := _clues(kind, evidence))]
    if len(suspects) > 1:  # a model that lists several skills is a general one
        suspects = [(kind, clue) for kind, clue in suspects if clue == "its name"]
    if suspects:
        return f"It may be {suspects[0][0].what}, going only by {suspects[0][1]}"
    is_base = "base" in _name_words(evidence)
    return "It may be a base checkpoint, going only by its name" if is_base else ""


def _name_words(evidence: Evidence) -> set[str]:
    return set(words(evidence.name.rpartition("/")[2]))


def _plain(card: str) -> str:
    return " ".join(re.sub(r"[*_`\[\]]", "", card.lower()).split())


def _description(card: str) -> str:
    """What the card's first "is a ..." calls the model."""
    found = _DESCRIPTION.search(_plain(card))
    return _CLAUSE.split(found[1])[0].replace(",", "") if found else ""
