"""A model's chat format: its template, and all that we have learnt of it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from makobench.engine.base import Check
from makobench.engine.chat import discover, prompted
from makobench.engine.chat.checks import run_checks
from makobench.engine.chat.layout import Layout
from makobench.engine.chat.samples import CALL, RESULT, drops_null, shared_length
from makobench.engine.chat.template import Template, TemplateFault
from makobench.engine.chat.turns import defuse
from makobench.engine.dialects.reasoning import opens_reasoning
from makobench.engine.messages import Message, Request
from makobench.errors import Fault, Rejected

FOLDED_NOTE = "system text folded into the first user turn"
FALLBACK_NOTE = "some turns rewritten as plain text because the template refused them"
NULL_NOTE = "null arguments left out by the template when tools are offered"

# The ways in which a conversation goes on. No real turn begins as these do.
_AFTER_ANSWER = (Message("assistant", "¤"), Message("user", "¤"))
_AFTER_CALL = (Message("assistant", calls=(CALL,), reasoning="¤"), RESULT)


@dataclass(frozen=True)
class Prompt:
    text: str
    opened: bool  # it ends inside the reasoning channel
    stable: int  # how many leading characters the next turn's prompt will share


class ChatFormat:
    """`source` is the GGUF's chat template, and `tool_source` the one that it names `tool_use`."""

    def __init__(self, source: str, bos: str, eos: str, tool_source: str | None = None) -> None:
        if not source.strip():
            raise Rejected("The model has no chat template.", "Use its instruct or chat version.")
        try:
            self.plain = discover.plain_layout(Template(source, bos, eos))
            self.style = discover.reasoning_style(self.plain)
            self.tooled = discover.tool_layout(
                self.plain, Template(tool_source or source, bos, eos), self.style
            )
            self.thinking = discover.thinking_mode(self.plain)
        except TemplateFault as fault:
            raise Rejected(
                f"The model's chat template cannot render a chat ({fault}).",
                "Use a GGUF that carries the maker's current chat template.",
            ) from None
        self.dialect = f"{self.style}+{self.tooled.grammar}"
        notes = {
            prompted.NOTE: self.tooled.tools == "prompted",
            FOLDED_NOTE: self.plain.folds_system,
            f"{FOLDED_NOTE} when tools are offered": self.tooled.folds_system and not self.plain.folds_system,
            NULL_NOTE: drops_null(self.tooled, self.style),
            "thinking off, as its template has it by default": self.thinking == "off",
        }
        # Rendering may add FALLBACK_NOTE, so read these when the run is over.
        self.notes = [note for note, applies in notes.items() if applies]

    def checks(self) -> list[Check]:
        return run_checks(self.plain, self.tooled, self.style)

    def render(self, request: Request) -> Prompt:
        """Raises `Fault` only if the template refuses even plain, alternating turns."""
        layout = self.tooled if request.tools else self.plain
        try:
            return _prompt(layout, request)
        except TemplateFault:
            if FALLBACK_NOTE not in self.notes:
                self.notes.append(FALLBACK_NOTE)
        with suppress(TemplateFault):
            return _prompt(self.plain, request)
        request = prompted.prompted(request)
        try:
            return _prompt(
                replace(self.plain, folds_system=True), replace(request, messages=defuse(request.messages))
            )
        except TemplateFault as fault:
            raise Fault(
                f"The chat template refuses this conversation ({fault}).",
                "See what `makobench probe` reports.",
            ) from None


def _prompt(layout: Layout, request: Request) -> Prompt:
    text = layout.render(request)
    sequels = []
    for turns in (_AFTER_ANSWER, _AFTER_CALL) if request.tools else (_AFTER_ANSWER,):
        try:
            sequels.append(layout.render(replace(request, messages=request.messages + turns)))
        except TemplateFault:
            sequels.append("")
    return Prompt(text, opens_reasoning(text), shared_length(text, *sequels))
