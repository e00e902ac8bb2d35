"""How requests are put to one host. It starts from the whole API and gives up what the host refuses."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

from makobench.engine.base import Job
from makobench.engine.chat import prompted
from makobench.engine.chat.schemas import complete
from makobench.engine.chat.turns import fold_system
from makobench.engine.hosted.endpoint import Endpoint
from makobench.engine.hosted.failures import Failure
from makobench.engine.hosted.offers import split_tier
from makobench.engine.hosted.replies import Draft, wire_name
from makobench.engine.messages import OUTPUT_LIMIT, Message, Sampler, Tool, ToolCall

Body = dict[str, Any]

_SAMPLING = ("top_k", "min_p", "repeat_penalty", "repetition_penalty", "top_p", "temperature", "seed")
_OPTIONAL = ("stream_options", *_SAMPLING, "service_tier", "stream")
_ROLES = re.compile(r"must alternate|system (?:role|messages?|prompts?)|developer instruction", re.IGNORECASE)
_THOUGHTS_WANTED = re.compile(
    r"missing `?reasoning_content|reasoning_content.{0,40}passed back", re.IGNORECASE
)
_UNSIGNED = "skip_thought_signature_validator"  # what Gemini takes for a call whose signature we lack


@dataclass
class Manner:
    name: str
    endpoint: Endpoint
    sampler: Sampler
    bases: list[str] = field(init=False)
    max_output: int | None = field(init=False)
    native_tools: bool = field(init=False)
    dropped: set[str] = field(init=False)
    limit_key: str = "max_tokens"
    folds_system: bool = False
    reasoning_field: str = ""  # thoughts go back with a tool call in the field that they came in
    wants_all_thoughts: bool = False  # DeepSeek: on every turn of the model's, even where there were none
    wants_signatures: bool = False
    # By conversation and the model's turn in it, for each call. A resumed run has lost them.
    _signatures: dict[tuple[str, int], list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        supported = self.endpoint.supported
        self.bases, self.max_output = self.endpoint.bases, self.endpoint.max_output
        self.native_tools = supported is None or "tools" in supported
        self.dropped = {key for key in _SAMPLING if supported is not None and key not in supported}

    def body(self, job: Job, max_tokens: int | None) -> Body:
        request = job.request
        if not self.native_tools and (request.tools or any(message.calls for message in request.messages)):
            request = prompted.prompted(request)
        messages = fold_system(request.messages) if self.folds_system else request.messages
        body = {
            "model": self.name,
            "messages": list(self._messages(job.conversation, messages)),
            "tools": [_tool(tool) for tool in request.tools] or None,
            self.limit_key: max_tokens,
            "stream": True,
            "stream_options": None if "stream" in self.dropped else {"include_usage": True},
            "seed": job.seed % 2**31,
            "service_tier": None if split_tier(self.name)[1] else self.endpoint.service_tier,
            **self._sampling(request.temperature),
            **self._pin(),
        }
        return {key: value for key, value in body.items() if value is not None and key not in self.dropped}

    def _sampling(self, prescribed: float | None) -> Body:
        sampler = self.sampler
        values: Body = {"temperature": sampler.temperature if prescribed is None else prescribed}
        if values["temperature"]:  # neutral values too, or the server's own defaults would apply
            values |= {"top_p": sampler.top_p, "top_k": sampler.top_k, "min_p": sampler.min_p}
        if sampler.repeat_penalty != 1:
            values |= dict.fromkeys(("repeat_penalty", "repetition_penalty"), sampler.repeat_penalty)
        return values

    def _pin(self) -> Body:
        endpoint = self.endpoint
        if not endpoint.route:
            return {}
        pin: Body = {"only": [endpoint.route], "allow_fallbacks": False, "require_parameters": True}
        if endpoint.precision:
            pin["quantizations"] = [endpoint.precision]
        if endpoint.prices:
            pin["max_price"] = {"prompt": endpoint.prices.input, "completion": endpoint.prices.output}
        # Otherwise a router cuts the middle out of a prompt that does not fit.
        return {"provider": pin, "plugins": [{"id": "context-compression", "enabled": False}]}

    def _messages(self, conversation: str, messages: Sequence[Message]) -> Iterator[Body]:
        unanswered: deque[str] = deque()
        spoken = 0
        for place, message in enumerate(messages):
            turn: Body = {"role": message.role, "content": message.content}
            if message.calls:
                # Mistral takes only ids of nine letters and digits.
                unanswered = deque(f"c{place:04}{number:04}" for number in range(len(message.calls)))
                signatures = chain(self._signatures.get((conversation, spoken), ()), repeat(""))
                turn["tool_calls"] = list(map(self._call, unanswered, message.calls, signatures))
            elif message.role == "tool":
                turn |= {"tool_call_id": unanswered.popleft()} if unanswered else {"role": "user"}
            if message.role == "assistant":
                spoken += 1
                if self.wants_all_thoughts:
                    turn["reasoning_content"] = message.reasoning
                elif message.calls and message.reasoning and self.reasoning_field:
                    turn[self.reasoning_field] = message.reasoning
            yield turn

    def _call(self, ticket: str, call: ToolCall, signature: str) -> Body:
        function = {"name": wire_name(call.name), "arguments": json.dumps(call.arguments)}
        sent: Body = {"id": ticket, "type": "function", "function": function}
        if signature or self.wants_signatures:
            sent["extra_content"] = {"google": {"thought_signature": signature or _UNSIGNED}}
        return sent

    def learn(self, job: Job, draft: Draft) -> None:
        """Keep what the conversation's next request must give back."""
        self.reasoning_field = draft.reasoning_field or self.reasoning_field
        if any(signatures := [call.signature for call in draft.calls.values()]):
            spoken = sum(message.role == "assistant" for message in job.request.messages)
            self._signatures[job.conversation, spoken] = signatures

    def adapt(self, failure: Failure, sent: Body) -> bool:
        """Give up what the host objects to. Whether the request would now go differently."""
        said = failure.said
        if failure.status in (400, 422, 500) and _ROLES.search(said):
            self.folds_system = True
            return any(turn["role"] == "system" for turn in sent["messages"])
        if failure.status not in (400, 422, 501):
            return False
        if "thought_signature" in said or _THOUGHTS_WANTED.search(said):
            return self._supply_thoughts(said, sent["messages"])
        if limit := sent.get("max_tokens") or sent.get("max_completion_tokens"):
            if "max_tokens" in sent and "max_completion_tokens" in said and "support" in said.lower():
                self.limit_key = "max_completion_tokens"
                return True
            lower = [n for n in map(int, re.findall(r"\b[1-9][0-9]{3,5}\b", said)) if n < limit]
            if lower and re.search(r"max_\w{0,12}tokens", said):
                self.max_output = max(lower)
                return True
        named = [key for key in _OPTIONAL if key in sent and re.search(rf"(?i)\b{key}(?:ing)?\b", said)]
        self.dropped.update(named[:1])
        return bool(named)

    def _supply_thoughts(self, said: str, turns: Sequence[Body]) -> bool:
        if "thought_signature" in said:
            self.wants_signatures = True
            return any("extra_content" not in call for turn in turns for call in turn.get("tool_calls", ()))
        self.wants_all_thoughts = True
        return any(turn["role"] == "assistant" and "reasoning_content" not in turn for turn in turns)

    def notes(self) -> list[str]:
        chosen = {key for key, value in vars(self.sampler).items() if value != getattr(Sampler, key)}
        if "repetition_penalty" not in self.dropped:
            chosen.discard("repeat_penalty")
        refused = sorted(self.dropped & {"temperature", "service_tier", *chosen})
        short = self.max_output is not None and self.max_output < OUTPUT_LIMIT
        notes = {
            prompted.NOTE: not self.native_tools,
            "system text given in the first user turn": self.folds_system,
            f"the host does not take {', '.join(refused)}": bool(refused),
            f"the host limits a reply to {self.max_output or 0:,} tokens": short,
        }
        return [note for note, applies in notes.items() if applies]


def _tool(tool: Tool) -> Tool:
    function = complete(tool)["function"]
    return {"type": "function", "function": {**function, "name": wire_name(function["name"])}}
