"""A second model judges the stored replies, once the tested one is unloaded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from makobench.catalog.names import stem_key, without_label
from makobench.catalog.resolve import resolve
from makobench.engine.hosted.offers import described, split_tier
from makobench.engine.messages import Reply
from makobench.errors import BadInput, Fault, Rejected
from makobench.runner.asking import ask
from makobench.runner.grading import Graded
from makobench.runner.hosted import UNSTATED, board_name
from makobench.runner.opening import open_subject
from makobench.runner.options import Observer, Options
from makobench.runner.resuming import resumed
from makobench.runner.subject import Subject
from makobench.sandbox.base import Sandbox
from makobench.store import runs
from makobench.store.database import now
from makobench.store.tables import Run, Turn
from makobench.tasks.item import Grade, Item
from makobench.tasks.judged import JudgedItem
from makobench.tasks.replay import NO_ROOM, Conversation, had_no_room
from makobench.tasks.suite import Suite

SPEAKER = "judge"
# Verdicts are added to a run only by a judge that is the same in all of these.
_IDENTITY = ("model", "quant", "provider", "file_sha256", "route", "hosted_as")


@dataclass(frozen=True)
class Judge:
    name: str
    options: Options
    suite: Suite

    def accept(self, subject: Subject, observer: Observer) -> "Judge":
        """This judge for that model. A hosted one is tried now, so that a bad key costs seconds."""
        model = subject.columns["model"]
        if _plain(self.name) == _plain(model):
            raise _own_judge()
        judge = replace(self, options=replace(self.options, payer=model))
        if judge.options.endpoint:
            with judge.opened(observer):
                pass
        return judge

    @contextmanager
    def opened(self, observer: Observer) -> Iterator[Subject]:
        try:
            with open_subject(self.options, self.suite, observer) as subject:
                yield subject
        except Fault as fault:
            remedy = fault.remedy.replace("--key-env", "--judge-key-env")
            raise type(fault)(f"The judge failed. {fault.cause}", remedy) from None


def _own_judge() -> BadInput:
    return BadInput("A model cannot judge itself.", "Name another model with --judge.")


def _plain(name: str) -> str:
    """The same for a model's repo, its file and its name at a host."""
    return stem_key(without_label(split_tier(name)[0].rpartition("/")[2])) or name


def name_judge(options: Options, suite: Suite, items: Sequence[Item]) -> Judge | None:
    judged = [item for item in items if isinstance(item, JudgedItem)]
    if options.judge is None:
        if options.judge_endpoint or any(item.needs_judge for item in judged):
            raise BadInput("This run needs a judge.", "Name one with --judge MODEL, local or hosted.")
        return None
    if not judged:
        raise BadInput(f"The suite {suite.board} takes no judge.", "Leave out --judge.")
    endpoint = options.judge_endpoint
    if (options.judge, endpoint and endpoint.bases) == (
        options.model,
        options.endpoint and options.endpoint.bases,
    ):
        raise _own_judge()
    own = Options(options.judge, hardware=options.hardware, endpoint=endpoint, cap_usd=options.cap_usd)
    if endpoint:
        return Judge(board_name(options.judge, described(options.judge, endpoint)), own, suite)
    model = resolve(options.judge)
    if model.verdict == "rejected" or not model.candidates:
        raise Rejected(f"The judge cannot be used. {model.note}", "Name another with --judge.")
    return Judge(model.name, own, suite)


def _replies(turns: Iterable[Turn]) -> list[Reply]:
    return [Reply.from_json(turn.reply) for turn in turns]


def judged_grade(item: JudgedItem, replies: Sequence[Reply], verdicts: Sequence[Reply]) -> Grade:
    if had_no_room(replies):
        return Grade(0.0, NO_ROOM)
    if had_no_room(verdicts):
        return Grade(None, "the replies do not fit the judge's context")
    return item.read_verdicts(replies, verdicts)


class Hearing:
    """The judge's sitting: it is asked about each finished item that has no score, and the run ends."""

    def __init__(self, run: Run, items: Sequence[Item], sandbox: Sandbox) -> None:
        assert run.id is not None
        self._run, self._id = run, run.id
        scores, turns, heard = runs.scores_of(run.id), runs.turns_of(run.id), runs.turns_of(run.id, SPEAKER)
        self._total, self._has_verdicts = len(scores), bool(heard)
        self._cases: dict[str, tuple[JudgedItem, list[Reply]]] = {}
        self._conversations: dict[str, Conversation] = {}
        for item in items:
            if isinstance(item, JudgedItem) and scores.get(item.id, 0) is None:
                answered = Conversation(item.script(sandbox), _replies(turns[item.id]))
                if answered.request is None:
                    self._cases[item.id] = (item, answered.replies)
                    if not had_no_room(answered.replies):
                        script = item.judge_script(answered.replies)
                        self._conversations[item.id] = resumed(script, heard[item.id])

    def hear(self, judge: Judge, observer: Observer) -> None:
        waiting = {name: talk for name, talk in self._conversations.items() if talk.request}
        runs.record(self._id, grades=self._grades(self._cases.keys() - waiting))
        if waiting:
            with judge.opened(observer) as subject:
                self._swear_in(subject)
                observer.say(f"Judging with {judge.name}")
                observer.begin(self._id, self._total, self._total - len(waiting))
                self._ask(subject, waiting, observer)
        runs.record(self._id, finished_at=now())

    def _ask(self, subject: Subject, waiting: Mapping[str, Conversation], observer: Observer) -> None:
        for step in ask(subject.engine, waiting, self._id, int(self._run.seed), SPEAKER):
            lost = {name: (Grade(None, f"no verdict: {why}"), None) for name, why in step.unanswered.items()}
            if step.turns or lost:
                runs.record(self._id, step.turns, self._grades(step.ended) | lost)
            observer.advance(len(step.ended) + len(lost), step.tokens)

    def _grades(self, names: Iterable[str]) -> Graded:
        graded: Graded = {}
        for name in names:
            (item, replies), talk = self._cases[name], self._conversations.get(name)
            graded[name] = (judged_grade(item, replies, talk.replies if talk else ()), item.key())
        return graded

    def _swear_in(self, subject: Subject) -> None:
        facts, provenance = {**subject.columns, **subject.provenance}, self._run.provenance
        if facts.get("file_sha256") and facts["file_sha256"] == provenance.get("file_sha256"):
            raise _own_judge()
        if self._has_verdicts and any(provenance[SPEAKER].get(key) != facts.get(key) for key in _IDENTITY):
            remedy = "Use the same file or provider as before, or add --again."
            raise BadInput(f"Run {self._id} has verdicts from another copy of this judge.", remedy)
        name = facts["model"] if facts["quant"] == UNSTATED else f"{facts['model']} {facts['quant']}"
        runs.record(self._id, judge=name, provenance={**provenance, SPEAKER: facts})
