"""Systems unlike the one that the tests run on, by way of stand-ins."""

import json
import shutil
import socketserver
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import docker
import pytest

from sandbox import image
from sandbox.bubblewrap import BubblewrapLauncher
from sandbox.contract import SandboxConfig, SandboxError
from sandbox.docker import DockerLauncher
from sandbox.pool import SandboxPool

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

OLD_BWRAP = f"""#!{sys.executable}
import os, sys
if "--help" in sys.argv or "--size" in sys.argv:
    sys.exit("bwrap: Unknown option")
os.execv({shutil.which("bwrap")!r}, sys.argv)
"""


@pytest.fixture
def bwrap(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "bwrap").write_text(script)
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


def test_a_bubblewrap_that_cannot_size_its_folders_runs_code(bwrap, tmp_path):
    bwrap(OLD_BWRAP)
    with closing(SandboxPool(SandboxConfig(tmp_path / "sandbox", "bubblewrap", memory_mb=512))) as pool:
        assert pool.run("key", [], "result = 6 * 7").execution.result.value == 42
        filling = (
            "with open('big', 'wb') as file:\n    for _ in range(1500): file.write(bytes(2**20))\nresult = 1"
        )
        assert pool.run("key", [], filling).execution.outcome == "out_of_memory"


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "userns, }' .*apparmor_parser -r"),
        ("kernel/unprivileged_userns_clone", "0", "kernel.unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "user.max_user_namespaces=15000"),
        ("user/max_user_namespaces", "9", "container"),
    ],
)
def test_each_system_gets_its_own_cure(bwrap, tmp_path, monkeypatch, setting, value, cure):
    bwrap("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / setting).parent.mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    monkeypatch.setattr("sandbox.bubblewrap._SYSCTL", tmp_path)
    with pytest.raises(SandboxError, match=f"uid map.*{cure}"):
        BubblewrapLauncher(SandboxConfig(tmp_path)).check()


def test_a_processor_with_no_filter_gets_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    with pytest.raises(SandboxError, match="no system call filter for riscv64"):
        BubblewrapLauncher(SandboxConfig(tmp_path)).check()


class Engine(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path.partition("?")[0].rpartition("/")[2])
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.dumps([] if "/images/json" in self.path else {"ApiVersion": "1.41", "Os": "linux"})
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def podman():
    """Its runtime folder, and what it is asked. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "podman").mkdir()
        with socketserver.ThreadingUnixStreamServer(f"{folder}/podman/podman.sock", Engine) as server:
            server.asked = []
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield folder, server.asked
            server.shutdown()


def test_podmans_socket_serves_when_no_docker_answers(tmp_path, monkeypatch):
    def no_docker(**_):
        raise docker.errors.DockerException

    monkeypatch.setattr("docker.from_env", no_docker)
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    with podman() as (folder, asked):
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        DockerLauncher(SandboxConfig(tmp_path)).check()
    assert "version" in asked


@pytest.mark.filterwarnings("ignore:docker-credential")
def test_a_credential_helper_that_is_gone_does_not_stop_the_build(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"credsStore": "abacist-no-such-helper"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with podman() as (folder, asked), docker.APIClient(f"unix://{folder}/podman/podman.sock") as api:
        image.ensure(api, SandboxConfig(tmp_path), print)
    assert "build" in asked
