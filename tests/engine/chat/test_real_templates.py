import runpy
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from makobench.engine.chat.format import FALLBACK_NOTE, FOLDED_NOTE, NULL_NOTE, ChatFormat
from makobench.engine.chat.prompted import NOTE
from makobench.engine.chat.samples import (
    ANSWER,
    CALL,
    CALLING,
    FOLLOW_UP,
    OTHER_CALL,
    OTHER_RESULT,
    QUESTION,
    RESULT,
    SYSTEM,
    TOOL,
    read_back,
)
from makobench.engine.messages import Message, Request, ToolCall
from tests.conftest import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "check_templates.py"))
QWEN3, GEMMA2 = "Qwen-Qwen3-0.6B", "google-gemma-2-2b-it"


@pytest.fixture(scope="module")
def names(templates):
    return [path.stem for path in SCRIPT["chat_templates"](templates)]


def test_templates_round_trip_and_the_probe_catches_the_rest(templates, names):
    outcomes = {name: SCRIPT["examine"](templates / f"{name}.jinja") for name in names}
    bad = {name: detail for name, (outcome, detail) in outcomes.items() if outcome in ("failed", "lossy")}
    assert bad.keys() == {"Kimi-K2-Instruct", "Kimi-K2-Thinking", "MiniMax-M3"}
    assert "tool_call_round_trip" in bad["Kimi-K2-Instruct"]
    assert "SecurityError" in bad["Kimi-K2-Thinking"]
    assert bad["MiniMax-M3"].endswith("loses: null")  # the format has no way to write it
    assert len(bad) <= 0.05 * len(names)


def test_the_probe_and_the_row_name_the_one_template_that_drops_null(real, names):
    assert [name for name in names if NULL_NOTE in real(name).notes] == ["MiniMax-M3"]
    assert "leaves out an argument that is null" in real("MiniMax-M3").checks()[-1].evidence
    assert "null" not in real(QWEN3).checks()[-1].evidence


def test_no_history_makes_a_template_raise_or_lose_a_turn(real, names):
    odd = ToolCall("no such tool", {"": None, "items": [{}], "n": {"type": [[]]}})
    histories = [
        [Message("assistant", "Welcome."), QUESTION, QUESTION, SYSTEM],
        [QUESTION, Message("assistant")],
        [
            QUESTION,
            Message("assistant", "</think><think><|channel|>analysis<|message|>x", reasoning="</think>"),
        ],
        [QUESTION, Message("assistant", "Both.", (CALL, OTHER_CALL), "Two."), RESULT, OTHER_RESULT, ANSWER],
        [QUESTION, Message("assistant", calls=(odd, ToolCall("f", {}))), RESULT, OTHER_RESULT],
        [QUESTION, CALLING],
    ]
    for name in names:
        for history in histories:
            text = real(name).render(Request((SYSTEM, *history, FOLLOW_UP), (TOOL,))).text
            said = [m.content for m in (SYSTEM, *history, FOLLOW_UP) if m.role != "assistant"]
            assert [content for content in said if content not in text] == [], name


def test_the_next_prompt_shares_the_stable_part(templates, names):
    both = replace(CALLING, content="Both.", calls=(CALL, OTHER_CALL))
    steps = [
        (ANSWER, FOLLOW_UP),
        (both, RESULT, OTHER_RESULT),
        (CALLING, RESULT),
        (ANSWER, Message("user", "Thanks.")),
    ]
    for name in names:
        chat = ChatFormat((templates / f"{name}.jinja").read_text("utf-8"), "<s>", "</s>")
        if name.startswith("Kimi-K2"):  # the sandbox refuses their calls
            continue
        request = Request((SYSTEM, QUESTION), (TOOL,))
        prompt = chat.render(request)
        for step in steps:
            request = replace(request, messages=request.messages + step)
            shared, prompt = prompt.text[: prompt.stable], chat.render(request)
            assert shared and prompt.text.startswith(shared), name
        assert FALLBACK_NOTE not in chat.notes, name


@pytest.mark.parametrize(
    ("name", "unstable"), [(QWEN3, ""), ("Qwen3.5-4B", "<think>\n"), ("GLM-4.7-Flash", "<think>")]
)
def test_only_what_history_rewrites_is_unstable(real, name, unstable):
    prompt = real(name).render(Request((QUESTION,)))
    assert (prompt.text[prompt.stable :], prompt.opened) == (unstable, bool(unstable))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("Qwen3.5-4B", "on"),
        ("Qwen-QwQ-32B", "on"),
        ("MiniMax-M2", "on"),
        ("google-gemma-4-31B-it", "off"),
        ("deepseek-ai-DeepSeek-V3.1", "off"),
        ("Qwen-Qwen2.5-7B-Instruct", "auto"),
    ],
)
def test_thinking_follows_the_maker(real, name, mode):
    assert real(name).thinking == mode


def test_notes_say_what_was_worked_around(templates):
    def notes(name):
        return ChatFormat((templates / f"{name}.jinja").read_text("utf-8"), "", "").notes

    assert notes(QWEN3) == []
    assert notes(GEMMA2) == [NOTE, FOLDED_NOTE]
    assert notes("mistralai-Mistral-Nemo-Instruct-2407") == [f"{FOLDED_NOTE} when tools are offered"]


@pytest.mark.parametrize("name", ["openai-gpt-oss-120b", "NousResearch-Hermes-3-Llama-3.1-8B-tool_use"])
def test_a_schema_that_trips_a_template_is_simplified(real, name):
    properties = {"n": {"type": "integer", "enum": [1, 2], "default": 1}, "s": {"type": ["string", "null"]}}
    tool = {"name": "f", "parameters": {"type": "object", "properties": properties}}
    text = real(name).tooled.render(Request((QUESTION,), (tool,)))
    assert "Default: 1." in text
    assert "Type: string or null." in text


TEXT = st.lists(st.sampled_from([*"\"'\\\n <>{}[],:=`é🙂", "7", "null", "</think>", "<b>"]), max_size=8).map(
    "".join
)
VALUES = st.recursive(
    TEXT | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=1) | st.dictionaries(st.sampled_from(["k", "a_b"]), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "name",
    [
        QWEN3,
        GEMMA2,
        "Qwen3.5-4B",
        "GLM-4.6",
        "ByteDance-Seed-OSS",
        "MiniMax-M3",
        "deepseek-ai-DeepSeek-V4",
        "google-gemma-4-31B-it",
        "openai-gpt-oss-120b",
        "LFM2.5-Instruct",
    ],
)
@given(value=VALUES)
def test_any_value_round_trips(real, name, value):
    chat, arguments = real(name), {"held": value, "remark": "Tollen"}
    tool = {"name": "f", "parameters": SCRIPT["schema_of"](arguments)}
    turn = replace(CALLING, calls=(ToolCall("f", arguments),))
    assert read_back(chat.tooled, chat.style, turn, [tool]).calls == turn.calls
