"""The small conversations with which we try a template, and what it makes of them."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from makobench.engine.chat.layout import Layout
from makobench.engine.chat.template import Runaway, TemplateFault
from makobench.engine.dialects import parse
from makobench.engine.dialects.markers import TURN_ENDS
from makobench.engine.dialects.reasoning import STYLES, opens_reasoning
from makobench.engine.messages import Message, Reply, Request, Tool, ToolCall

TOOL: Tool = {
    "type": "function",
    "function": {
        "name": "book_ferry",
        "description": "Reserves a crossing",
        "parameters": {
            "type": "object",
            "properties": {
                "berths": {"type": "integer", "description": "How many"},
                "extras": {"type": "array", "items": {"type": "string"}, "description": "What to add"},
                "pier_code": {"type": "string", "description": "Where from"},
                "remark": {"type": "string", "description": "For the crew"},
            },
            "required": ["berths"],
        },
    },
}
SYSTEM = Message("system", "You work at the harbour office.\nQuote fares in crowns.")
QUESTION = Message("user", "When does the Skarvoy ferry sail?")
ANSWER = Message("assistant", "It sails at dawn from Tollen.", reasoning="The timetable says dawn.")
FOLLOW_UP = Message("user", "And the one to Brattholm?")
CALL = ToolCall(
    "book_ferry", {"berths": 2, "extras": ["bicycle"], "pier_code": "17", "remark": 'A "café"\n<b> & Tollen'}
)
OTHER_CALL = ToolCall("book_ferry", {"berths": 1, "remark": "Lindisvik"})
CALLING = Message("assistant", calls=(CALL,), reasoning="A booking is wanted.")
RESULT = Message("tool", "Ticket QX-4471", name="book_ferry")
OTHER_RESULT = Message("tool", "Ticket ZB-9082", name="book_ferry")

_PART_OF_TAG = re.compile(r"[<\[][^<>\[\]\s]{0,40}\Z")
_LAST_TAG = re.compile(r"<[^<>]{1,40}>\Z")


def attempt(layout: Layout, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> str:
    """The prompt, or nothing if the template refuses."""
    try:
        return layout.render(Request(tuple(messages), tuple(tools)))
    except Runaway:
        raise
    except TemplateFault:
        return ""


def shared_length(*texts: str) -> int:
    """How far the texts agree, never stopping inside a tag, which is one token."""
    first, last = min(texts), max(texts)
    shared = bisect_left(range(len(first)), True, key=lambda at: not last.startswith(first[: at + 1]))
    cut = _PART_OF_TAG.search(first, max(0, shared - 41), shared)
    return cut.start() if cut else shared


def read_back(layout: Layout, style: str, turn: Message, tools: Sequence[Tool] = ()) -> Reply:
    """Have the template write an assistant turn, and read it as if the model had generated it."""
    prompt = layout.render(Request((QUESTION,), tuple(tools))).rpartition(QUESTION.content)[2]
    whole = layout.render(Request((QUESTION, turn), tuple(tools)), generate=False).rpartition(
        QUESTION.content
    )[2]
    shared = shared_length(prompt, whole)
    raw = whole[shared:]
    if shared < len(prompt) and (speaker := _LAST_TAG.search(prompt)) and not opens_reasoning(prompt):
        raw = raw.removeprefix(speaker[0])  # the prompt had an instruction that the history lacks
    opened = opens_reasoning(whole[:shared]) and STYLES[style].close in raw
    return parse(f"{style}+{layout.grammar}", _up_to_turn_end(raw, layout.template.eos), tools, opened)


def drops_null(layout: Layout, style: str) -> bool:
    """Whether a call is read back whole but for its null argument, which some makers leave out on purpose."""
    schema = {"berths": {"type": ["integer", "null"]}, "remark": {"type": "string"}}
    function = {**TOOL["function"], "parameters": {"type": "object", "properties": schema}}
    turn = Message("assistant", calls=(ToolCall(CALL.name, {"berths": None, "remark": "Tollen"}),))
    try:
        reply = read_back(layout, style, turn, [{**TOOL, "function": function}])
    except TemplateFault:
        return False
    return reply.calls == (ToolCall(CALL.name, {"remark": "Tollen"}),)


def _up_to_turn_end(raw: str, eos: str) -> str:
    """Cut where the engine would stop: some templates go on to open another turn."""
    last_word = max(raw.rfind("Tollen"), 0)
    places = [raw.find(end, last_word) for end in (*TURN_ENDS, eos) if end]
    return raw[: min((place for place in places if place >= 0), default=None)]
