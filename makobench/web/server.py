"""Listening for visitors."""

import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from makobench.errors import BadInput, MakoError
from makobench.text import one_line
from makobench.web.app import create_app
from makobench.web.settings import settings

MOST_CONNECTIONS = 500
MOST_HEADER_BYTES = 64 * 1024


def serve(host: str, port: int, report: Callable[[str], None]) -> None:
    if not (host.strip() and host.isascii()):  # an empty one would listen on every interface
        raise BadInput(f"'{one_line(host, 80)}' is not an address.", "Give one such as --host 127.0.0.1.")
    chosen, is_six = settings(), ":" in host
    config = uvicorn.Config(
        create_app(chosen),
        access_log=False,  # it would hold visitors' addresses
        log_level="warning",
        server_header=False,
        proxy_headers=bool(chosen.trusted_proxies),
        forwarded_allow_ips=list(map(str, chosen.trusted_proxies)),
        http="h11",  # the other parser, which uvicorn prefers if it is installed, has no limit on headers
        h11_max_incomplete_event_size=MOST_HEADER_BYTES,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except OSError as error:
        raise MakoError(
            f"Cannot listen on {host} port {port}: {error.strerror}.", "Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}"
    report(f"Serving the board at {url}/ and the vote page at {url}/vote")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
