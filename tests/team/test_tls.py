"""Redis behind TLS, with a certificate of the test's own."""

import socket
import subprocess
from contextlib import closing

import pytest
from kombu.exceptions import OperationalError
from pydantic import SecretStr
from redis import Redis, RedisError

from agent.errors import SetupError
from agent.settings import Settings
from agent.team.celery_executor import CeleryExecutor
from agent.workspace.services import Services
from tests.team import servers

pytestmark = pytest.mark.team


@pytest.fixture
def tls_redis(tmp_path):
    """Its port, and the certificate, which names 127.0.0.1."""
    certificate, key = tmp_path / "redis.crt", tmp_path / "redis.key"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no".split()
    command += ["--tls-cert-file", certificate, "--tls-key-file", key, "--save", ""]
    ping = Redis("127.0.0.1", port, ssl=True, ssl_ca_certs=str(certificate)).ping
    with servers.started(command, ping, tmp_path / "redis.log", cwd=tmp_path):
        yield port, certificate


def executor_at(url):
    return CeleryExecutor(Services(Settings.load().model_copy(update={"redis_url": SecretStr(url)})))


def test_work_is_sent_over_tls(tls_redis):
    port, certificate = tls_redis
    with closing(executor_at(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}")) as executor:
        executor.check()
        executor.send("a-run")
        assert executor.celery.AsyncResult("none").state == "PENDING"
        assert executor._redis.llen("abacist") == 1


@pytest.mark.parametrize("url", ["rediss://127.0.0.1:{}/0", "rediss://localhost:{}/0?ssl_ca_certs={}"])
def test_an_unknown_certificate_or_another_name_is_refused_on_every_connection(tls_redis, url):
    with closing(executor_at(url.format(*tls_redis))) as executor:
        with pytest.raises(SetupError, match="not trusted"):
            executor.check()
        with pytest.raises((OperationalError, RedisError)), executor.celery.connection_for_write() as broker:
            broker.connect()
        with pytest.raises(RedisError):
            executor.celery.backend.client.ping()
