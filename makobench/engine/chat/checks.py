"""The template's side of the probe. Each check renders with no fallback, so that a fault shows."""

from collections.abc import Callable, Sequence

from makobench.engine.base import Check
from makobench.engine.chat.layout import Layout
from makobench.engine.chat.samples import (
    ANSWER,
    CALL,
    CALLING,
    FOLLOW_UP,
    QUESTION,
    RESULT,
    SYSTEM,
    TOOL,
    drops_null,
    read_back,
)
from makobench.engine.chat.template import TemplateFault
from makobench.engine.messages import Message, Request, Tool
from makobench.text import one_line

_OTHER_FILE = "Use a GGUF that carries the maker's current chat template."
_NEW_DIALECT = "Use a GGUF with the maker's current template, or add its dialect (docs/dialects.md)."
_CODE = Message("user", 'Mend this, s’il te plaît 🙂\n\nif a < b & c:\n    print("{{ x }}\\n")')
_TOOL_WAYS = {"native": "by the template", "listed": "by the template", "prompted": "as text in the prompt"}


def run_checks(plain: Layout, tooled: Layout, style: str) -> list[Check]:
    return [
        _check("template_renders", _OTHER_FILE, lambda: _renders(plain)),
        _check("system_reaches_prompt", _OTHER_FILE, lambda: _system(plain)),
        _check("history_reaches_prompt", _OTHER_FILE, lambda: _history(plain)),
        _check("tools_reach_prompt", _OTHER_FILE, lambda: _tools(tooled)),
        _check("tool_call_round_trip", _NEW_DIALECT, lambda: _round_trip(tooled, style)),
    ]


def _check(name: str, remedy: str, evidence: Callable[[], str]) -> Check:
    try:
        return Check(name, True, evidence())
    except TemplateFault as fault:
        return Check(name, False, f"The template is at fault: {fault}", remedy)


def _require(layout: Layout, chat: Sequence[Message], wanted: dict[str, str], *tools: Tool) -> str:
    prompt = layout.render(Request(tuple(chat), tools))
    if lost := [what for what, text in wanted.items() if text not in prompt]:
        raise TemplateFault(f"the prompt lacks {' and '.join(lost)}.")
    return prompt


def _renders(layout: Layout) -> str:
    prompt = _require(layout, [_CODE], {"the user's code and Unicode as they were written": _CODE.content})
    ending = prompt.rpartition(_CODE.content)[2][-60:]
    return f"Code and Unicode arrive unchanged, and the prompt ends {ending!r}."


def _system(layout: Layout) -> str:
    _require(layout, [SYSTEM, QUESTION], {"the system text": SYSTEM.content})
    _require(
        layout, [SYSTEM, QUESTION, ANSWER, FOLLOW_UP], {"the system text on later turns": SYSTEM.content}
    )
    return f"System text arrives {'in the first user turn' if layout.folds_system else 'in its own role'}."


def _history(layout: Layout) -> str:
    wanted = {
        "the earlier user turn": QUESTION.content,
        "the earlier answer": ANSWER.content,
        "the latest user turn": FOLLOW_UP.content,
    }
    prompt = _require(layout, [QUESTION, Message("assistant", ANSWER.content), FOLLOW_UP], wanted)
    places = [prompt.find(text) for text in wanted.values()]
    if places != sorted(places):
        raise TemplateFault("the turns are out of order.")
    return "Three turns arrive, in order."


def _tools(layout: Layout) -> str:
    wanted = {
        "the tool's name": CALL.name,
        "the tool's description": TOOL["function"]["description"],
        "the tool's parameters": "pier_code",
    }
    _require(layout, [QUESTION], wanted, TOOL)
    _require(layout, [QUESTION, CALLING, RESULT], {"the tool's result": RESULT.content}, TOOL)
    return f"A tool and its result are given {_TOOL_WAYS[layout.tools]}."


def _round_trip(layout: Layout, style: str) -> str:
    reply = read_back(layout, style, CALLING, [TOOL])
    if reply.calls != (CALL,) or reply.malformed:
        raise TemplateFault(f"no dialect reads back the call that it writes as {one_line(reply.raw)!r}.")
    if CALLING.reasoning in reply.text:
        raise TemplateFault(f"no dialect tells its reasoning from its answer in {one_line(reply.raw)!r}.")
    loss = " The template leaves out an argument that is null." if drops_null(layout, style) else ""
    return f"A call was written and read back unchanged as {style}+{layout.grammar}.{loss}"
