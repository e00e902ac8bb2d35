"""What Docker's API may do that a healthy engine does not, played by a stand-in on loopback."""

import json
import os
import signal
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docker
import pytest

from makobench.errors import RigFault
from makobench.sandbox import containers
from makobench.sandbox.containers import LABEL, Docker
from makobench.sandbox.images import Image
from tests.sandbox.conftest import need


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path.endswith("/version"):
            return self.answer({"ApiVersion": "1.48"})
        return self.server.done.wait()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        while self.headers["Transfer-Encoding"] and self.rfile.readline() != b"0\r\n":
            pass
        self.close_connection = True
        self.server.act(self)

    def answer(self, document):
        body = json.dumps(document).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def begin_stream(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")


@pytest.fixture
def engine(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.done = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
        yield server
        server.done.set()
        server.shutdown()


@pytest.mark.parametrize("hangs", [False, True])
def test_an_engine_that_dies_or_hangs_in_a_build_is_a_fault_of_the_rig(engine, monkeypatch, hangs):
    monkeypatch.setattr(containers, "_BUILD_SECONDS", 1)
    engine.act = lambda handler: (handler.begin_stream(), hangs and engine.done.wait())
    with pytest.raises(RigFault, match="does not answer"), containers._engine_errors("build"):
        containers.build_on("base", Image.named("python"))


def test_an_import_may_fail_without_the_deprecated_key(engine, tmp_path):
    engine.act = lambda handler: handler.answer({"errorDetail": {"message": "no space left"}})
    with pytest.raises(RigFault, match="no space left"), containers._engine_errors("import"):
        containers._import(tmp_path, Image.named("python"))


def test_an_engine_that_hangs_is_not_asked_for_ever_about_memory(engine, monkeypatch):
    monkeypatch.setattr(containers, "_ANSWER_SECONDS", 0.2)
    engine.act = _Handler.begin_stream
    with closing(docker.from_env()) as client:
        assert not containers.ContainerLink(client, "any").out_of_memory()


def test_a_limit_that_docker_drops_is_announced_once(engine, caplog):
    engine.act = lambda handler: handler.answer({"Id": "a", "Warnings": ["PIDs limit discarded."]})
    backend = Docker()
    for name in ("one", "two"):
        backend._create(name, "image", Image.named("python"), {})
    assert caplog.text.count("PIDs limit discarded") == 1


def test_ctrl_c_while_a_container_is_being_made_leaves_none(monkeypatch, home):
    need("docker")
    create = docker.APIClient.create_container

    def interrupted(*arguments, **options):
        made = create(*arguments, **options)
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.2)
        return made

    monkeypatch.setattr(docker.APIClient, "create_container", interrupted)
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with pytest.raises(KeyboardInterrupt):
            Docker().start(Image.named("python"), {})
    finally:
        signal.signal(signal.SIGUSR1, before)
    with closing(docker.from_env()) as client:
        assert client.api.containers(all=True, filters={"label": f"{LABEL}={home}"}) == []
