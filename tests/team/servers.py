"""Real PostgreSQL, Redis, API and worker processes on loopback, for the tests and the benchmark."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
from redis import Redis, RedisError

PATIENCE_S = 120
PASSWORD = "hunter2-never-shown"
ABACIST = [sys.executable, "-c", "import sys; from agent.cli.main import main; sys.exit(main())"]


def postgres_programs():
    on_path = [Path(found) for found in [shutil.which("initdb")] if found]
    found = on_path or sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


@contextmanager
def started(command, is_ready, log, stop=signal.SIGTERM, **options):
    def ready():
        assert process.poll() is None, log.read_text()
        with suppress(psycopg.OperationalError, RedisError, httpx.TransportError):
            return is_ready()

    with log.open("ab") as out:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, **options)
    try:
        until(ready)
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
        process.wait()


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else True


@contextmanager
def postgres(*settings):
    """Yields a function that makes an empty database and returns its URL."""
    programs, port = postgres_programs(), free_port()
    server = f"postgresql://keeper:{PASSWORD}@127.0.0.1:{port}"

    def new_database():
        name = f"db_{secrets.token_hex(4)}"
        run_sql(f"{server}/postgres", f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options |= {"user": "postgres", "group": "postgres"}
            shutil.chown(folder, "postgres")
        (folder / "password").write_text(PASSWORD)
        create = "-D data -U keeper --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        subprocess.run([programs / "initdb", *create.split()], check=True, capture_output=True, **options)
        command = [
            programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
            *settings,
        ]
        with started(
            command,
            lambda: run_sql(f"{server}/postgres", "SELECT 1"),
            folder / "log",
            signal.SIGINT,
            **options,
        ):
            yield new_database


def redis_url(port):
    return f"redis://:{PASSWORD}@127.0.0.1:{port}/0"


def redis(port, folder):
    command = [
        "redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
        "--requirepass",
        PASSWORD,
    ]
    return started(command, Redis.from_url(redis_url(port)).ping, folder / "redis.log", cwd=folder)


def _abacist(arguments, is_ready, log, environment, stop):
    environment = {**os.environ, **environment, "PYTHONPATH": str(Path(__file__).parents[2])}
    return started([*ABACIST, *arguments], is_ready, log, stop, env=environment, cwd=log.parent)


def worker(folder, environment, *arguments):
    log = folder / f"worker-{secrets.token_hex(3)}.log"
    return _abacist(
        ["worker", *arguments], lambda: "is ready" in log.read_text(), log, environment, signal.SIGKILL
    )


@contextmanager
def api(folder, environment):
    """Yields its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    arguments = ["serve", "--port", str(port)]
    with _abacist(
        arguments,
        lambda: httpx.get(f"{url}/v1/health", trust_env=False),
        folder / "api.log",
        environment,
        signal.SIGTERM,
    ):
        yield url
