import json
import sqlite3
from contextlib import closing

import pytest

from makobench.board.intervals import rate
from makobench.board.rows import row_of
from makobench.board.summary import LAYOUT, refresh, summaries
from makobench.engine.chat.prompted import NOTE
from makobench.engine.chat.samples import TOOL
from makobench.store import results
from makobench.store.database import database_path, reader
from makobench.tasks.suite import load_suite
from tests.support.runs import answer, answers, store_run


def sql(statement, *values):
    with closing(sqlite3.connect(database_path())) as db, db:
        return db.execute(statement, values).fetchone()


def cached():
    return json.loads(sql("SELECT summary FROM run")[0] or "null")


def test_sections_weigh_their_parts_whatever_their_sizes():
    sections = load_suite().sections
    made = [a | {"score": float(a["part"] == "memory")} for a in answers()]
    made += [answer(f"more/{i}", 1.0, "write") for i in range(48)]
    row = row_of(store_run(made=made)).to_json()
    code, chat = sections["code"]["write"] * 48 / 64, sections["chat"]["memory"]
    assert (row["code"], row["chat"], row["total"]) == pytest.approx((code, chat, code + chat))
    assert (row["score"], row["sandbox"], row["intervals"]["total"]["n"]) == (None, "docker", len(made))


def test_twins_are_one_unit_that_scores_the_lower_and_needs_both():
    scores = {"t": (1.0, 0.5), "u": (1.0, None)}
    made = [answer(f"{name}{i}", s, twins=name) for name, pair in scores.items() for i, s in enumerate(pair)]
    score = row_of(store_run(made=[*made, answer("alone", 1.0)], board="own")).headline
    assert (score["value"], score["n"]) == (0.75, 2)


def test_what_was_not_measured_is_not_wrong_and_costs_the_total():
    made = [a | {"score": 1.0} for a in answers()]
    made[0] |= {"score": None, "reason": "the sandbox failed"}
    made[1] |= {"score": None, "reason": ""}
    row = row_of(store_run(made=made))
    assert (row.status, row.value("total"), row.value("code")) == ("partial", None, 10)
    assert row.notes == [
        "incomplete: 110 of 112 items scored",
        "1 item not measured: the sandbox failed",
        "1 item not measured: not run yet",
    ]


def test_a_section_that_lacks_a_part_has_no_score():
    made = answers(parts=[*load_suite().sections["code"], "memory"])
    row = row_of(store_run(made=made, items=112))
    assert list(row.scores) == ["code"]


def test_a_run_with_no_answers_is_partial():
    row = row_of(store_run(made=[], items=112, finished_at=None))
    assert (row.status, row.scores, row.speed) == ("partial", {}, None)


def test_cut_off_replies_prompts_without_room_and_speed():
    ends = ["stop", "stop", "length", "loop", "no_room"]
    row = row_of(store_run(made=[answer(str(i), 0.0, finish=end) for i, end in enumerate(ends)], board="own"))
    assert (row.status, row.summary["cut_off"], row.speed) == ("ranked", rate(2, 4), 2.0)
    assert row.notes == ["1 item scored 0: the prompt did not fit the context of 32,768 tokens"]


def test_unknown_usage_is_not_zero():
    run = store_run()
    sql("UPDATE turn SET reply = json_set(reply, '$.output_tokens', NULL) WHERE item = 'write/f0/0'")
    usage = row_of(run).usage
    assert (usage["prompt_tokens"], usage["output_tokens"], usage["cost_usd"]) == (112 * 20, None, None)


def test_measures_are_averaged_overall_and_by_part():
    made = [answer(str(i), 1.0, "ab"[i % 2], extra={"refused": i < 3, "rating": i + 1.0}) for i in range(10)]
    row = row_of(store_run(made=made, board="own"))
    refused, rating = (row.summary["measures"][name] for name in ("refused", "rating"))
    assert refused == {"rate": True, "overall": rate(3, 10), "parts": {"a": rate(2, 5), "b": rate(1, 5)}}
    assert (rating["rate"], rating["overall"]["value"], rating["parts"]["b"]["value"]) == (False, 5.5, 6)
    assert (row.to_json()["total"], row.to_json()["score"]) == (None, 1)


def test_scores_by_tier():
    made = [a | {"score": float(a["tier"] == 1)} for a in answers()]
    tiers = row_of(store_run(made=made)).summary["tiers"]
    assert {tier: found["value"] for tier, found in tiers["chat"].items()} == {"1": 1, "2": 0, "3": 0, "4": 0}


def test_the_cache_is_used_until_refreshed_and_replaced_if_of_an_older_layout():
    run = store_run(made=[answer("a", 1.0)], board="own")
    refresh(run)
    sql("UPDATE answer SET score = 0")
    assert row_of(run).value("score") == 1
    refresh(run)
    assert row_of(run).value("score") == 0
    sql("UPDATE run SET summary = ?", json.dumps({"layout": LAYOUT - 1}))
    assert row_of(run).summary == cached()


def test_a_summary_is_not_cached_over_a_newer_grade():
    store_run(made=[answer("a", 1.0)], board="own")
    with reader() as db:
        runs = results.all_runs(db)
        sql("UPDATE answer SET score = 0")
        assert summaries(db, runs)[0]["scores"]["score"]["value"] == 1
    assert cached() is None


@pytest.mark.parametrize(("tools", "shown"), [([], False), ([TOOL], True)])
def test_how_tools_were_given_is_noted_only_if_any_were(tools, shown):
    made = [answer("a", 1.0), answer("b", 1.0, tools=tools)]
    row = row_of(store_run(made=made, board="own", notes=[NOTE, "another note"]))
    assert row.notes == [NOTE] * shown + ["another note"]
