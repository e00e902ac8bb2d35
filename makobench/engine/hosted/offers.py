"""What hosts say of their models: who serves one, at what precision and price."""

import json
import math
import os
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from makobench.config import checked
from makobench.engine.dialects.values import child
from makobench.engine.hosted.endpoint import Endpoint, Prices, key_for, settings
from makobench.engine.messages import LONG_OUTPUT_LIMIT, LONG_PROMPT_LIMIT, OUTPUT_LIMIT
from makobench.errors import BadInput, Fault
from makobench.files import MIB
from makobench.text import one_line

EIGHT_BITS_OR_BETTER = ("int8", "fp8", "mxfp8", "fp16", "bf16", "fp32")
ROUTER_TIERS = ("nitro", "floor", "free", "exacto")  # after a colon in the model's name
LISTING_LIMIT = 16 * MIB
LISTING_SECONDS = 15

# The main suite, whose every request is billed for its whole history. The lengths of replies are assumed.
SUITE_REQUESTS = 1700
SUITE_PROMPT_TOKENS = 3_300_000
DIRECT_REPLY_TOKENS = 200
REASONING_REPLY_TOKENS = 2300

Json = dict[str, Any]


@dataclass(frozen=True)
class Offer:
    """One provider's terms. Run it with `Options(offer.name, endpoint=offer.endpoint)`."""

    name: str  # the model, as the host calls it
    endpoint: Endpoint
    prices: Prices

    def expected_cents(self) -> int:
        """For one run of the main suite, rounded up."""
        reasons = "reasoning" in (self.endpoint.supported or ())
        output = SUITE_REQUESTS * (REASONING_REPLY_TOKENS if reasons else DIRECT_REPLY_TOKENS)
        return math.ceil(round(100 * self.prices.cost(SUITE_PROMPT_TOKENS, output), 6))

    @property
    def is_precise(self) -> bool:
        return self.endpoint.precision in EIGHT_BITS_OR_BETTER

    @property
    def is_roomy(self) -> bool:
        """Whether the model would get the same limits as any other."""
        context, output = self.endpoint.context or math.inf, self.endpoint.max_output or math.inf
        return context >= LONG_PROMPT_LIMIT + LONG_OUTPUT_LIMIT and output >= OUTPUT_LIMIT


def find_offer(model_name: str) -> Offer | None:
    """The best offer at 8 bits or better for a Hub repo. Raises `Fault` if the look-up fails."""
    if (router := _catalogue()) is None:
        return None
    models = _listing(router, "models")
    if models is None:
        raise Fault("The catalogue of hosted models has no list of models.", "Check `catalogue` in [hosted].")
    offers = [
        offer
        for entry in _objects(models)
        if str(entry.get("hugging_face_id")).casefold() == model_name.casefold()
        and ":" not in str(entry.get("id"))  # a tier would be an alternate
        for offer in _offers(router.model_copy(update={"same_as": model_name}), str(entry.get("id")), entry)
    ]
    return min((offer for offer in offers if offer.is_precise), key=_merit, default=None)


def described(name: str, endpoint: Endpoint) -> Endpoint:
    """The endpoint with whatever its host adds, pinned if it is a router. The operator's word stands."""
    if endpoint.route:
        return endpoint
    router = _catalogue()
    try:
        models = _objects(_listing(endpoint, "models"))
    except Fault:
        if router and router.bases == endpoint.bases:  # it would run unpinned
            raise
        return endpoint
    plain, tier = split_tier(name)
    entry = next((entry for wanted in (name, plain) for entry in models if entry.get("id") == wanted), {})
    if "pricing" in entry and (offers := _offers(endpoint, name, entry)):
        pinned = min(_wanted(offers, endpoint), key=_merit).endpoint
        return _with(pinned, service_tier=tier)
    return _with(
        endpoint,
        same_as=entry.get("hugging_face_id") or entry.get("root"),
        context=entry.get("max_model_len") or entry.get("context_length"),
        prices=_prices(entry) if "supported_parameters" in entry else None,  # others use other units
    )


def split_tier(name: str) -> tuple[str, str | None]:
    plain, _, tier = name.rpartition(":")
    return (plain, tier) if plain and tier in ROUTER_TIERS else (name, None)


def _catalogue() -> Endpoint | None:
    url = os.environ.get("MAKOBENCH_CATALOGUE", settings().catalogue)
    return checked(Endpoint, {"url": url}, "MAKOBENCH_CATALOGUE") if url else None


def _merit(offer: Offer) -> tuple[bool, bool, bool, float, str]:
    tools = "tools" in (offer.endpoint.supported or ())
    price = offer.prices.cost(1, 1)
    return not offer.is_precise, not offer.is_roomy, not tools, price, offer.endpoint.route or ""


def _wanted(offers: list[Offer], asked: Endpoint) -> list[Offer]:
    def matches(offered: Endpoint) -> bool:
        names = {str(name).casefold() for name in (offered.provider, offered.route)}
        return (not asked.provider or asked.provider.casefold() in names) and (
            not asked.precision or asked.precision.casefold() == offered.precision
        )

    if chosen := [offer for offer in offers if matches(offer.endpoint)]:
        return chosen
    listed = ", ".join(f"{o.endpoint.provider} ({o.endpoint.precision or 'unstated'})" for o in offers)
    raise BadInput("No provider of this model matches.", f"Choose from {one_line(listed, 600)}.")


def _offers(router: Endpoint, name: str, entry: Json) -> list[Offer]:
    listing = _listing(router, f"models/{quote(str(entry.get('id')))}/endpoints")
    defaults = child(entry, "default_parameters")
    offers = []
    for terms in _objects(child(listing).get("endpoints")):
        endpoint = _with(
            router.model_copy(update={"provider": None, "precision": None}),
            same_as=entry.get("hugging_face_id") or split_tier(name)[0],
            provider=terms.get("provider_name"),
            route=terms.get("tag") or terms.get("provider_name"),
            precision=None if terms.get("quantization") == "unknown" else terms.get("quantization"),
            prices=_prices(terms),
            context=terms.get("context_length"),
            max_output=terms.get("max_completion_tokens"),
            supported=terms.get("supported_parameters"),
            sampler={key: value for key, value in defaults.items() if value is not None},
        )
        if endpoint.route and endpoint.prices:
            offers.append(Offer(name, endpoint, endpoint.prices))
    return offers


def _with(endpoint: Endpoint, **facts: Any) -> Endpoint:
    """Fill what is still unknown with those facts that make sense."""
    for field, value in facts.items():
        if not getattr(endpoint, field):
            try:
                endpoint = Endpoint(**endpoint.to_json() | {field: value})
            except ValidationError:
                continue
    return endpoint


def _prices(terms: Json) -> Prices | None:
    pricing = child(terms, "pricing")
    try:
        if float(pricing.get("request") or 0):  # a fee that token counts would not show
            return None
        prompt, completion = (round(float(pricing[key]) * 1e6, 9) for key in ("prompt", "completion"))
        return Prices(input=prompt, output=completion)
    except (KeyError, TypeError, ValueError):
        return None


def _objects(data: Any) -> list[Json]:
    return [entry for entry in data if isinstance(entry, dict)] if isinstance(data, list) else []


def _listing(endpoint: Endpoint, path: str) -> Any:
    """The `data` at a route, or None where the host has no such route."""
    key = key_for(endpoint)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with httpx.Client(headers=headers, timeout=LISTING_SECONDS, trust_env=not endpoint.is_private) as client:
        for base in endpoint.bases:
            try:
                body = _get(client, f"{base}/{path}").decode(errors="replace")
                return json.loads(body.replace(key, "[key]") if len(key) >= 8 else body)["data"]
            except (ValueError, RecursionError, KeyError, TypeError):
                continue
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise _out_of_reach(type(error).__name__) from None
    return None


def _get(client: httpx.Client, url: str) -> bytes:
    body, deadline = bytearray(), time.monotonic() + 2 * LISTING_SECONDS
    with client.stream("GET", url) as answer:
        if answer.status_code in (401, 429) or answer.is_server_error:
            raise _out_of_reach(f"HTTP {answer.status_code}")
        for chunk in answer.iter_bytes():
            body += chunk
            if len(body) > LISTING_LIMIT or time.monotonic() > deadline:
                raise _out_of_reach("it does not end")
    return bytes(body)


def _out_of_reach(why: str) -> Fault:
    return Fault(f"Cannot read the list of hosted models ({why}).", "Check the key, or try again later.")
