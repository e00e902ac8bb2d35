"""Putting a reply together from a chat completion, whole or in chunks."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from makobench.engine.dialects import parse_any
from makobench.engine.dialects.values import child, storable
from makobench.engine.hosted.failures import Failure, TooLong, Unusable, reported
from makobench.engine.messages import Reply, Tool, ToolCall
from makobench.files import MIB

TEXT_LIMIT = MIB  # characters; the output limit is about a sixteenth of this
CALL_LIMIT = 2000
_CUT = ("length", "model_length", "max_tokens")
_ABORTED = ("error", "abort", "aborted", "cancelled", "insufficient_system_resource")
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"  # OpenAI's error for a reply that was cut off


def wire_name(tool: str) -> str:
    """Hosts refuse tool names with dots, which public benchmarks use."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", tool)


@dataclass
class _Call:
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    signature: str = ""  # Gemini's sealed thoughts, which must come back with the call


@dataclass
class Draft:
    """What has arrived so far."""

    content: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    reasoning_field: str = ""
    calls: dict[str, _Call] = field(default_factory=dict)
    finish: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    size: int = 0  # characters
    botched: bool = False  # the host could not accept the model's tool call
    _latest: dict[str, str] = field(default_factory=dict)  # by index, the call that was begun last

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict):
            raise Failure("the host sent something that is no chat completion", billed=True)
        self.usage |= {key: value for key, value in child(chunk, "usage").items() if value is not None}
        choices = chunk.get("choices")
        choice = child(choices[0]) if isinstance(choices, list) and choices else {}
        if chunk.get("error") or choice.get("error") or chunk.get("object") == "error":
            self.add_error(choice if choice.get("error") else chunk)
        self.finish = str(choice.get("finish_reason") or self.finish)
        self._add_message(child(choice, "delta") or child(choice, "message"))
        if self.size > TEXT_LIMIT:
            raise TooLong

    def add_error(self, document: Any, status: int = 0) -> None:
        """Raises it, unless it is the model that failed: asking again would give it a second try."""
        error, failure = child(child(document), "error"), reported(document, status)
        if error.get("code") == "tool_use_failed":  # Groq checks calls itself
            self.content.append(self._text(error.get("failed_generation")))
            self.finish, self.botched = "stop", True
        elif _OUT_OF_TOKENS in failure.said:
            self.finish = "length"
        else:
            failure.billed |= self.size > 0 or bool(self.usage)
            raise failure

    def _add_message(self, message: dict[str, Any]) -> None:
        content = message.get("content") or message.get("refusal")
        for part in content if isinstance(content, list) else [{"text": content}]:
            self.content.append(self._text(child(part).get("text")))
            self.reasoning.append(self._text(child(part).get("thinking")))
        if name := next((name for name in ("reasoning_content", "reasoning") if message.get(name)), ""):
            self.reasoning_field = name
            self.reasoning.append(self._text(message[name]))
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            self._add_call(child(call))

    def _add_call(self, piece: dict[str, Any]) -> None:
        function = child(piece, "function")
        name, arguments = self._text(function.get("name")), function.get("arguments")
        # Some hosts number every call 0, and some number none: a name and an id begin a new one.
        slot = f"{piece.get('index')}/"
        if slot not in self._latest or (name and piece.get("index") is None):
            key = f"{slot}{piece.get('id') or ''}{len(self.calls) if piece.get('index') is None else ''}"
        else:
            key = f"{slot}{piece['id']}" if name and piece.get("id") else self._latest[slot]
        if key not in self.calls:
            self.calls[key], self._latest[slot] = _Call(), key
        if len(self.calls) > CALL_LIMIT:
            raise TooLong
        call = self.calls[key]
        call.name = call.name or name
        call.arguments.append(self._text(json.dumps(arguments) if isinstance(arguments, dict) else arguments))
        signature = child(child(piece, "extra_content"), "google").get("thought_signature")
        call.signature = self._text(signature) or call.signature

    def _text(self, value: Any) -> str:
        if isinstance(value, list):
            return "".join(self._text(child(part).get("text")) for part in value)
        text = value if isinstance(value, str) else ""
        self.size += len(text)
        return text

    def check(self, *, ended: bool) -> None:
        """`ended`: the transport says that nothing is missing."""
        if self.finish == "content_filter":
            raise Unusable("the host's filter withheld the reply")
        if self.finish in _ABORTED or not (self.finish or (ended and self.size)):
            raise Failure("the host's reply broke off", billed=True)

    def counts(self) -> tuple[int | None, int | None]:
        """Prompt and output tokens. Some hosts count thinking only in the total."""
        prompt, output, total = (
            _count(self.usage, f"{key}_tokens") for key in ("prompt", "completion", "total")
        )
        if not prompt:  # no prompt is empty: zeros stand for counts that were not made
            return None, output or None
        return prompt, None if output is None else max(output, (total or 0) - prompt)

    def reported_cost(self) -> float | None:
        cost: Any = self.usage.get("cost")
        return float(cost) if type(cost) in (int, float) and 0 <= cost < 1e6 else None

    def reply(self, tools: Sequence[Tool], scrub: Callable[[str], str]) -> Reply:
        content, thoughts = scrub("".join(self.content)), scrub("".join(self.reasoning)).strip()
        inline = parse_any(content, tools)
        offered = [str((child(tool, "function") or tool).get("name")) for tool in tools]
        names = {wire_name(name): name for name in offered} | {name: name for name in offered}
        sent = [
            (names.get(call.name) or scrub(call.name), scrub("".join(call.arguments)))
            for call in self.calls.values()
        ]
        calls = [call for name, arguments in sent if (call := _read_call(name, arguments))]
        written = "".join(
            f'\n<tool_call>\n{{"name": {json.dumps(name)}, "arguments": {arguments or "{}"}}}\n</tool_call>'
            for name, arguments in sent
        )
        prompt_tokens, output_tokens = self.counts()
        return replace(
            inline,
            raw=(f"<think>\n{thoughts}\n</think>\n" if thoughts else "") + content + written,
            reasoning="\n\n".join(filter(None, (thoughts, inline.reasoning))),
            calls=tuple(calls) if sent else inline.calls,
            malformed=(len(calls) < len(sent) if sent else inline.malformed)
            or (self.botched and not inline.calls),
            unfinished_reasoning=inline.unfinished_reasoning
            or bool(thoughts and not (content.strip() or sent)),
            finish="length" if self.finish in _CUT else "stop",
            prompt_tokens=prompt_tokens,
            cached_tokens=_count(child(self.usage, "prompt_tokens_details"), "cached_tokens"),
            output_tokens=output_tokens,
        )


def _count(usage: dict[str, Any], key: str) -> int | None:
    value = usage.get(key)
    return value if type(value) is int and 0 <= value < 10**9 else None


def _read_call(name: str, arguments: str) -> ToolCall | None:
    try:
        return ToolCall(name, storable(json.loads(arguments or "{}", strict=False))) if name else None
    except (ValueError, RecursionError):
        return None
