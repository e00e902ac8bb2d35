"""A GGUF file as an `Engine`: prompts are rendered and replies parsed here, and a child process generates."""

import hashlib
import re
from dataclasses import replace
from typing import Any

from makobench.engine.base import Check, Job, Progress, Unanswered
from makobench.engine.chat.format import ChatFormat
from makobench.engine.child import Child
from makobench.engine.dialects import parse
from makobench.engine.loading import Load
from makobench.engine.messages import Message, Reply, Request, Sampler, Tool
from makobench.engine.wire import Advance, Completion, Loaded, Order
from makobench.errors import Fault, Rejected

QUICK_FILL = 1024


class LocalEngine:
    def __init__(self, load: Load, sampler: Sampler) -> None:
        self.busy_seconds = 0.0
        self._sampler = sampler
        self._orders: list[Order] = []
        self._refused: dict[str, Reply | Unanswered] = {}
        self._asked: dict[str, tuple[tuple[Tool, ...], bool]] = {}
        self._child = Child(load.shares)
        try:
            self._loaded: Loaded = self._child.call("load", load)
            if not self._loaded.template:
                raise Rejected("No chat template: this is not a chat model.", "Use its instruct version.")
            self._format = ChatFormat(
                self._loaded.template, self._loaded.bos, self._loaded.eos, self._loaded.tool_template
            )
            self._child.call("watch_for", self._between_turns())
        except BaseException:
            self.close()
            raise

    def _between_turns(self) -> str:
        """What the template writes between a reply and the user's next words."""
        turns = (Message("user", "One"), Message("assistant", "Reply2"), Message("user", "Question3"))
        try:
            found = re.search("Reply2(.*)Question3", self._format.render(Request(turns)).text, re.DOTALL)
        except Fault:  # the probe reports it
            return ""
        return found[1].rstrip() if found else ""

    def submit(self, job: Job) -> None:
        request, sampler = job.request, self._sampler
        if request.temperature is not None:
            sampler = replace(sampler, temperature=request.temperature)
        try:
            prompt = self._format.render(request)
        except Fault as error:  # the template refuses this conversation, and may take the others
            self._refused[job.conversation] = Unanswered(error.cause)
            return
        self._asked[job.conversation] = (request.tools, prompt.opened)
        self._orders.append(
            Order(job.conversation, prompt.text, prompt.stable, request.max_tokens, sampler, job.seed)
        )

    def advance(self) -> Progress:
        if self._refused:
            refused, self._refused = self._refused, {}
            return Progress(refused)
        orders, self._orders = self._orders, []
        step: Advance = self._child.call("advance", orders)
        self.busy_seconds += step.seconds
        return Progress({done.conversation: self._reply(done) for done in step.completions}, step.tokens)

    def _reply(self, done: Completion) -> Reply | Unanswered:
        tools, opened = self._asked.pop(done.conversation)
        if done.broken:
            return Unanswered("the engine's logits were not finite")
        return replace(
            parse(self._format.dialect, done.text, tools, opened),
            finish=done.finish,
            prompt_tokens=done.prompt_tokens,
            cached_tokens=done.cached_tokens,
            output_tokens=done.output_tokens,
        )

    def checks(self, *, thorough: bool) -> list[Check]:
        prompt = self._format.render(Request((Message("user", "Hello."),))).text
        fill = self._loaded.context if thorough else min(self._loaded.context, QUICK_FILL)
        return [*self._format.checks(), *self._child.call("checks", prompt, fill)]

    def notes(self) -> list[str]:
        guessed = ["the file names no pre-tokenizer, which can lower its scores"]
        return [*self._format.notes, *(guessed if self._loaded.guessed_pretokenizer else [])]

    def provenance(self) -> dict[str, Any]:
        templates = (self._loaded.template or "") + (self._loaded.tool_template or "")
        return {
            "engine": self._loaded.backend.version,
            # Left out when unused, since a stopped run resumes only under the same keys.
            **({"kernels": "makobench"} if self._loaded.backend.kernels else {}),
            "template_sha256": hashlib.sha256(templates.encode()).hexdigest(),
            "dialect": self._format.dialect,
            "thinking": self._format.thinking,
            "context": self._loaded.context,
        }

    def close(self) -> None:
        self._child.close()
