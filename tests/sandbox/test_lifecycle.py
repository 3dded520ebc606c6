"""Queueing, stopping, and what happens when a sandbox, the engine or the owner dies."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

import docker
import psutil
import pytest

from sandbox.bubblewrap import BubblewrapLauncher
from sandbox.contract import SandboxError, TableFile
from sandbox.docker import LABEL
from sandbox.guest.limits import Limits
from sandbox.pool import SandboxPool
from sandbox.session import Session

SLEEP = "import time\ntime.sleep(600)"
QUEUED = "Waiting for a free sandbox"
ROOT = Path(__file__).parents[2]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def sandboxes(kind, owner=None):
    """Those of one owner process; each has a `kill`."""
    owner = owner or os.getpid()
    if kind == "docker":
        with contextlib.closing(docker.from_env()) as client:
            return set(
                client.containers.list(True, filters={"label": f"{LABEL}={owner}"}, ignore_removed=True)
            )
    return {child for child in psutil.Process(owner).children() if child.name() == "bwrap"}


class Attempt:
    """A sleeping attempt on another thread. It is running or queued by the time this returns."""

    def __init__(self, pool, key):
        self.stop, self.news = threading.Event(), []
        with mock.patch.object(Session, "_receive", autospec=True, side_effect=Session._receive) as receive:
            self.future = ThreadPoolExecutor(1).submit(
                pool.run, key, [], SLEEP, cancelled=self.stop.is_set, progress=self.news.append
            )
            eventually(
                lambda: QUEUED in self.news or any("ended" in call.args for call in receive.call_args_list)
            )

    def cancel(self):
        self.stop.set()
        return self.future.result(30).execution.outcome


@pytest.fixture(scope="module")
def single(config, tmp_path_factory):
    """A pool with room for one sandbox, and a way to list what it has started."""
    folder, others = tmp_path_factory.mktemp("single"), sandboxes(config.kind)

    def started():
        # Other tests' pools live in this process too, and may be starting a sandbox just now.
        return {
            one for one in sandboxes(config.kind) - others if config.kind == "docker" or uses(one, folder)
        }

    with contextlib.closing(SandboxPool(replace(config, folder=folder, max_sandboxes=1))) as pool:
        yield pool, started


def uses(process, folder):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any(word.startswith(f"{folder}/") for word in process.cmdline())
    return False


def test_a_killed_sandbox_is_an_error_and_then_replaced(single):
    pool, started = single
    attempt = Attempt(pool, "a")
    (killed,) = started()
    killed.kill()
    with pytest.raises(SandboxError, match="ended from outside"):
        attempt.future.result(60)
    assert pool.run("a", [], "2").execution.result.value == 2
    assert killed not in started()


def test_work_queues_and_can_be_stopped(single, tables):
    pool, started = single
    running, queued = Attempt(pool, "a"), Attempt(pool, "b")
    (first,) = started()
    pool.warm("c", [])
    assert queued.news == [QUEUED]
    assert queued.cancel() == "cancelled"
    assert started() == {first}

    waiting = ThreadPoolExecutor(1).submit(pool.run, "b", tables, "list(tables)")
    assert running.cancel() == "cancelled"
    assert waiting.result(300).execution.result.value == ["sales", "prices"]
    (second,) = started()
    assert second != first

    assert pool.run("b", tables[1:], "list(tables)").execution.result.value == ["prices"]
    pool.close()
    assert not started()


def test_a_sandbox_released_as_it_starts_cancels_its_attempt(single):
    pool, started = single
    attempt = ThreadPoolExecutor(1).submit(pool.run, "new", [], SLEEP)
    eventually(lambda: "new" in pool._sessions and pool._sessions["new"]._process)
    pool.release("new")
    assert attempt.result(60).execution.outcome == "cancelled"
    assert not started()


def test_bubblewrap_killed_in_its_first_moments_leaves_no_child(bubblewrap_config):
    launcher, limits = BubblewrapLauncher(bubblewrap_config), Limits(512, 1, 30)
    for step in range(40):
        process = launcher.launch([], limits, copy_tables=False)
        time.sleep(step / 10_000)
        process.kill()
        try:
            # A child that lives on holds the stream open.
            assert select.select([process._stdout], [], [], 60)[0]
            assert process.read(1) == b""
        finally:
            process.remove()


@pytest.mark.usefixtures("next_attempt_works")
def test_attempts_at_once_keep_their_own_results(run):
    with ThreadPoolExecutor(8) as threads:
        outputs = threads.map(lambda n: run(f"print({n})\nresult = {n}"), range(24))
    assert [(o.execution.result.value, o.execution.stdout) for o in outputs] == [
        (n, f"{n}\n") for n in range(24)
    ]


@pytest.mark.usefixtures("next_attempt_works")
def test_a_stop_at_any_moment_leaves_the_sandbox_fit(run):
    for patience in range(4):
        answers = iter([False] * patience)
        assert run(SLEEP, cancelled=lambda a=answers: next(a, True)).execution.outcome == "cancelled"


def test_nothing_outlives_a_killed_owner(config, tables, tmp_path):
    private = tmp_path / "private.parquet"
    private.write_bytes(tables[0].path.read_bytes())
    private.chmod(0o600)
    script = f"""
from pathlib import Path, PosixPath
from sandbox.contract import SandboxConfig, TableFile
from sandbox.pool import SandboxPool
pool, tables = SandboxPool({config!r}), [TableFile("t", {private!r})]
pool.run("a", tables, "1")
pool.run("a", tables, "while True: pass", cancelled=lambda: print(flush=True))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as owner:
        for _ in range(5):
            assert owner.stdout.readline()
        processes = psutil.Process(owner.pid).children(recursive=True)
        boxes = sandboxes(config.kind, owner.pid)
        owner.kill()
    assert len(boxes) == 1
    if config.kind == "docker":
        volumes = {mount["Name"] for mount in boxes.pop().attrs["Mounts"] if mount["Type"] == "volume"}
        eventually(lambda: not sandboxes("docker", owner.pid))
        eventually(lambda: volumes.isdisjoint(volume.name for volume in docker.from_env().volumes.list()))
    else:
        eventually(lambda: not any(map(is_alive, processes)))


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Proxy:
    """Stands between a pool and the engine, so that the engine can vanish for that pool alone."""

    def __init__(self, path):
        self.url = f"unix://{path}"
        self._engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")
        self._sockets = [socket.create_server(str(path), family=socket.AF_UNIX)]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self._sockets[0].accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(self._engine)
                self._sockets += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def vanish(self):
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()


@pytest.mark.docker
def test_a_vanished_engine_is_named(make_pool, docker_config, tmp_path_factory):
    proxy, before = Proxy(tmp_path_factory.mktemp("proxy") / "s"), sandboxes("docker")
    pool = make_pool(docker_config, docker_host=proxy.url)
    attempt = Attempt(pool, "a")
    proxy.vanish()
    for call in (lambda: attempt.future.result(60), pool.check, lambda: pool.run("a", [], "1")):
        with pytest.raises(SandboxError, match="No Docker engine answers"):
            call()
    eventually(lambda: sandboxes("docker") <= before)


def test_with_no_engine_bubblewrap_serves(make_pool, bubblewrap_config, tmp_path):
    assert (
        make_pool(bubblewrap_config, kind="auto", docker_host=f"unix://{tmp_path}/s").check() == "bubblewrap"
    )


def test_bubblewrap_does_not_stand_in_for_a_named_runtime(make_pool, bubblewrap_config, tmp_path):
    pool = make_pool(bubblewrap_config, kind="auto", docker_host=f"unix://{tmp_path}/s", runtime="runsc")
    with pytest.raises(SandboxError, match="No Docker engine answers"):
        pool.check()


def test_with_neither_it_says_what_to_install(make_pool, bubblewrap_config, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    pool = make_pool(bubblewrap_config, kind="auto", docker_host=f"unix://{tmp_path}/s")
    pool.warm("a", [])
    for call in (pool.check, lambda: pool.run("a", [], "open('ran', 'w')")):
        with pytest.raises(SandboxError, match=r"get-docker.*install bubblewrap"):
            call()
    assert not (tmp_path / "ran").exists()


def test_a_missing_table_is_named(pool, tmp_path):
    with pytest.raises(SandboxError, match="'gone' is missing"):
        pool.run("missing", [TableFile("gone", tmp_path / "gone.parquet")], "1")
