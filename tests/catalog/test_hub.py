import socket

import pytest

from makobench.catalog import hub as client


@pytest.mark.parametrize("ask", [client.listing, client.quantizations])
def test_a_hub_that_never_answers_is_given_up(monkeypatch, ask):
    monkeypatch.setattr(client, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(client.Unreachable, match="timed out"):
            ask("acme/Tiny")


def test_a_rate_limit_is_waited_out(hub, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    hub.add("acme/Tiny", tmp_path / "tiny")
    hub.fail("acme/Tiny", 429, times=1, headers={"RateLimit": '"api";r=0;t=200'})
    assert client.listing("acme/Tiny").repo == "acme/Tiny"
    assert waits == [201]


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [
        (401, {"X-Error-Message": "Invalid credentials in Authorization header"}, "our token"),
        (402, {"X-Error-Code": "EgressLimitReached"}, "allowance"),
    ],
)
def test_a_fault_of_our_account_is_not_taken_for_a_missing_repo(hub, status, headers, said):
    hub.fail("acme/Tiny", status, headers=headers)
    with pytest.raises(client.Unreachable, match=said):
        client.listing("acme/Tiny")
