import time
from email.utils import formatdate

import pytest

from makobench.engine.base import Unanswered
from makobench.engine.hosted.endpoint import Endpoint, key_for
from makobench.engine.hosted.failures import seconds_in
from makobench.errors import BadInput, Fault
from tests.engine.hosted.conftest import HELLO, ask, ask_all
from tests.support.provider import (
    Broken,
    ErrorIn200,
    Provider,
    Raw,
    Stall,
    Status,
    delta,
    events,
    impatient,
)

KEY = "not-a-real-key-0123456789"
FAULTS = [
    Status(429),
    Status(500),
    Status(500, "Context size has been exceeded."),
    ErrorIn200(429),
    ErrorIn200(502),
    Broken(),
    Raw(""),
    Raw("{}"),
    Raw("<html>Bad gateway</html>"),
    Raw('{"choices": [{"message": {"content": "cut'),
    Raw(events(delta(content="The answer is"), {"error": {"message": "Upstream died"}})),
    Raw(events(delta(content="The answer is"), delta("error"))),
]


@pytest.mark.parametrize("fault", FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_retried_and_then_not_measured(connect, provider, home, fault):
    impatient(home, attempts=3)
    engine = connect()
    provider.script.extend([fault] * 2)
    assert ask(engine).text == "Hello."
    provider.script.extend([fault] * 4)
    assert isinstance(ask(engine), Unanswered)
    assert len(provider.script) == 1


@pytest.mark.parametrize("text", ["", "The answer is"])
def test_keep_alive_lines_do_not_hide_a_stall(connect, provider, home, text):
    impatient(home, stall_seconds=1)
    engine = connect()
    provider.script.append(Stall(text))
    assert ask(engine).text == "Hello."


@pytest.mark.parametrize(
    "outcome",
    [
        Status(400, "no"),
        Raw(events(delta("content_filter"))),
        Raw(events(delta(content="x" * 2**21))),
        Raw("\n" * 2**20),
        Raw("[" + "[]," * 2**22),
    ],
    ids=["refused", "filtered", "endless", "blank lines", "one value"],
)
def test_what_would_only_recur_is_not_paid_for_twice(connect, provider, outcome):
    engine = connect()
    provider.script.append(outcome)
    assert isinstance(ask(engine), Unanswered)


def test_retry_after_is_honoured(connect, provider):
    engine = connect()
    provider.script.append(Status(429, headers={"Retry-After": "1"}))
    began = time.monotonic()
    assert ask(engine).text == "Hello."
    assert time.monotonic() - began >= 1
    assert 25 < seconds_in(formatdate(time.time() + 30, usegmt=True)) <= 30
    assert seconds_in("soon") is None


@pytest.mark.parametrize(
    ("outcome", "said"),
    [
        (Status(503), "again later"),
        (Status(402), "Add credit"),
        (Status(429, fields={"code": "insufficient_quota"}), "Add credit"),
        (Status(401), "--key-env"),
        (Status(429, headers={"Retry-After": "86400"}), "1,440 minutes"),
    ],
)
def test_a_host_that_stays_down_ends_the_sitting(connect, provider, home, outcome, said):
    impatient(home, attempts=2)
    engine = connect()
    provider.reply = lambda body: outcome
    with pytest.raises(Fault, match=said):
        ask_all(engine, [HELLO] * 40)


def test_a_dead_endpoint_fails_with_a_remedy(connect):
    with Provider() as gone:
        pass
    with pytest.raises(Fault, match="server is running"):
        connect(gone.url)


def test_an_unknown_model_is_named_by_the_host(connect, provider):
    provider.reply = lambda body: Status(404, "model 'm' not found")
    with pytest.raises(Fault, match="model 'm' not found"):
        connect()


def test_a_key_that_is_echoed_goes_no_further(connect, provider, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", KEY)
    provider.key = "another"
    with pytest.raises(Fault, match="refused our key") as refusal:
        connect(key_env="MY_KEY")
    provider.key = KEY
    engine = connect(key_env="MY_KEY")
    provider.script.extend([f"Key: {KEY}.", Status(400, f"Bad request with {KEY}")])
    outcomes = [ask(engine), ask(engine)]
    assert outcomes[0].text == "Key: [key]."
    assert "Bad request with [key]" in caplog.text
    assert KEY not in f"{refusal.value} {outcomes} {caplog.text}"


def test_a_key_goes_to_its_own_host_alone(connect, provider, home, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENROUTER_API_KEY", "MY_KEY"):
        monkeypatch.setenv(variable, KEY)
    with Provider(key=KEY) as own:
        impatient(home, keys=f'{{"{own.root.removeprefix("http://")}" = "MY_KEY"}}')
        connect()
        engine = connect(own.url)
        own.script.append(Status(307, headers={"Location": f"{provider.url}/chat/completions"}))
        assert isinstance(ask(engine), Unanswered)
    assert set(provider.authorizations) == {None}


def test_the_key_is_chosen_without_any_request(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", f"{KEY}\r\n")
    assert key_for(Endpoint(url="https://openrouter.ai/api/v1")) == KEY
    assert key_for(Endpoint(url="https://openrouter.ai.example/api/v1")) == ""
    with pytest.raises(BadInput, match="unencrypted"):
        key_for(Endpoint(url="http://openrouter.ai/api/v1"))
    with pytest.raises(BadInput, match="NO_SUCH_KEY is not set"):
        key_for(Endpoint(url="https://host.example", key_env="NO_SUCH_KEY"))
