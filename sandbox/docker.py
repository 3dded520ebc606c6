"""Sandboxes as containers of a Docker or Podman engine."""

import contextlib
import os
import socket
import stat
import struct
import sys
import tarfile
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import docker
from docker.errors import APIError, DockerException
from docker.types import LogConfig, Mount

from sandbox import image
from sandbox.contract import SandboxConfig, SandboxError, TableFile
from sandbox.guest import wire
from sandbox.guest.limits import Limits
from sandbox.launcher import BOOTSTRAP

LABEL = "abacist.sandbox"  # its value is the owner's process id
_NOBODY = 65534
_ENGINE_ERRORS: tuple[type[Exception], ...] = (DockerException, OSError)  # those of `requests` are OSErrors
if sys.platform == "win32":
    import pywintypes

    _ENGINE_ERRORS += (pywintypes.error,)
_FRAME = struct.Struct(">BxxxI")
_NEVER_STARTED_S = 60
# Podman would make these writable, and they are not wiped between attempts.
_CLOSED = dict.fromkeys(["/run", "/var/tmp"], "size=1m,mode=0555,noexec,nosuid,nodev")


class Container:
    """A container whose standard input we hold. It ends, and the engine removes it, when we let go or die."""

    def __init__(self, api: Any, **settings: Any) -> None:
        self._api = api
        self._stdout = bytearray()
        self._stderr = b""
        self._socket: Any = None
        labels = {LABEL: str(os.getpid())}
        self.id = api.create_container(
            **settings, stdin_open=True, network_disabled=True, use_config_proxy=False, labels=labels
        )["Id"]
        try:
            self._stream = api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket = getattr(self._stream, "_sock", self._stream)  # only plain sockets come wrapped
            self._socket.settimeout(None)
            api.start(self.id)
        except BaseException:
            self.remove()
            raise

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def read(self, size: int) -> bytes:
        with contextlib.suppress(Exception):  # each kind of socket has its own errors for having closed
            while not self._stdout:
                stream, length = _FRAME.unpack(self._receive(_FRAME.size))
                if stream == 1:
                    self._stdout += self._receive(length)
                else:
                    self._stderr = (self._stderr + self._receive(length))[-2000:]
        data = bytes(self._stdout[:size])
        del self._stdout[:size]
        return data

    def _receive(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (part := self._receive_some(size - len(data))):
                raise EOFError
            data += part
        return data

    def _receive_some(self, size: int) -> bytes:
        """On Windows' named pipe only `recv_into` waits for the data. An SSH channel has only `recv`."""
        if not hasattr(self._socket, "recv_into"):
            return self._socket.recv(size)
        buffer = bytearray(min(size, wire.MB))
        return bytes(buffer[: self._socket.recv_into(buffer)])

    def stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace")

    def kill(self) -> None:
        with contextlib.suppress(Exception):
            self._socket.shutdown(socket.SHUT_RDWR)

    def remove(self) -> None:
        with contextlib.suppress(*_ENGINE_ERRORS):
            try:
                self._api.remove_container(self.id, v=True, force=True)
            except APIError as error:
                if error.status_code == 409:  # the engine has begun to remove it
                    self._api.wait(self.id, timeout=10, condition="removed")
        if self._socket is not None:
            with contextlib.suppress(Exception):
                self._stream._response.close()
            self._socket.close()


class DockerLauncher:
    kind: Literal["docker", "bubblewrap"] = "docker"
    needs_task_limit = False

    def __init__(self, config: SandboxConfig) -> None:
        self._config = config
        self._building = threading.Lock()
        self.status = ""

    def _connect(self, timeout_s: int) -> Any:
        host = {"DOCKER_HOST": self._config.docker_host} if self._config.docker_host else {}
        environment = {**os.environ, **host}
        try:
            return docker.from_env(environment=environment, timeout=timeout_s).api
        except _ENGINE_ERRORS:
            podman = Path(environment.get("XDG_RUNTIME_DIR", "/run"), "podman", "podman.sock")
            if environment.get("DOCKER_HOST") or not podman.is_socket():
                raise
            return docker.APIClient(f"unix://{podman}", timeout=timeout_s)

    @cached_property
    def _api(self) -> Any:
        return self._connect(timeout_s=60)

    def check(self) -> None:
        try:
            with self._connect(timeout_s=5) as api:
                system = api.version().get("Os", "linux")
        except _ENGINE_ERRORS as error:
            if "Permission denied" in str(error):
                raise SandboxError("This user may not use Docker. Add it to the group `docker`.") from error
            where = self._config.docker_host or os.environ.get("DOCKER_HOST")
            raise SandboxError(
                f"No Docker engine answers{f' at {where}' if where else ''}. "
                "Start Docker, or install it from https://docs.docker.com/get-docker/. "
                "For Podman, run `systemctl --user enable --now podman.socket`."
            ) from error
        if system != "linux":
            raise SandboxError("Docker is set to Windows containers. Switch it to Linux containers.")

    @cached_property
    def version(self) -> str:
        return image.tag(self._config)

    def library_version(self, name: str) -> str:
        return image.pinned(name)

    def launch(self, tables: Sequence[TableFile], limits: Limits, copy_tables: bool) -> Container:
        try:
            with self._building:
                name = image.ensure(self._api, self._config, self._set_status)
            self._remove_never_started()
            if not copy_tables and (user := _reader(tables)) is not None:
                try:
                    return self._start(name, limits, user, mounts=_mounts(tables))
                except APIError:
                    pass  # the engine does not see our files: we are in a container, or it is elsewhere
            return self._start_with_copies(name, limits, tables)
        except _ENGINE_ERRORS as error:
            self.check()
            cause = getattr(error, "explanation", None) or error
            raise SandboxError(f"Docker could not start the sandbox: {cause}") from error
        finally:
            self.status = ""

    def close(self) -> None:
        if "_api" in vars(self):
            self._api.close()

    def _set_status(self, status: str) -> None:
        self.status = status

    def _start(
        self, name: str, limits: Limits, user: int, mounts: Sequence[Mount] = (), **host: Any
    ) -> Container:
        cpus = min(limits.cpus, self._engine["NCPU"]) if self._engine.get("CpuCfsQuota", True) else 0
        settings = self._confined(
            mem_limit=limits.memory_mb * wire.MB,
            memswap_limit=limits.memory_mb * wire.MB,
            nano_cpus=int(cpus * 1e9),
            pids_limit=wire.MAX_TASKS,
            shm_size=limits.scratch_mb * wire.MB,
            tmpfs={wire.SCRATCH: f"size={limits.scratch_mb}m,mode=1777,noexec,nosuid,nodev", **_CLOSED},
            mounts=[*mounts, Mount(wire.SPILL, None)],
            **host,
        )
        command = ["python", "-I", "-B", "-c", BOOTSTRAP]
        return Container(
            self._api, image=name, entrypoint=command, user=f"{user}:{_NOBODY}", host_config=settings
        )

    def _start_with_copies(self, name: str, limits: Limits, tables: Sequence[TableFile]) -> Container:
        """Fill a volume through a second container, which runs so that it too ends if we die meanwhile."""
        settings = self._confined(mounts=[Mount(wire.TABLES, None)])
        holder = Container(self._api, image=name, entrypoint=["cat"], host_config=settings)
        try:
            if sum(table.path.stat().st_size for table in tables) > 200 * wire.MB:
                self.status = "Copying the tables into the sandbox"
            self._api.put_archive(holder.id, wire.TABLES, _archive(tables))
            return self._start(name, limits, _NOBODY, volumes_from=[f"{holder.id}:ro"])
        finally:
            holder.remove()

    def _confined(self, **settings: Any) -> Any:
        return self._api.create_host_config(
            auto_remove=True,
            cap_drop=["ALL"],
            init=False,
            ipc_mode="private",
            log_config=LogConfig(type="none"),  # or the engine would keep every result on its disk
            network_mode="none",
            read_only=True,
            runtime=self._config.runtime,
            security_opt=["no-new-privileges"],
            **settings,
        )

    @cached_property
    def _engine(self) -> dict[str, Any]:
        return self._api.info()

    def _remove_never_started(self) -> None:
        """What is left when an owner dies in the instant between creating a container and starting it."""
        for container in self._api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if time.time() - container["Created"] > _NEVER_STARTED_S:
                with contextlib.suppress(APIError):
                    self._api.remove_container(container["Id"], v=True)


def _reader(tables: Sequence[TableFile]) -> int | None:
    """A user other than root who may read all the files, if there is one."""
    private = [status for table in tables if not (status := table.path.stat()).st_mode & stat.S_IROTH]
    owners = {status.st_uid for status in private} or {_NOBODY}
    return owners.pop() or None if len(owners) == 1 else None


def _mounts(tables: Sequence[TableFile]) -> list[Mount]:
    return [
        Mount(wire.table_path(position), str(table.path.resolve()), type="bind", read_only=True)
        for position, table in enumerate(tables)
    ]


def _archive(tables: Sequence[TableFile]) -> Iterator[bytes]:
    """A tar of the tables, a piece at a time, since they may be larger than memory."""
    for position, table in enumerate(tables):
        entry = tarfile.TarInfo(wire.table_path(position).rpartition("/")[2])
        entry.size, entry.mode = table.path.stat().st_size, 0o444
        yield entry.tobuf()
        with table.path.open("rb") as file:
            while piece := file.read(wire.MB):
                yield piece
        if padding := -entry.size % tarfile.BLOCKSIZE:
            yield bytes(padding)
    yield bytes(2 * tarfile.BLOCKSIZE)
