"""Applying today's parsers and graders to stored replies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial

from makobench.board.summary import refresh
from makobench.engine.dialects import parse
from makobench.engine.messages import Reply
from makobench.errors import BadInput, RigFault
from makobench.runner.grading import Graded, Grading
from makobench.runner.judging import SPEAKER, judged_grade
from makobench.runner.locks import run_lock
from makobench.runner.resuming import answers
from makobench.sandbox.base import Sandbox
from makobench.sandbox.select import open_sandbox
from makobench.store import runs
from makobench.store.database import reader
from makobench.store.results import IMPORTED, find_run
from makobench.store.tables import Run, Turn
from makobench.tasks.item import Grade, Script
from makobench.tasks.judged import JudgedItem
from makobench.tasks.replay import Conversation, had_no_room
from makobench.tasks.suite import load_suite

UNFIT = "its stored replies do not finish the item as it is now asked: run the model again"


@dataclass(frozen=True)
class Regraded:
    run: int
    graded: int = 0
    changed: int = 0
    skipped: str | None = None  # why


def regrade(names: Sequence[int | str] = ()) -> Iterator[Regraded]:
    """The runs with these numbers or uids, or all of them."""
    with reader() as db:
        ids = [find_run(db, name).id for name in names]
    with closing(open_sandbox()) as sandbox:
        for run in runs.load_runs(ids):
            assert run.id is not None
            with ExitStack() as held:
                try:
                    held.enter_context(run_lock(run.resume_key))
                except RigFault:
                    yield Regraded(run.id, skipped="it is under way")
                else:
                    yield regrade_run(run, sandbox)


def regrade_run(run: Run, sandbox: Sandbox) -> Regraded:
    assert run.id is not None
    if run.resume_key == IMPORTED:
        return Regraded(run.id, skipped="it was imported from a report")
    try:
        suite = load_suite(run.board)
    except BadInput:
        return Regraded(run.id, skipped="its suite is not installed")
    if suite.version != run.suite_version:
        return Regraded(run.id, skipped=f"it was asked version {run.suite_version} of its suite")
    scores, turns = runs.scores_of(run.id), runs.turns_of(run.id)
    scored = {name for name, score in scores.items() if score is not None}
    if not run.seed or (scored and not turns):
        return Regraded(run.id, skipped="its seed or its replies are not stored here")

    graded: Graded = {}
    heard, judge = runs.turns_of(run.id, SPEAKER), run.provenance.get(SPEAKER, {})
    with closing(Grading(sandbox)) as grading:
        for item in suite.items(int(run.seed)):
            if item.id not in turns:
                continue
            replies = _replay(partial(item.script, sandbox), turns[item.id], run.provenance.get("dialect"))
            if replies and run.judge and isinstance(item, JudgedItem) and not had_no_room(replies):
                if verdicts := _replay(
                    partial(item.judge_script, replies), heard[item.id], judge.get("dialect")
                ):
                    graded[item.id] = (judged_grade(item, replies, verdicts), item.key())
            elif replies:
                grading.add(item, replies)
        for more in grading.rest():
            graded |= more
    # Never two graders on one row: all at once, and no score stays that today's could not give again.
    if run.grader_version != suite.graders:
        graded |= {name: (Grade(None, UNFIT), None) for name in scored - graded.keys()}
    runs.record(run.id, grades=graded, grader_version=suite.graders)
    refresh(run.id)
    return Regraded(
        run.id, len(graded), sum(grade.score != scores[name] for name, (grade, _) in graded.items())
    )


def _replay(script: Callable[[], Script], turns: Sequence[Turn], spoken: str | None) -> list[Reply] | None:
    """The replies parsed afresh, unless that would have led the script to ask something else."""
    for dialect in (spoken, None):
        conversation = Conversation(script())
        for turn in turns:
            if conversation.request is None or not answers(turn, conversation):
                break
            reply = Reply.from_json(turn.reply)
            if dialect:
                reply = replace(
                    parse(dialect, reply.raw, conversation.request.tools, reply.opened), finish=reply.finish
                )
            conversation.receive(reply)
        if conversation.request is None and not conversation.failure:
            return conversation.replies
    return None
