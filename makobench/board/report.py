"""One run as a report, which can be checked by a reader and imported into another database."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import from_json

from makobench.board.privacy import public_facts, public_items, public_row, why_withheld
from makobench.board.row import Row
from makobench.board.summary import refresh
from makobench.board.units import SCORE, TOTAL
from makobench.config import checked
from makobench.engine.dialects.values import child
from makobench.engine.messages import Reply
from makobench.errors import BadInput
from makobench.files import MIB, read_text
from makobench.store.imports import add_run
from makobench.tasks.seeds import PUBLIC_SEED
from makobench.tasks.suite import seed_hash, shipped_suites

MAX_BYTES = 128 * MIB
MAX_VALUES = 8_000_000  # a small value costs far more in memory than in the file
MAX_ITEMS = 50_000
MAX_PARTS = 500
MAX_MEASURES = 20
MAX_ENTRIES = 2000  # in one mapping, or one reply's calls
MAX_FACT_BYTES = MIB // 4  # of the run without its items: every board reads these
_REMEDY = "Give a file that `makobench report RUN` wrote."

Label = Annotated[str, Field(max_length=500)]
Name = Annotated[Label, Field(min_length=1)]
Moment = Annotated[str, Field(pattern=r"^[0-9]{4}-[01][0-9]-[0-3][0-9]T[0-9:]{8}Z$")]
Count = Annotated[int, Field(ge=0, le=10**15)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]


def _few(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > MAX_ENTRIES:
        raise ValueError(f"it has over {MAX_ENTRIES:,} entries")
    return value


# Otherwise pydantic describes every bad entry, which for millions takes gigabytes.
Few, UntilBad = BeforeValidator(_few), Field(fail_fast=True)
Objects = Annotated[list[dict[str, Any]], UntilBad]
Weight = Annotated[float, Field(ge=1e-6, le=1e6)]
Weights = Annotated[dict[Name, Weight], Field(min_length=1, max_length=100), Few]


def _sane(reply: Reply) -> Reply:
    spent = (reply.prompt_tokens, reply.cached_tokens, reply.output_tokens, reply.cost_usd)
    if not all(0 <= (amount or 0) <= 1e9 for amount in spent):
        raise ValueError("a count of tokens or a cost is out of range")
    return reply


class Shape(BaseModel):
    """Keys that a later version adds are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class Turn(Shape):
    speaker: Literal["model", "judge"]
    sent: Objects
    """The messages since the speaker's last reply."""
    reply: Annotated[Reply, AfterValidator(_sane)]


class Item(Shape):
    id: Name
    part: Label
    family: Label
    tier: Annotated[int, Field(ge=0, le=9)]
    twins: Label
    """Items that share this name score only as well as the worst of them."""
    score: Annotated[float, Field(ge=0, le=1)] | None
    """Its own, before the rule for twins. Null is "not measured"."""
    reason: str
    extracted: str
    extra: Annotated[dict[Name, bool | Number], Few]
    key: Any
    tools: Objects
    turns: Annotated[list[Turn], Field(max_length=1000, fail_fast=True)]


class Design(Shape):
    model_config = ConfigDict(extra="allow")

    items: Count
    sections: Annotated[dict[Name, Weights], Field(max_length=10), Few] = {}
    transcripts: bool = False


class Spent(Shape):
    seconds: Annotated[float, Field(ge=0, le=1e12)] | None = None
    busy_seconds: Number | None = None
    peak_vram_mib: Annotated[list[Number | None], UntilBad] | None = None
    energy_wh: Number | None = None


class Run(Shape):
    uid: Annotated[str, Field(pattern=r"^[0-9A-Za-z_-]{8,64}$")]
    started_at: Moment
    finished_at: Moment | None
    model: Name
    parameters: Count | None
    active_parameters: Count | None
    quant: Label
    tier: Literal["q8", "q6", "q5", "as_released", "above_q8", "hosted", "below_q5"]
    provider: Label | None
    service_tier: Label | None
    board: Name
    scope: Name
    suite_version: Name
    grader_version: Label
    seed: Literal["0", ""]
    """The public seed, or empty for any other."""
    seed_hash: Name
    judge: Label | None
    probe_passed: bool
    probe: Objects
    design: Design
    provenance: dict[str, Any]
    usage: Spent
    notes: Annotated[list[str], UntilBad]


class Report(Shape):
    """One run of MakoBench, with every item."""

    report: Literal[1]
    """The format."""
    run: Run
    results: dict[str, Any] = {}
    """The run's row as in an export. An import ignores it, and works the figures out from the items."""
    withheld: str | None = None
    """Why the items hold no prompts, replies or keys, if they do not."""
    items: Annotated[list[Item], Field(max_length=MAX_ITEMS, fail_fast=True)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        run, items = self.run, self.items
        suite = {(suite.board, suite.version): suite for suite in shipped_suites()}.get(
            (run.board, run.suite_version)
        )
        sandbox = run.provenance.get("sandbox")
        faults = {
            "an item is listed twice": len({item.id for item in items}) < len(items),
            "it has more items than its suite": len(items) > run.design.items,
            f"it has over {MAX_PARTS} parts": len({item.part for item in items}) > MAX_PARTS,
            f"it has over {MAX_MEASURES} measures": len({k for i in items for k in i.extra}) > MAX_MEASURES,
            "the facts about its run are too long": len(run.model_dump_json()) > MAX_FACT_BYTES,
            "a section has a reserved name": {TOTAL, SCORE} & set(run.design.sections),
            "its weights are not those of its suite version": suite and suite.sections != run.design.sections,
            "its seed does not match its hash": run.seed and run.seed_hash != seed_hash(PUBLIC_SEED),
            "its sandbox has no name": isinstance(sandbox, dict) and not isinstance(sandbox.get("kind"), str),
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            raise ValueError(fault)
        return self


def report_of(row: Row, items: list[dict[str, Any]] | None = None) -> dict[str, Any]:
    """A `Report`, as JSON data. `items` are its `public_items`, where the caller has them."""
    run, results = row.run, public_row(row)
    facts = public_facts(run, {name: getattr(run, name) for name in Run.model_fields})
    facts["notes"] = [note for note in facts["notes"] if note not in row.summary.get("moot", ())]
    facts |= {"design": results["design"], "provenance": results["provenance"]}
    facts["seed"] = run.seed if run.seed == str(PUBLIC_SEED) else ""
    derived = {
        name: value for name, value in results.items() if name not in ("probe", "design", "provenance")
    }
    items = public_items(run) if items is None else items
    return {"report": 1, "run": facts, "results": derived, "withheld": why_withheld(run), "items": items}


def _listed(data: Any, key: str) -> list[Any]:
    return found if isinstance(found := child(data).get(key), list) else []


def _read(path: Path) -> Report:
    text = read_text(path, MAX_BYTES)
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise BadInput(f"{path} holds more than {MAX_VALUES:,} values.", _REMEDY)
    try:
        data = from_json(text, allow_inf_nan=False)
        json.dumps(data, allow_nan=False)  # 1e999 is read as infinity
    except ValueError as error:
        raise BadInput(f"{path} is not valid JSON: {error}.", _REMEDY) from None
    if not isinstance(data, dict) or "report" not in data:
        raise BadInput(f"{path} is not the report of a run.", _REMEDY)
    turns = (turn for item in _listed(data, "items") for turn in _listed(item, "turns"))
    if any(len(_listed(child(turn, "reply"), "calls")) > MAX_ENTRIES for turn in turns):
        raise BadInput(f"{path} has a reply with over {MAX_ENTRIES:,} calls.", _REMEDY)
    return checked(Report, data, path)


def import_report(path: Path) -> tuple[int, bool]:
    """The run's number here, and whether it is new."""
    report = _read(path).model_dump(mode="json")
    run_id, new = add_run(report["run"], report["items"])
    if new:
        refresh(run_id)
    return run_id, new
