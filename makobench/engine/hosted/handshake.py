"""The first few short requests, which find the API and learn what the host takes."""

import re
from dataclasses import dataclass

from makobench.engine.base import Check, Job
from makobench.engine.chat.samples import ANSWER, CALLING, FOLLOW_UP, QUESTION, RESULT, SYSTEM, TOOL
from makobench.engine.hosted.client import SHORTEST_WORTH_ASKING, Capped, Client
from makobench.engine.hosted.failures import Failure, Unreachable
from makobench.engine.messages import Message, Reply, Request, Tool
from makobench.errors import Fault
from makobench.text import one_line

REPLY_TOKENS = 16
TOOL_TOKENS = 20  # fewer than any template spends on the sample tool
_CHAT = (SYSTEM, QUESTION, ANSWER, FOLLOW_UP)


class CapReached(Fault):
    """The model's spending cap leaves too little to begin."""


@dataclass(frozen=True)
class Findings:
    checks: list[Check]
    counts_prompts: bool  # its token counts follow the prompt, so they can show what it left out


async def handshake(client: Client) -> Findings:
    try:
        short = await _first_contact(client)
        chat = await _say(client, _CHAT)
        counts = 0 < (short.prompt_tokens or 0) < (chat.prompt_tokens or 0)
        tools = await _try_tools(client, chat.prompt_tokens if counts else None)
    except Failure as failure:
        raise explained(failure, client) from None
    system = "in the first user turn" if client.manner.folds_system else "in its own role"
    checks = [
        Check("chat_accepted", True, f"The host takes several turns, with system text {system}."),
        Check("tools_accepted", True, tools),
    ]
    return Findings(checks, counts)


async def _say(client: Client, messages: tuple[Message, ...], *tools: Tool) -> Reply:
    return await client.ask(Job(f"handshake {client.replies}", Request(messages, tools, REPLY_TOKENS), 0))


async def _first_contact(client: Client) -> Reply:
    manner, prices = client.manner, client.manner.endpoint.prices
    if prices and client.account.left_usd < prices.cost(0, 2 * SHORTEST_WORTH_ASKING):
        raise Capped
    try:
        return await _say(client, (QUESTION,))
    except Failure as first:
        if first.status in (400, 422, 501):
            manner.dropped |= {"stream", "seed"}  # it does not say what it objects to
        elif 300 <= first.status < 400 or first.status in (403, 404, 405):
            manner.bases.reverse()
        else:
            raise
        try:
            return await _say(client, (QUESTION,))
        except Failure as second:
            raise second if second.status not in (404, 405) and first.status != 403 else first from None


async def _try_tools(client: Client, plain_tokens: int | None) -> str:
    """Some hosts refuse tools, and some take them and leave them out of the prompt."""
    manner, why = client.manner, "does not list tools"
    if manner.native_tools:
        try:
            reply = await _say(client, _CHAT, TOOL)
            await _say(client, (QUESTION, CALLING, RESULT), TOOL)
            added = reply.prompt_tokens - plain_tokens if reply.prompt_tokens and plain_tokens else None
            if reply.calls or added is None or added >= TOOL_TOKENS:
                return "The host takes a tool and its result in the API's own fields."
            why = "leaves tools out of the prompt"
        except Failure as failure:
            if failure.status not in (400, 404, 422, 501) and not re.search(r"(?i)\btool", failure.said):
                raise
            why = "refuses tools"
    manner.native_tools = False
    return f"The host {why}, so they are given as text in the prompt."


def explained(failure: Failure, client: Client) -> Fault:
    """For a failure that ends the sitting. It may be shown in public, so it does not name the host."""
    if isinstance(failure, Capped):
        account = client.account
        cause = (
            f"The spending cap of ${account.cap_usd:g} is reached: up to ${account.spent_usd:.4f} is gone."
        )
        return CapReached(cause, "Raise it with --cap.")
    if failure.status in (401, 403):  # what it said may quote part of the key
        remedy = "Put a valid key in an environment variable, and name that with --key-env."
        return Fault(f"The host refused our key, or wants one (HTTP {failure.status}).", remedy)
    said = one_line(failure.said.replace(client.manner.endpoint.host, "[host]"), 300).rstrip(".")
    if failure.status == 402:
        remedy = "Add credit with the provider, then run the same command again."
    elif isinstance(failure, Unreachable):
        remedy = "Check the endpoint's URL, and that its server is running."
    elif failure.is_refusal or not (failure.status or client.replies):
        remedy = "Check the model's name, and that the URL is that of an OpenAI-compatible API."
    else:
        remedy = "Run the same command again later."
    return Fault(f"{failure.reason[0].upper()}{failure.reason[1:]}{f': {said}' if said else ''}.", remedy)
