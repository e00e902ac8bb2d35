"""Isolation by Docker."""

import contextlib
import json
import logging
import struct
import subprocess
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, BuildError, DockerException, ImageNotFound, StreamParseError
from docker.types import LogConfig, Mount
from urllib3.exceptions import HTTPError

from makobench.errors import RigFault
from makobench.paths import home, shipped
from makobench.sandbox import rootfs
from makobench.sandbox.images import NOBODY, PACKAGES, PROCESSES, SCRATCH_MIB, Image
from makobench.sandbox.link import Link, Lost
from makobench.sandbox.session import COMMAND, START_SECONDS
from makobench.text import one_line

LABEL = "makobench.sandbox"  # its value is the state folder, which tells whose container it is
_REGISTRY_SECONDS = 4
_ANSWER_SECONDS = 30
_BUILD_SECONDS = 3600
_STANDARD_OUTPUT = 1
# The errors of `requests` are OSErrors. The last two come from a build's log, which the SDK reads raw.
_FAILURES = (DockerException, OSError, HTTPError, StreamParseError)

log = logging.getLogger(__name__)


def _connect(timeout: int) -> docker.DockerClient:
    return docker.from_env(timeout=timeout)


@contextlib.contextmanager
def _engine_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (APIError, BuildError) as error:
        cause = one_line(str(getattr(error, "explanation", None) or error), 400)
        raise RigFault(f"Docker failed to {doing}: {cause}", "Check `docker info` and its disk.") from None
    except _FAILURES as error:
        if "Permission denied" in str(error):
            remedy = "Run `sudo usermod -aG docker $USER`, then log in again."
            raise RigFault("Docker is installed, but this user may not use it.", remedy) from None
        remedy = "Start it (`sudo systemctl start docker`), or correct DOCKER_HOST."
        raise RigFault("Docker is installed, but it does not answer.", remedy) from None


def _can_pull(base: str) -> bool:
    """Asked of the engine, which knows the operator's mirrors and proxies."""
    with contextlib.suppress(*_FAILURES), contextlib.closing(_connect(_REGISTRY_SECONDS)) as client:
        return bool(client.images.list(base) or client.images.get_registry_data(base))
    return False


def build_on(base: str, image: Image) -> None:
    arguments = {"BASE": base, "PIP_ARGUMENTS": " ".join(image.pip_arguments(PACKAGES))}
    with contextlib.closing(_connect(_BUILD_SECONDS)) as client:
        client.images.build(
            path=str(shipped("sandbox")),
            tag=image.tag,
            buildargs=arguments,
            forcerm=True,
            rm=True,
            timeout=_BUILD_SECONDS,  # a build ignores the client's
        )


def _import(root: Path, image: Image) -> None:
    command = ["tar", "--create", "--owner=0", "--group=0", "--numeric-owner", "--directory", str(root), "."]
    repository, tag = image.tag.split(":")
    with (
        contextlib.closing(_connect(_BUILD_SECONDS)) as client,
        subprocess.Popen(command, stdout=subprocess.PIPE) as tar,
    ):

        def chunks() -> Iterator[bytes]:
            while tar.stdout and (chunk := tar.stdout.read(1 << 20)):
                yield chunk
            if tar.wait():
                raise BuildError("tar could not read the image's files", iter(()))

        changes = [f"ENV {name}={value}" for name, value in image.environment.items()]
        answer = client.api.import_image_from_stream(chunks(), repository, tag, changes)
        if '"errorDetail"' in answer:  # the status is 200 even so, and the key "error" is deprecated
            raise BuildError(answer, iter(()))


def _remove(client: docker.DockerClient, container: str) -> None:
    with contextlib.suppress(*_FAILURES):
        try:
            client.api.remove_container(container, force=True)
        except APIError:  # it is removing itself
            client.api.wait(container, timeout=_ANSWER_SECONDS, condition="removed")


class ContainerLink(Link):
    def __init__(self, client: docker.DockerClient, container: str) -> None:
        self._client, self.container = client, container
        self._sent = time.time()
        self._complaints = b""
        self._stream = client.api.attach_socket(
            container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        )
        super().__init__(getattr(self._stream, "_sock", self._stream))

    def send(self, data: bytes, timeout: float) -> None:
        self._sent = time.time()
        super().send(data, timeout)

    def receive(self, timeout: float) -> bytes:
        """Docker sends both output streams on one connection, in frames."""
        while header := self._exactly(8, timeout):
            stream, size = struct.unpack("!BxxxI", header)
            data = self._exactly(size, timeout)
            if stream != _STANDARD_OUTPUT:
                self._complaints = (self._complaints + data)[-2000:]
            elif data:
                return data
        return b""

    def _exactly(self, size: int, timeout: float) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._receive(size - len(data), timeout)):
                return b""
            data += chunk
        return data

    def complaints(self) -> str:
        return self._complaints.decode(errors="replace").strip()

    def out_of_memory(self) -> bool:
        # The container removes itself, and its `OOMKilled` with it. Its events remain.
        api, filters = self._client.api, {"container": [self.container], "event": ["oom"]}
        asked = {
            "since": f"{self._sent:.9f}",
            "until": f"{time.time() + 0.3:.9f}",
            "filters": json.dumps(filters),
        }
        with contextlib.suppress(*_FAILURES):
            # The SDK's `events` has no time-out, so it would wait for ever on an engine that hangs.
            events = api.get(
                f"{api.base_url}/v{api.api_version}/events", params=asked, timeout=_ANSWER_SECONDS
            )
            return events.ok and bool(events.content.strip())
        return False

    def close(self) -> None:
        super().close()
        self._stream.close()
        _remove(self._client, self.container)


class Docker:
    kind = "docker"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._built: dict[str, str] = {}
        self._warned: set[str] = set()

    @cached_property
    def _client(self) -> docker.DockerClient:
        return _connect(120)

    def check(self) -> str:
        with _engine_errors("answer"):
            return f"Docker {self._client.version()['Version']}"

    def has(self, image: Image) -> bool:
        with _engine_errors("list its images"):
            try:
                return bool(self._client.images.get(image.tag))
            except ImageNotFound:
                return False

    def prepare(self, image: Image) -> str:
        return f"{image.tag} ({self._image_id(image).removeprefix('sha256:')[:12]})"

    def _image_id(self, image: Image) -> str:
        with self._lock:
            if image.tag not in self._built:
                if not self.has(image):
                    self._build(image)
                with _engine_errors("find the sandbox image"):
                    self._remove_unstarted()
                    self._built[image.tag] = str(self._client.images.get(image.tag).id)
            return self._built[image.tag]

    def _build(self, image: Image) -> None:
        with rootfs.build_lock(image):
            if self.has(image):  # another process built it while we waited
                return
            log.warning("Building the sandbox image %s. This happens once.", image.tag)
            if _can_pull(base := f"python:{image.python}-slim"):
                with _engine_errors("build the sandbox image"):
                    build_on(base, image)
            else:
                with rootfs.assembled(image) as root, _engine_errors("import the sandbox image"):
                    _import(root, image)

    def _remove_unstarted(self) -> None:
        """A container whose maker was killed before starting it cannot remove itself."""
        for found in self._client.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if found["Created"] < time.time() - START_SECONDS:
                with contextlib.suppress(APIError):
                    self._client.api.remove_container(found["Id"])

    def start(self, image: Image, mounts: dict[str, Path]) -> ContainerLink:
        image_id, name = self._image_id(image), f"makobench-{uuid.uuid4().hex[:12]}"
        with _engine_errors("start a container"), contextlib.ExitStack() as undo:
            undo.callback(_remove, self._client, name)
            # Ctrl-C waits for this thread. Docker would make the container anyway, too late to be removed.
            with ThreadPoolExecutor(1) as aside:
                container = aside.submit(self._create, name, image_id, image, mounts).result()
            link = ContainerLink(self._client, container)
            undo.callback(link.close)
            self._client.api.start(container)
            undo.pop_all()
            return link

    def _create(self, name: str, image_id: str, image: Image, mounts: dict[str, Path]) -> str:
        try:
            made = self._client.api.create_container(
                image_id,
                COMMAND,
                name=name,
                hostname="sandbox",
                user=f"{NOBODY}:{NOBODY}",
                environment=image.environment,
                labels={LABEL: str(home())},
                # Closed when we disconnect, however we end; the container then stops and removes itself.
                stdin_open=True,
                use_config_proxy=False,  # a proxy's address may hold a password
                host_config=self._client.api.create_host_config(**_confinement(image, mounts)),
            )
        except ImageNotFound:
            self._built.pop(image.tag, None)
            raise Lost("its image was removed") from None
        # Docker drops a limit that the kernel cannot enforce, and says so only here.
        for warning in sorted(set(made.get("Warnings") or ()) - self._warned):
            self._warned.add(warning)
            log.warning("Docker warns of the sandbox: %s", one_line(warning))
        return str(made["Id"])


def _confinement(image: Image, mounts: dict[str, Path]) -> dict[str, Any]:
    return {
        "network_mode": "none",
        "ipc_mode": "private",
        "read_only": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "init": False,
        "mem_limit": f"{image.memory_mib}m",
        "memswap_limit": f"{image.memory_mib}m",
        "pids_limit": PROCESSES,
        "shm_size": "16m",
        "tmpfs": {"/tmp": f"size={SCRATCH_MIB}m,nr_inodes=16384,mode=1777"},
        "mounts": [Mount(point, str(folder), "bind", read_only=True) for point, folder in mounts.items()],
        "log_config": LogConfig(type="none"),
        "auto_remove": True,
    }
