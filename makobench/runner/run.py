"""A run from end to end. The same options continue a run that was stopped."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from typing import Any

from makobench.board.summary import refresh
from makobench.engine.base import Check
from makobench.engine.messages import LONG_OUTPUT_LIMIT, LONG_PROMPT_LIMIT, OUTPUT_LIMIT
from makobench.runner.judging import Hearing, Judge, name_judge
from makobench.runner.locks import run_lock
from makobench.runner.opening import open_subject
from makobench.runner.options import Observer, Options
from makobench.runner.probe import probe
from makobench.runner.regrade import regrade_run
from makobench.runner.scope import quick_slice, sample
from makobench.runner.sitting import Sitting
from makobench.runner.subject import Subject
from makobench.sandbox.base import Environment
from makobench.sandbox.select import open_sandbox
from makobench.store import runs
from makobench.store.database import now, reader
from makobench.store.tables import Run
from makobench.tasks.item import Item
from makobench.tasks.seeds import PUBLIC_SEED, current_seed
from makobench.tasks.suite import Suite, load_suite, seed_hash

LIMITS = {"output": OUTPUT_LIMIT, "long_output": LONG_OUTPUT_LIMIT, "long_prompt": LONG_PROMPT_LIMIT}


@dataclass(frozen=True)
class _Paper:
    """What a run sets out to ask."""

    suite: Suite
    seed: int
    scope: str
    items: list[Item]
    whole: int  # items in the whole suite
    judge: Judge | None


def _paper(options: Options) -> _Paper:
    suite = load_suite(options.suite)
    seed = current_seed() if suite.seeded else PUBLIC_SEED
    items = suite.items(seed)
    whole = len(load_suite(suite.board).items(seed) if suite.only else items)
    judge = name_judge(options, suite, items)
    if options.quick:
        return _Paper(suite, seed, "quick", quick_slice(items), whole, judge)
    if options.sample and options.sample < len(items):
        return _Paper(suite, seed, "sample", sample(items, options.sample, seed), whole, judge)
    return _Paper(suite, seed, suite.only or "full", items, whole, judge)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def prompts_digest(items: Sequence[Item]) -> str:
    return _digest([(i.id, [m.to_json() for m in i.messages], i.turns, i.tools, i.max_tokens) for i in items])


def run_model(options: Options, observer: Observer) -> int:
    """The id of the run, which is stored, summarised and as complete as it could be made."""
    run_id = _sit(_paper(options), options, observer)
    refresh(run_id)  # not after a failure, which may be the database's own
    return run_id


def _sit(paper: _Paper, options: Options, observer: Observer) -> int:
    with closing(open_sandbox()) as sandbox, ExitStack() as held:
        # Before the download, so that a database we cannot use or a missing Docker costs seconds.
        with reader():
            pass
        ran_in = sandbox.describe(Environment(paper.suite.image)) if paper.suite.image else {}
        with open_subject(options, paper.suite, observer) as subject:
            judge = paper.judge and paper.judge.accept(subject, observer)
            asked = (paper.suite.board, paper.suite.version, paper.seed, prompts_digest(paper.items))
            key = _digest([subject.columns["model"], subject.identity, asked, ran_in.get("kind")])
            key = _digest([key, judge.name]) if judge else key
            held.enter_context(run_lock(key))
            earlier = _continued(key, options)
            run = earlier or _begin(paper, subject, options, observer, resume_key=key, sandbox=ran_in)
            assert run.id is not None
            if run.grader_version != paper.suite.graders:  # never two graders on one row
                regrade_run(run, sandbox)
            if run.finished_at and None not in runs.scores_of(run.id).values():
                observer.say(f"Run {run.id} has already asked this. Add --again to measure it afresh.")
                return run.id
            if earlier:
                observer.say(f"Resuming run {run.id}")
            Sitting(run, paper.items, subject, sandbox).sit(observer, despite_probe=options.despite_probe)
        if judge:
            Hearing(run, paper.items, sandbox).hear(judge, observer)
        return run.id


def _continued(key: str, options: Options) -> Run | None:
    run = runs.latest_run(key)
    if run is None or (run.finished_at and (options.again or not run.probe_passed)):
        return None
    if options.despite_probe and run.scope == "quick" and not options.quick:
        return None
    return run


def _begin(
    paper: _Paper,
    subject: Subject,
    options: Options,
    observer: Observer,
    resume_key: str,
    sandbox: dict[str, str],
) -> Run:
    suite, scope, items = paper.suite, paper.scope, paper.items
    checks = probe(subject.engine, observer, thorough=scope not in ("quick", "sample"))  # these never rank
    failed = [check for check in checks if not check.passed]
    for check in failed:
        observer.say(f"The probe failed on {check.name}: {check.evidence}. {check.remedy}")
    if failed and not options.despite_probe:
        scope, items = "quick", quick_slice(items)
    notes = [*subject.notes, *subject.engine.notes()]
    if subject.provenance.get("sampler_source") == "operator":
        notes.append("sampler set by the operator")
    if sandbox.get("kind") == "bubblewrap":
        notes.append("code ran under bubblewrap, not Docker")
    run = Run(
        uid=uuid.uuid4().hex,
        resume_key=resume_key,
        started_at=now(),
        **subject.columns,
        board=suite.board,
        scope=scope,
        suite_version=suite.version,
        grader_version=suite.graders,
        seed=str(paper.seed),
        seed_hash=seed_hash(paper.seed),
        judge=paper.judge.name if paper.judge else None,
        probe_passed=not failed,
        probe=[asdict(check) for check in checks],
        design={
            "items": paper.whole,
            "sections": suite.sections,
            "transcripts": suite.transcripts,
            "limits": LIMITS,
        },
        provenance={**subject.provenance, "sandbox": sandbox or None},
        notes=list(dict.fromkeys(notes)),
    )
    runs.begin_run(run, items)
    return run


def probe_model(options: Options, observer: Observer) -> list[Check]:
    with open_subject(options, load_suite(), observer) as subject:
        return probe(subject.engine, observer)
