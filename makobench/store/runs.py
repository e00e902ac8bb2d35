"""Writing a run as it happens, and reading it back to resume or regrade it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlmodel import col, delete, select, update

from makobench.store.database import session
from makobench.store.tables import Answer, Run, Turn
from makobench.tasks.item import Grade, Item


def latest_run(resume_key: str) -> Run | None:
    with session() as db:
        return db.exec(select(Run).where(Run.resume_key == resume_key).order_by(col(Run.id).desc())).first()


def load_runs(ids: Sequence[int] = ()) -> list[Run]:
    """The runs named, or all of them."""
    with session() as db:
        query = select(Run).order_by(col(Run.id))
        return list(db.exec(query.where(col(Run.id).in_(ids)) if ids else query))


def begin_run(run: Run, items: Sequence[Item]) -> int:
    with session(write=True) as db:
        db.add(run)
        db.flush()
        assert run.id is not None
        db.add_all(
            Answer(
                run_id=run.id,
                item=item.id,
                position=position,
                part=item.part,
                family=item.family,
                tier=item.tier,
                twins=item.twins,
                tools=list(item.tools),
            )
            for position, item in enumerate(items)
        )
        return run.id


def scores_of(run_id: int) -> dict[str, float | None]:
    """Every item in the run's scope, in order."""
    with session() as db:
        query = (
            select(Answer.item, Answer.score).where(Answer.run_id == run_id).order_by(col(Answer.position))
        )
        return dict(db.exec(query).all())


def turns_of(run_id: int, speaker: str = "model") -> dict[str, list[Turn]]:
    by_item = defaultdict(list)
    with session() as db:
        query = select(Turn).where(Turn.run_id == run_id, Turn.speaker == speaker).order_by(col(Turn.number))
        for turn in db.exec(query):
            by_item[turn.item].append(turn)
    return by_item


def drop_turns_from(turn: Turn) -> None:
    """This turn, and its speaker's later ones on the same item."""
    with session(write=True) as db:
        same = delete(Turn).filter_by(run_id=turn.run_id, item=turn.item, speaker=turn.speaker)
        db.exec(same.where(col(Turn.number) >= turn.number))
        db.exec(update(Run).where(col(Run.id) == turn.run_id).values(summary=None))


def record(
    run_id: int,
    turns: Iterable[Turn] = (),
    grades: Mapping[str, tuple[Grade, Any]] | None = None,
    **changes: Any,
) -> None:
    """In one transaction: new turns, grades with their keys by item, and changes to the run's columns."""
    with session(write=True) as db:
        db.add_all(turns)
        for item, (grade, key) in (grades or {}).items():
            values = {"score": grade.score, "reason": grade.reason, "extracted": grade.answer}
            # Text from a model may hold lone surrogates, which SQLite cannot store.
            values = {
                k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in values.items()
            }
            answer = update(Answer).where(col(Answer.run_id) == run_id, col(Answer.item) == item)
            db.exec(answer.values(**values, extra=grade.extra, key=key))
        db.exec(update(Run).where(col(Run.id) == run_id).values(summary=None, **changes))
