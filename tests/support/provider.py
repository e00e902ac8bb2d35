"""A stand-in for a paid OpenAI-compatible API and its catalogue, on loopback.

`provider.reply` maps a request's body to text, to a message's fields, or to one of the faults below.
`provider.script` holds outcomes that are served first, one a request.
"""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

ALL_PARAMETERS = ("max_tokens", "temperature", "top_p", "seed", "tools")


@dataclass
class Status:
    code: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)  # more of the error


@dataclass
class ErrorIn200:
    code: int = 429


@dataclass
class Stall:
    """Sends `text`, and then only keep-alive lines."""

    text: str = ""


@dataclass
class Broken:
    """Sends `text`, and hangs up."""

    text: str = "The answer is"


@dataclass
class Raw:
    """A 200 with this very body."""

    body: str


def call(name, **arguments):
    return {"tool_calls": [{"id": "x", "function": {"name": name, "arguments": json.dumps(arguments)}}]}


def events(*chunks, done=True):
    lines = [json.dumps(chunk, ensure_ascii=False) for chunk in chunks] + ["[DONE]"] * done
    return "".join(f"data: {line}\n\n" for line in lines)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def tokens(value):
    return len(json.dumps(value)) // 4


class Provider:
    def __init__(self, *, key=None, prefix="/v1", streams=True, usage=True, tools="native", seconds=0.0):
        self.key, self.prefix, self.streams, self.usage, self.seconds = key, prefix, streams, usage, seconds
        self.tools = tools  # native, refused or ignored
        self.reply = lambda body: "Hello."
        self.script = deque()
        self.requests = []  # the bodies of chat requests
        self.authorizations = []  # of every request
        self.billed = [0, 0]  # prompt and output tokens
        self.busy = self.most_busy = 0
        self.models, self.offers = {}, {}
        self.lock, self.closing = threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.root + prefix

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def offer(self, name, repo, provider="Acme", precision="fp8", prices=(1.0, 2.0), **terms):
        """List `name` in the catalogue as the Hub's `repo`. Prices are dollars for a million tokens."""
        pricing = {"prompt": f"{prices[0] / 1e6:.12f}", "completion": f"{prices[1] / 1e6:.12f}"}
        self.models[name] = {"id": name, "hugging_face_id": repo, "pricing": pricing}
        self.offers.setdefault(name, []).append(
            {
                "provider_name": provider,
                "tag": f"{provider.lower()}/{precision}",
                "quantization": precision,
                "pricing": pricing,
                "context_length": 131072,
                "max_completion_tokens": None,
                "supported_parameters": ALL_PARAMETERS,
                **terms,
            }
        )


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _begin(self, code=200, kind="application/json", headers=()):
        self.send_response(code)
        for name, value in {"Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, document, code=200, headers=()):
        self._begin(code, headers=headers)
        self.wfile.write(json.dumps(document).encode())

    def _admitted(self):
        provider, given = self.server.provider, self.headers.get("Authorization")
        provider.authorizations.append(given)
        if provider.key and given != f"Bearer {provider.key}":
            self._send({"error": {"message": f"Incorrect API key: {given}"}}, 401)
            return False
        return True

    def do_GET(self):
        provider = self.server.provider
        path = self.path.removeprefix(f"{provider.prefix}/models")
        name = path.removeprefix("/").removesuffix("/endpoints")
        if not self._admitted():
            return
        if not path and provider.models:
            self._send({"data": list(provider.models.values())})
        elif name in provider.offers:
            self._send({"data": {"id": name, "endpoints": provider.offers[name]}})
        else:
            self._send({"error": "Not found"}, 404)

    def do_POST(self):
        provider = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != f"{provider.prefix}/chat/completions":
            self._send({"error": "Not found"}, 404)
        elif self._admitted():
            with provider.lock:
                provider.requests.append(body)
                provider.busy += 1
                provider.most_busy = max(provider.most_busy, provider.busy)
                outcome = provider.script.popleft() if provider.script else provider.reply(body)
            time.sleep(provider.seconds)
            with provider.lock:
                provider.busy -= 1
            if "tools" in body and provider.tools == "refused":
                outcome = Status(400, "This model does not support tools")
            with suppress(ConnectionError):
                self._serve(outcome, body)

    def _serve(self, outcome, body):
        match outcome:
            case Status(code, message, headers, fields):
                self._send({"error": {"message": message, "code": code, **fields}}, code, headers)
            case ErrorIn200(code):
                self._send({"error": {"message": "Upstream error", "code": code}})
            case Raw(text):
                self._begin()
                self.wfile.write(text.encode())
            case Stall(text) | Broken(text):
                self._bill(body, tokens(text))
                self._begin(kind="text/event-stream")
                self.wfile.write(events(delta(content=text), done=False).encode())
                while isinstance(outcome, Stall) and not self.server.provider.closing.wait(0.02):
                    self.wfile.write(b": processing\n\n")
            case _:
                self._complete({"content": outcome} if isinstance(outcome, str) else outcome, body)

    def _bill(self, body, output):
        provider = self.server.provider
        prompt = tokens([body["messages"], body.get("tools") if provider.tools == "native" else None])
        with provider.lock:
            provider.billed[0] += prompt
            provider.billed[1] += output
        return {"prompt_tokens": prompt, "completion_tokens": output} if provider.usage else None

    def _complete(self, message, body):
        limit, finish = body.get("max_tokens") or 10**9, "stop"
        if tokens(message) > limit and "tool_calls" not in message:
            message, finish = {key: text[: 4 * limit] for key, text in message.items()}, "length"
        usage = self._bill(body, min(tokens(message), limit))
        if not (body.get("stream") and self.server.provider.streams):
            self._send({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})
            return
        text = message.get("content") or ""
        first = delta(**{**message, "content": text[: len(text) // 2]})
        self._begin(kind="text/event-stream")
        last = {"choices": [], "usage": usage}
        self.wfile.write(events(first, delta(content=text[len(text) // 2 :]), delta(finish), last).encode())


def impatient(home, **settings):
    """Write a config.toml under which retries and stalls take moments."""
    values = {"backoff_seconds": 0.01, "stall_seconds": 4, **settings}
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text("[hosted]\n" + "".join(f"{k} = {v}\n" for k, v in values.items()))


@pytest.fixture
def provider(monkeypatch):
    """Also the catalogue in which offers are looked up."""
    with Provider() as running:
        monkeypatch.setenv("MAKOBENCH_CATALOGUE", running.url)
        yield running
