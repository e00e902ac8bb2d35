import json

import pytest

from makobench.engine.dialects import parse_any
from makobench.engine.hosted import offers
from makobench.engine.hosted.endpoint import Endpoint
from makobench.engine.hosted.offers import described, find_offer
from makobench.errors import BadInput, Fault
from makobench.tasks.replay import Conversation
from makobench.tasks.seeds import PUBLIC_SEED
from makobench.tasks.suite import load_suite
from tests.engine.hosted.conftest import ask
from tests.support.provider import ALL_PARAMETERS, Provider

REPO = "Acme/Huge-400B"


@pytest.fixture
def market(provider):
    provider.offer("acme/huge", REPO, "Coarse", "fp4", (0.1, 0.1))
    provider.offer("acme/huge", REPO, "Silent", "unknown", (0.1, 0.1))
    provider.offer("acme/huge", REPO, "Cramped", "fp8", (0.2, 0.2), context_length=8192)
    provider.offer("acme/huge", REPO, "Varying", "fp8", (-1, -1))
    provider.offer("acme/huge", REPO, "Dear", "bf16", (5, 9))
    provider.offer("acme/huge", REPO, "Fair", "fp8", (1, 2))
    provider.offer("acme/huge:free", REPO, "Free", "fp8", (0, 0))
    provider.offer("acme/coarse", "Acme/Coarse", "Coarse", "int4")
    return provider


def test_the_cheapest_fair_offer_is_found_and_pinned(market, connect):
    offer = find_offer(REPO.lower())
    assert (offer.name, offer.endpoint.provider) == ("acme/huge", "Fair")
    ask(connect(**offer.endpoint.to_json()))
    assert market.requests[-1]["provider"] == {
        "only": ["fair/fp8"],
        "quantizations": ["fp8"],
        "allow_fallbacks": False,
        "require_parameters": True,
        "max_price": {"prompt": 1, "completion": 2},
    }


def test_no_host_at_eight_bits_is_no_offer(market, monkeypatch):
    assert find_offer("Acme/Coarse") is None
    assert find_offer("Acme/Unlisted") is None
    monkeypatch.setenv("MAKOBENCH_CATALOGUE", "")
    assert find_offer(REPO) is None


def test_a_failed_look_up_is_not_taken_for_no_offer(provider, monkeypatch):
    with pytest.raises(Fault, match="no list of models"):
        find_offer(REPO)
    with Provider() as gone:
        monkeypatch.setenv("MAKOBENCH_CATALOGUE", gone.url)
    with pytest.raises(Fault, match="Cannot read"):
        find_offer(REPO)


def test_the_operator_chooses_among_a_routers_providers(market):
    pinned = described("acme/huge:nitro", Endpoint(url=market.url, provider="dear"))
    assert (pinned.route, pinned.same_as, pinned.service_tier) == ("dear/bf16", REPO, "nitro")
    with pytest.raises(BadInput, match=r"Fair \(fp8\)"):
        described("acme/huge", Endpoint(url=market.url, provider="Nobody"))


def test_a_plain_server_may_name_the_repo(provider):
    provider.models["mine"] = {"id": "mine", "root": REPO, "max_model_len": "many"}
    assert described("mine", Endpoint(url=provider.url)) == Endpoint(url=provider.url, same_as=REPO)


def test_the_expected_cost_follows_prices_and_thinking(provider):
    provider.offer("a/direct", "A/Direct", prices=(1, 10))
    provider.offer("a/deep", "A/Deep", prices=(1, 10), supported_parameters=[*ALL_PARAMETERS, "reasoning"])
    assert [find_offer(repo).expected_cents() for repo in ("A/Direct", "A/Deep")] == [330 + 340, 330 + 3910]


def test_the_estimate_keeps_up_with_the_suite(sandbox):
    requests = characters = 0
    for item in load_suite().items(PUBLIC_SEED):
        talk = Conversation(item.script(sandbox))
        for raw in item.reference():
            if request := talk.request:
                requests += 1
                characters += len(json.dumps([[m.to_json() for m in request.messages], request.tools]))
                talk.receive(parse_any(raw, request.tools))
    assert requests == pytest.approx(offers.SUITE_REQUESTS, rel=0.3)
    assert characters / 4 == pytest.approx(offers.SUITE_PROMPT_TOKENS, rel=0.35)
