"""What passes between the local engine and its child process."""

from dataclasses import dataclass

from makobench.engine.loading import Backend
from makobench.engine.messages import Finish, Sampler


@dataclass(frozen=True)
class Loaded:
    backend: Backend
    template: str | None
    tool_template: str | None
    bos: str
    eos: str
    context: int  # the longest sequence: the last shape's, or less if the model was trained for less
    guessed_pretokenizer: bool


@dataclass(frozen=True)
class Order:
    conversation: str
    prompt: str
    stable: int  # leading characters that the conversation's next prompt will share
    max_tokens: int
    sampler: Sampler
    seed: int


@dataclass(frozen=True)
class Completion:
    conversation: str
    text: str
    finish: Finish
    broken: bool  # the logits were not numbers
    prompt_tokens: int
    cached_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Advance:
    completions: list[Completion]
    tokens: int
    seconds: float
