"""What is said to a model and what it says back, whatever serves it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

Role = Literal["system", "user", "assistant", "tool"]

# stop: the model ended its turn. length: it reached its limit. loop: we ended a reply that repeated itself
# or began the user's next turn. no_room: the prompt is longer than the model's context.
Finish = Literal["stop", "length", "loop", "no_room"]

# In OpenAI's form: {"type": "function", "function": {"name", "description", "parameters"}}.
Tool = dict[str, Any]

OUTPUT_LIMIT = 16_384
LONG_OUTPUT_LIMIT = 8_192
LONG_PROMPT_LIMIT = 24_576


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Message:
    """One turn. Tool results follow the assistant turn that made the calls, in the order of the calls."""

    role: Role
    content: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    name: str = ""  # on a tool result, the tool that gave it

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.calls:
            data["tool_calls"] = [{"type": "function", "function": asdict(call)} for call in self.calls]
        if self.name:
            data["name"] = self.name
        return data


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    max_tokens: int = OUTPUT_LIMIT
    temperature: float | None = None  # set only where a public benchmark prescribes it


def _once_round(text: str, anchor: int = 100) -> str:
    """Text that ends in a repetition, up to the end of its first round."""
    earlier = text.rfind(text[-anchor:], 0, -1)
    if earlier < 0 or not text:
        return text
    period, end = len(text) - anchor - earlier, len(text)
    while end > period and text[end - 1] == text[end - 1 - period]:
        end -= 1
    return text[:end].rstrip()


@dataclass(frozen=True)
class Reply:
    """A model's turn: `raw` as generated, and the parts that we read from it."""

    raw: str
    text: str = ""  # the answer, trimmed, without reasoning or calls
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    malformed: bool = False  # it tried to call a tool in a way that cannot be read
    repairs: int = 0  # missing tags that the parser supplied
    opened: bool = False  # the prompt had already opened the reasoning channel
    unfinished_reasoning: bool = False  # it ended without leaving the reasoning channel
    finish: Finish = "stop"
    prompt_tokens: int | None = None  # None: the provider did not say
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def message(self) -> Message:
        """This reply as a turn of the history. A loop is kept once: whole, it makes every later turn loop."""
        text = _once_round(self.text) if self.finish == "loop" else self.text
        return Message("assistant", text, self.calls, self.reasoning)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "calls": tuple(ToolCall(**call) for call in data.get("calls", ()))})


@dataclass(frozen=True)
class Sampler:
    temperature: float = 0.0  # 0 is greedy
    top_k: int = 0  # 0 keeps every token
    top_p: float = 1.0
    min_p: float = 0.0
    repeat_penalty: float = 1.0
