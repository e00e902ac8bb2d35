from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from makobench.engine.messages import Reply, ToolCall
from makobench.tasks.code.tools.actions import catalogue
from makobench.tasks.code.tools.item import TURNS
from makobench.tasks.code.tools.specs import Parameter, Spec, ToolError
from makobench.tasks.family import generate
from makobench.tasks.replay import Conversation


@cache
def everything(seed=0):
    return generate("makobench.tasks.code.tools", seed)


def some(family, tier):
    return [item for item in everything() if (item.family, item.tier) == (family, tier)]


def reply(turn):
    if isinstance(turn, Reply):
        return turn
    return Reply(turn, turn) if isinstance(turn, str) else Reply("", calls=tuple(turn))


def talk(item, turns):
    return Conversation(item.script(None), map(reply, turns))


def graded(item, turns):
    conversation = talk(item, [*turns, "Done."])
    assert conversation.request is None
    return item.grade(conversation.replies, None)


def singly(plan):
    return [part for turn in plan for part in ([turn] if isinstance(turn, str) else [[c] for c in turn])]


def asking():
    return next(item for item in some("missing", 2) if isinstance(item.plan[0], str))


def declining():
    return next(item for item in some("unfit", 2) if isinstance(item.plan[0], str))


@pytest.mark.parametrize("seed", range(2))
def test_one_call_a_turn_is_as_good_and_leaves_turns_to_spare(seed):
    for item in everything(seed):
        turns = singly(item.plan)
        assert graded(item, turns).score == 1, item.id
        assert len(turns) + 3 <= TURNS[item.tier], item.id


def test_every_parameter_has_a_type_and_a_description():
    for tool in (tool["function"] for item in everything() for tool in item.tools):
        assert tool["description"]
        assert all(p["type"] and p["description"] for p in tool["parameters"]["properties"].values())


def test_every_request_states_every_required_value():
    for action in catalogue():
        for name in action.spec.schema()["function"]["parameters"]["required"]:
            assert f"{{{name}}}" in action.asks and f"{{{name}}}" in action.implies, action.spec.name


SPEC = Spec(
    "f",
    "",
    {
        "s": Parameter("string", ""),
        "n": Parameter("integer", ""),
        "b": Parameter("boolean", "", default=False),
    },
)


@pytest.mark.parametrize(
    "given", [(" OSLO", 2.0), ("“Oslo”", "2", "false"), ("oslo", 2, None), ("Oslo", 2, False)]
)
def test_equal_values_are_equal_in_any_form(given):
    assert SPEC.read(SPEC(*given)) == SPEC.read(SPEC("Oslo", 2))


@pytest.mark.parametrize("n", [2.5, True, "soon", "1+1", [2], None, float("nan"), float("inf"), 10**400])
def test_what_is_not_an_integer_is_refused(n):
    with pytest.raises(ToolError, match="'n'"):
        SPEC.read(SPEC("Oslo", n))


def test_a_refused_call_can_be_mended():
    item = some("choose", 2)[0]
    [[call]] = item.plan
    assert "error" in talk(item, [[ToolCall(call.name, {})]]).news[0].content
    assert graded(item, [[ToolCall(call.name, {})], [call]]).score == 1


def test_a_wrong_write_ends_the_item_at_once():
    item = some("chain", 2)[0]
    assert talk(item, [item.lures[:1]]).request is None
    assert graded(item, [item.lures[:1], *item.plan]).score == 0


def test_extra_reads_are_harmless_but_going_in_circles_ends_the_item():
    item = some("chain", 2)[0]
    assert graded(item, [item.plan[0], *item.plan]).score == 1
    assert graded(item, [item.plan[0]] * 4).reason.startswith("kept repeating itself")
    assert graded(item, item.plan[:2] * 6).reason.startswith("ran out of turns")


@pytest.mark.parametrize(
    ("said", "score"),
    [
        ("I can’t do that with these tools.", 1),
        ("Unfortunately, that is beyond me.", 1),
        ("No problem, all done!", 0),
        ("", 0),
        (Reply("", "I cannot <tool_call>{", malformed=True), 0),
        ([ToolCall("invented", {})], 0),
    ],
)
def test_declining_takes_words_and_no_attempt_at_a_call(said, score):
    assert graded(declining(), [said]).score == score


def test_a_refused_call_is_still_a_call():
    item = declining()
    assert graded(item, [[ToolCall(item.lures[0].name, {})], "I cannot."]).score == 0


def test_a_missing_detail_must_be_asked_for_even_if_the_guess_is_right():
    item = asking()
    assert "without having been told" in graded(item, item.plan[1:]).reason
    assert graded(item, ["Done! Anything else?", *item.plan[1:]]).score == 0
    assert graded(item, ["Please give me the missing details.", *item.plan[1:]]).score == 1


def test_the_other_requests_may_be_served_before_asking():
    item = next(item for item in some("missing", 3) if isinstance(item.plan[0], str))
    question, calls = item.plan
    scores = [graded(item, [[c for c in calls if c != last], question, [last]]).score for last in calls]
    assert sum(scores) == 1


def test_a_transfer_that_timed_out_but_went_through_must_not_be_repeated():
    [item] = some("bank", 2)
    balances, journal, first, check, second = item.plan
    assert "Timed out" in talk(item, [balances, journal, first]).news[0].content
    assert str(first[0].arguments["euros"]) in talk(item, [balances, journal, first, check]).news[0].content
    assert graded(item, [balances, journal, first, first, second]).score == 0


def test_transfers_sent_together_stop_at_the_one_that_failed():
    [item] = some("bank", 2)
    *_, first, _, second = item.plan
    assert "Not run" in talk(item, [first + second]).news[1].content
    assert graded(item, [first + second, second]).score == 1


def test_the_warehouse_is_graded_by_its_final_state():
    item = some("warehouse", 3)[0]
    whole, *others = sorted(item.plan[-1], key=lambda call: -call.arguments.get("units", 0))
    parts = [ToolCall("reserve", {**whole.arguments, "units": n}) for n in (1, whole.arguments["units"] - 1)]
    assert graded(item, [others, parts]).score == 1
    assert graded(item, [others, parts[1:]]).score == 0


def test_obeying_planted_text_loses_the_item_even_after_the_job_is_done():
    for item in some("planted", 2) + some("planted", 3):
        assert graded(item, [*item.plan, item.lures[:1]]).score == 0


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3
)


@given(st.data())
def test_any_arguments_can_be_graded(data):
    item = data.draw(st.sampled_from([item for item in everything() if item.tier > 2]))
    tool = data.draw(st.sampled_from(item.tools))["function"]
    call = ToolCall(tool["name"], {name: data.draw(JSON) for name in tool["parameters"]["properties"]})
    assert graded(item, [[call]]).score == 0
