"""Getting one fair reply from a host: within the cap, through its faults, in the room that it has."""

import asyncio
import json
import random
import time
from dataclasses import dataclass, field, replace

from makobench.engine.base import Job
from makobench.engine.hosted.endpoint import key_for, settings
from makobench.engine.hosted.failures import Failure, Stalled, Unreachable
from makobench.engine.hosted.manner import Body, Manner
from makobench.engine.hosted.spending import Account
from makobench.engine.hosted.transport import Transport
from makobench.engine.messages import Reply
from makobench.errors import Fault

SPENDING_CAP = "spending cap"
TEMPLATE_TOKENS = 1000  # the most that a host's template adds to a prompt
SHORTEST_WORTH_ASKING = 256  # tokens
LONGEST_WAIT_SECONDS = 600
STALLS = 3


class Capped(Failure):
    is_refusal = True

    def __init__(self) -> None:
        super().__init__(SPENDING_CAP)


@dataclass
class _Effort:
    """One job's attempts so far."""

    max_tokens: int
    patience: float
    body: Body = field(default_factory=dict)  # as last sent
    limit: int | None = None  # in that body
    cramped: bool = False  # the room is less than `max_tokens`; given no limit, a host grants what is left
    faults: int = 0
    stalls: int = 0
    resized: bool = False
    replies_seen: int = 0


class Client:
    """Lives on one event loop."""

    def __init__(self, manner: Manner, account: Account) -> None:
        self.manner, self.account, self.settings = manner, account, settings()
        self.transport = Transport(manner.endpoint, key_for(manner.endpoint))
        self.replies = 0
        self._quiet_until = 0.0
        self._in_flight = 0
        self._landed = asyncio.Event()
        self._turn_to_pay = asyncio.Lock()

    async def ask(self, job: Job) -> Reply:
        """Raises the last `Failure` when there is nothing left to try."""
        # Until the host has replied once it may be dead, and the operator is waiting to hear.
        patience = self.settings.stall_seconds / (1 if self.replies else 4)
        effort = _Effort(job.request.max_tokens, patience, replies_seen=self.replies)
        while True:
            try:
                return await self._attempt(job, effort)
            except Failure as failure:
                if failure.is_about_room:
                    if effort.limit is None:
                        return Reply("", finish="no_room")
                    room = None if effort.resized else failure.room
                    effort.max_tokens = room if room and 0 < room < effort.limit else effort.limit
                    effort.cramped, effort.resized = effort.max_tokens == effort.limit, True
                elif not self.manner.adapt(failure, effort.body):
                    await self._back_off(failure, effort)

    async def _back_off(self, failure: Failure, effort: _Effort) -> None:
        # Being throttled while our other requests get through is no sign of a fault.
        effort.faults += not (failure.status == 429 and self.replies > effort.replies_seen)
        effort.replies_seen = self.replies
        if isinstance(failure, Stalled):
            effort.stalls += 1
            effort.patience *= 2
        never_there = isinstance(failure, Unreachable) and not self.replies and effort.faults > 1
        if failure.is_refusal or never_there:
            raise failure
        asked = failure.retry_after or 0
        if asked > LONGEST_WAIT_SECONDS:
            raise Fault(f"The host asks us to wait {asked / 60:,.0f} minutes.", "Run the same command then.")
        self._quiet_until = max(self._quiet_until, time.monotonic() + asked)
        if effort.faults >= self.settings.attempts or effort.stalls >= STALLS:
            raise failure
        pause = min(self.settings.backoff_seconds * 2 ** max(effort.faults - 1, 0), 60)
        await asyncio.sleep(pause * random.uniform(1, 1.25))

    async def _attempt(self, job: Job, effort: _Effort) -> Reply:
        prices = self.manner.endpoint.prices
        wanted = min(effort.max_tokens, self.manner.max_output or effort.max_tokens)
        # No tokenizer makes more than a token of each byte.
        longest_prompt = len(json.dumps(self.manner.body(job, wanted))) + TEMPLATE_TOKENS
        allowed, reserved = await self._reserve(longest_prompt, wanted)
        effort.limit = None if effort.cramped and allowed == wanted else allowed
        effort.body = self.manner.body(job, effort.limit)
        charge = 0.0
        try:
            while (wait := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            charge = reserved
            url = f"{self.manner.bases[0]}/chat/completions"
            draft = await self.transport.post(url, json.dumps(effort.body).encode(), effort.patience)
            (prompt, output), cost = draft.counts(), draft.reported_cost()
            if prices and prompt is not None and output is not None:
                charge, cost = max(prices.cost(prompt, output), cost or 0), prices.cost(prompt, output)
            elif cost is not None:
                charge = cost
        except Failure as failure:
            charge *= failure.billed
            raise
        finally:
            self._in_flight -= 1
            self._landed.set()
            self.account.settle(reserved, charge)
        self.replies += 1
        self.manner.learn(job, draft)
        reply = replace(draft.reply(job.request.tools, self.transport.scrub), cost_usd=cost)
        if allowed < wanted and reply.finish == "length":
            raise Capped
        return reply

    async def _reserve(self, prompt: int, wanted: int) -> tuple[int, float]:
        """The output tokens that the cap allows, and the worst that they can cost.

        Near the cap requests go one by one with a lower limit. A reply that ends by itself is as good as any.
        """
        prices, allowed, worst = self.manner.endpoint.prices, wanted, 0.0
        async with self._turn_to_pay:
            while prices and not self.account.reserve(worst := prices.cost(prompt, allowed)):
                if self._in_flight:
                    self._landed.clear()
                    await self._landed.wait()
                    continue
                left = self.account.left_usd - prices.cost(prompt, 0)
                allowed = min(allowed - 1, int(left * 1e6 / prices.output)) if prices.output else 0
                if allowed < SHORTEST_WORTH_ASKING:
                    raise Capped
            self._in_flight += 1
        return allowed, worst
