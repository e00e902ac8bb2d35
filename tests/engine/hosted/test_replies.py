import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from makobench.engine.chat.prompted import NOTE
from makobench.engine.chat.samples import CALL, CALLING, QUESTION, RESULT, SYSTEM, TOOL
from makobench.engine.hosted.endpoint import Endpoint, Prices
from makobench.engine.hosted.failures import Failure
from makobench.engine.hosted.replies import Draft
from makobench.engine.messages import Message, Request, Sampler, ToolCall
from tests.engine.hosted.conftest import HELLO, ask, ask_all
from tests.support.provider import Provider, Raw, Status, call, delta, events, tokens

BOOKING = Request((QUESTION,), (TOOL,))
PRICES = Prices(input=2, output=10)


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("served", ["/v1", ""])
@pytest.mark.parametrize("typed", ["", "/v1/", "/v1/chat/completions"])
def test_the_api_is_found_however_its_url_is_typed(connect, streams, served, typed):
    with Provider(prefix=served, streams=streams) as host:
        host.reply = lambda body: "One\u2028two 🙂"
        assert ask(connect(host.root + typed)).text == "One\u2028two 🙂"


def test_requests_overlap_up_to_the_limit(connect, provider):
    engine = connect()
    provider.seconds, provider.reply = 0.3, lambda body: body["messages"][0]["content"]
    replies = ask_all(engine, [Request((Message("user", f"n{n}"),)) for n in range(20)])
    assert [reply.text for reply in replies] == [f"n{n}" for n in range(20)]
    assert 1 < provider.most_busy <= 8


@pytest.mark.parametrize(
    "message",
    [
        {"reasoning_content": "hmm", "content": "\n\n4"},
        {"reasoning": "hmm", "content": "4"},
        {"content": "<think>hmm</think>4"},
        {"content": "hmm</think>\n4"},
    ],
)
def test_reasoning_is_kept_out_of_the_answer(connect, provider, message):
    provider.reply = lambda body: message
    reply = ask(connect())
    assert (reply.text, reply.reasoning) == ("4", "hmm")


def test_thoughts_that_reach_the_limit_are_no_answer(connect, provider):
    provider.reply = lambda body: {"reasoning": "maybe 4, or " * 100}
    reply = ask(connect(), Request(HELLO.messages, max_tokens=50))
    assert (reply.text, reply.finish, reply.unfinished_reasoning) == ("", "length", True)


def test_usage_in_a_chunk_without_choices_is_priced(connect, provider):
    engine = connect(prices=PRICES)
    usage = {"choices": None, "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}
    provider.script.append(Raw(events({"choices": []}, delta(content="4"), delta("stop"), usage)))
    reply = ask(engine)
    assert (reply.text, reply.output_tokens, reply.cost_usd) == ("4", 100, pytest.approx(0.003))


@pytest.mark.parametrize("usage", [{}, {"usage": None}, {"usage": {"prompt_tokens": None}}])
def test_usage_that_is_not_given_is_unknown(connect, provider, usage):
    engine = connect(prices=PRICES)
    provider.script.append(Raw(json.dumps({"choices": [{"message": {"content": "4"}}], **usage}, indent=2)))
    reply = ask(engine)
    assert (reply.text, reply.prompt_tokens, reply.output_tokens, reply.cost_usd) == ("4", None, None, None)


def test_native_tools_go_out_and_come_back(connect, provider):
    engine = connect()
    provider.reply = lambda body: call(CALL.name, **CALL.arguments)
    assert ask(engine, Request((QUESTION, CALLING, RESULT), (TOOL,))).calls == (CALL,)
    _, calling, result = provider.requests[-1]["messages"]
    assert json.loads(calling["tool_calls"][0]["function"]["arguments"]) == CALL.arguments
    assert result["tool_call_id"] == calling["tool_calls"][0]["id"]
    assert engine.notes() == []


def test_streamed_calls_are_joined_and_a_broken_one_is_malformed(connect, provider):
    def piece(index, arguments, **name):
        return delta(tool_calls=[{"index": index, "function": {"arguments": arguments, **name}}])

    engine = connect()
    pieces = [piece(0, '{"a"', name="ferry_book"), piece(1, "{", name="ferry_book"), piece(0, ": 1}")]
    provider.script.append(Raw(events(*pieces, delta("tool_calls"))))
    reply = ask(engine, Request((QUESTION,), ({"type": "function", "function": {"name": "ferry.book"}},)))
    assert (reply.calls, reply.malformed) == ((ToolCall("ferry.book", {"a": 1}),), True)
    assert provider.requests[-1]["tools"][0]["function"]["name"] == "ferry_book"


@pytest.mark.parametrize("tools", ["refused", "ignored"])
def test_a_host_without_tools_gets_them_in_the_prompt(connect, provider, tools):
    provider.tools = tools
    engine = connect()
    provider.reply = lambda body: '<tool_call>{"name": "book_ferry", "arguments": {"berths": 1}}</tool_call>'
    assert ask(engine, BOOKING).calls == (ToolCall("book_ferry", {"berths": 1}),)
    assert "tools" not in provider.requests[-1]
    assert "pier_code" in provider.requests[-1]["messages"][0]["content"]
    assert engine.notes() == [NOTE]


def test_what_a_host_refuses_is_given_up_and_noted(connect, provider):
    def fussy(body):
        if refused := next((key for key in ("stream_options", "top_k", "min_p") if key in body), None):
            return Status(400, f"Unrecognized request argument supplied: {refused}")
        if "max_tokens" in body:
            return Status(400, "'max_tokens' is not supported here. Use 'max_completion_tokens' instead.")
        if body["max_completion_tokens"] > 8192:
            return Status(400, "max_completion_tokens must be at most 8192")
        return Status(400, "System role not supported") if body["messages"][0]["role"] == "system" else "Yes."

    provider.reply = fussy
    engine = connect(sampler=Sampler(temperature=0.6, top_k=20))
    assert ask(engine, Request((SYSTEM, QUESTION))).text == "Yes."
    assert SYSTEM.content in provider.requests[-1]["messages"][0]["content"]
    assert engine.notes() == [
        "system text given in the first user turn",
        "the host does not take top_k",
        "the host limits a reply to 8,192 tokens",
    ]


@pytest.mark.parametrize(
    ("refusal", "sent"),
    [
        ("maximum context length is 4096 tokens; you requested more ({} in the messages)", 4096 - 9),
        ("maximum context length is 4096 tokens; your prompt contains at least 1 input tokens", None),
    ],
)
@pytest.mark.parametrize("cap", [None, 0.1])
def test_a_short_context_gives_the_room_that_is_left(connect, provider, refusal, sent, cap):
    def cramped(body):
        prompt = tokens(body["messages"])
        return Status(400, refusal.format(prompt)) if prompt + body.get("max_tokens", 1) > 4096 else "Fits."

    provider.reply = cramped
    engine = connect(prices=PRICES, cap=cap)
    assert ask(engine).text == "Fits."
    assert provider.requests[-1].get("max_tokens") == sent
    assert ask(engine, Request((Message("user", "word " * 4000),))).finish == "no_room"


def test_a_prompt_that_was_silently_trimmed_is_not_measured(connect, provider):
    engine = connect()
    usage = {"usage": {"prompt_tokens": 4096, "completion_tokens": 2}}
    provider.script.append(Raw(events(delta("stop", content="No idea."), usage)))
    assert "dropped part of the prompt" in ask(engine, Request((Message("user", "word " * 9000),))).reason


def test_an_endpoint_survives_storage():
    endpoint = Endpoint(url="http://localhost:1/v1", prices=PRICES, supported=("tools",), key_env="MY_KEY")
    assert Endpoint(**json.loads(json.dumps(endpoint.to_json()))) == endpoint


FIELDS = (
    "choices delta message content text tool_calls function name arguments index id usage error reasoning"
)
SHAPES = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=12,
)


@given(st.lists(SHAPES | SHAPES.map(lambda fields: {"choices": [{"delta": fields}]}), max_size=4))
def test_any_chunks_give_a_failure_or_a_reply_that_can_be_stored(chunks):
    draft = Draft()
    with suppress(Failure):
        for chunk in chunks:
            draft.add(chunk)
        assert json.dumps(draft.reply([TOOL], str).to_json(), allow_nan=False)


def test_a_calls_signature_goes_back_and_an_unsigned_call_is_marked(connect, provider):
    def signatures(body):
        calls = [call for turn in body["messages"] for call in turn.get("tool_calls", ())]
        return [call.get("extra_content", {}).get("google", {}).get("thought_signature") for call in calls]

    def gemini(body):
        if None in signatures(body):
            return Status(400, "Function call is missing a thought_signature")
        (made,) = call(CALL.name, **CALL.arguments)["tool_calls"]
        return {"tool_calls": [made | {"extra_content": {"google": {"thought_signature": "sealed"}}}]}

    provider.reply = gemini
    engine = connect()
    assert engine.provenance()["tools"] == "native"
    history = (QUESTION, CALLING, RESULT)
    reply = ask(engine, Request(history, (TOOL,)))
    ask(engine, Request((*history, reply.message(), RESULT), (TOOL,)))
    assert signatures(provider.requests[-1]) == ["skip_thought_signature_validator", "sealed"]


def test_a_host_that_wants_every_thought_back_gets_them(connect, provider):
    def deepseek(body):
        turns = [turn for turn in body["messages"] if turn["role"] == "assistant"]
        if "tools" in body and any("reasoning_content" not in turn for turn in turns):
            return Status(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return "Booked."

    provider.reply = deepseek
    engine = connect()
    assert engine.provenance()["tools"] == "native"
    unthinking = Message("assistant", calls=(CALL,))
    assert ask(engine, Request((QUESTION, CALLING, RESULT, unthinking, RESULT), (TOOL,))).text == "Booked."
    turns = provider.requests[-1]["messages"]
    assert [turn["reasoning_content"] for turn in turns[1::2]] == [CALLING.reasoning, ""]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_call_that_the_host_cannot_read_is_the_models_reply(connect, provider, streamed):
    engine = connect()
    fields = {"code": "tool_use_failed", "failed_generation": "book_ferry berths two"}
    provider.script.append(Raw(events({"error": fields})) if streamed else Status(400, fields=fields))
    reply = ask(engine, BOOKING)
    assert (reply.raw, reply.calls, reply.malformed) == ("book_ferry berths two", (), True)


def test_an_error_for_running_out_of_tokens_is_a_reply_that_was_cut_off(connect, provider):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    provider.reply = lambda body: Status(400, said)
    reply = ask(connect())
    assert (reply.text, reply.finish) == ("", "length")
