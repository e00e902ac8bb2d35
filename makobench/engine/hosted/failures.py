"""Reading a host's error to tell what to do about it."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from makobench.engine.dialects.values import child

_NO_ROOM = re.compile(
    r"context[ _](?:length|size|window|limit)|maximum (?:context|model length|prompt length)|max_model_len"
    r"|(?:prompt|input) is too long|`inputs` (?:tokens|must have)|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"context length (?:is|of) (?:only )?(\d{1,9})|must be <= (\d{1,9})")
_PROMPT = re.compile(
    r"\b(\d{1,9}) (?:in the messages|`inputs` tokens|tokens from the input)|has (\d{1,9}) input tokens"
)


class Failure(Exception):
    """One attempt that brought no reply. `reason` is ours and may be published; `said` is the host's."""

    def __init__(self, reason: str, status: int = 0, said: str = "", *, billed: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.status, self.said = reason, status, said
        self.billed = billed  # the host may have done the work
        self.retry_after: float | None = None

    @property
    def is_refusal(self) -> bool:
        """Sending the same again would not help."""
        return 300 <= self.status < 500 and self.status not in (408, 409, 425, 429)

    @property
    def is_about_room(self) -> bool:
        return self.status in (400, 413, 422) and bool(_NO_ROOM.search(self.said))

    @property
    def room(self) -> int | None:
        """The tokens left for a reply, where the refusal gives exact figures."""
        context, prompt = _CONTEXT.search(self.said), _PROMPT.search(self.said)
        return int(context[1] or context[2]) - int(prompt[1] or prompt[2]) if context and prompt else None


class Unreachable(Failure):
    def __init__(self, said: str) -> None:
        super().__init__("the host cannot be reached", said=said)


class Stalled(Failure):
    def __init__(self) -> None:
        super().__init__("the host stalled", billed=True)


class Unusable(Failure):
    """A reply that is no fair sample of the model, and would be the same if we paid for it again."""

    is_refusal = True

    def __init__(self, reason: str) -> None:
        super().__init__(reason, billed=True)


class TooLong(Unusable):
    def __init__(self) -> None:
        super().__init__("the host sent a reply far past the output limit")


def reported(document: Any, status: int = 0) -> Failure:
    """From an error's body, or from an error inside a 200, which then states its own status."""
    if isinstance(document, list) and document:
        document = document[0]
    error = child(document).get("error") or document
    fields = child(error)
    parts = [fields.get(key) for key in ("message", "detail", "param", "type", "code")]
    parts += [child(fields, "metadata").get("raw")] if fields else [error]
    said = " ".join(str(part) for part in parts if part and not str(part).isdigit())
    if not status:
        code = str(fields.get("code") or fields.get("status"))
        status = int(code) if re.fullmatch(r"[45][0-9]{2}", code) else 400 if _NO_ROOM.search(said) else 500
    if status == 429 and "insufficient_quota" in said:  # OpenAI's way to say that the credit is gone
        status = 402
    failure = Failure("", status, said, billed=status in (408, 504, 524))  # a gateway gave up waiting
    failure.reason = f"the host {'refused the request' if failure.is_refusal else 'failed'} (HTTP {status})"
    return failure


def seconds_in(retry_after: str) -> float | None:
    """A Retry-After header is a number of seconds or a date."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
