"""Stand-ins on loopback send what each provider's docs say that it sends."""

import socket
import threading
from dataclasses import replace

import pytest

from agent.errors import Cancelled
from agent.models.chat import OpenAIChat
from agent.models.connect import check_model, models_served
from agent.models.endpoint import Endpoint
from agent.models.listing import list_models
from agent.models.providers import PROVIDERS
from agent.models.types import ContextOverflow, ModelError
from agent.settings import Settings
from tests.scripted_model import Error, Hang, Say, ScriptedModel

KEY = "sk-very-secret-0123456789"
HELLO = [{"role": "user", "content": "Hello"}]
BY_NAME = {provider.name: provider for provider in PROVIDERS}
QUOTA = Error(429, "You exceeded your current quota", "insufficient_quota", retry=None)


@pytest.fixture
def server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr("agent.models.chat._sleep", lambda seconds, cancelled: slept.append(seconds))
    return slept


def endpoint_of(server, provider=None, **given):
    settings = Settings(**{"base_url": server.base_url, "api_key": KEY, "model": "m"} | given)
    endpoint = Endpoint.configured(settings)
    return replace(endpoint, provider=BY_NAME[provider]) if provider else endpoint


def chat(server, provider=None, timeout_s=30, **given):
    return OpenAIChat(endpoint_of(server, provider, **given), timeout_s)


@pytest.mark.parametrize(
    ("item", "words", "requests"),
    [
        (Error(401, f"Incorrect API key provided: {KEY}"), "refused the API key.*Incorrect API key", 1),
        (Error(401, "Incorrect API key provided: sk-very-*******6789."), r"provided: \[key\]\.", 1),
        (Error(401, "Your api key: ****6789 is invalid"), r"key: \[key\] is invalid", 1),
        (Error(403, f"{KEY} may not"), "denied access.*may not", 1),
        (Error(404, "The API deployment does not exist."), "ABACIST_MODEL.*deployment does not exist", 1),
        (Error(404, "No endpoints found matching your data policy"), "matching your data policy", 1),
        (
            Error(400, body=[{"error": {"code": 400, "message": "API key not valid."}}]),
            ": API key not valid",
            1,
        ),
        (
            Error(
                429,
                body={"error": {"message": "Provider returned error", "metadata": {"raw": "Busy upstream"}}},
            ),
            "Provider returned error Busy upstream",
            7,
        ),
        (Error(429, "Slow down", retry=False), "limit.*Slow down", 1),
        (Error(402, "Insufficient Balance"), "Insufficient Balance", 1),
        (Error(500, f"broke on {KEY}"), r"failed \(HTTP 500\). It said: broke on \[key\]", 3),
        (Say("", error={"code": 402, "message": "Out of credits"}), "payment.*Out of credits", 1),
        (Say("", error={"code": "server_error", "message": "Provider gone"}), "Provider gone", 3),
        (Say("half", drop=True), "connection", 3),
        (Say("", finish="content_filter"), "content filter", 1),
        (Say("", refusal="I cannot help with that."), "declined. It said: I cannot help with that.", 1),
    ],
)
def test_a_failure_keeps_the_providers_words_and_not_the_key(server, item, words, requests):
    server.respond = lambda messages: item
    with pytest.raises(ModelError, match=words) as failure:
        chat(server).complete(HELLO)
    assert "6789" not in str(failure.value).replace(server.base_url, "")
    assert len(server.requests) == requests


def test_a_request_larger_than_a_minutes_allowance_is_too_long_and_not_waited_for(server):
    server.reply(Error(429, "Request too large for m on tokens per min (TPM): Limit 30000", retry=None))
    with pytest.raises(ContextOverflow, match="Limit 30000"):
        chat(server).complete(HELLO)


def test_a_limit_by_the_minute_is_waited_out_and_the_wait_is_told(server, waits):
    server.reply(*[QUOTA] * 6, "fine")
    told = []
    assert chat(server, "DashScope").complete(HELLO, on_wait=told.append).text == "fine"
    assert sum(waits) > 60
    assert told[0] == "Asking the model again in 1 s: You exceeded your current quota"


def test_the_same_code_from_openai_is_not_waited_for(server, waits):
    server.reply(QUOTA)
    with pytest.raises(ModelError, match="exceeded your current quota"):
        chat(server, "OpenAI").complete(HELLO)
    assert waits == []


def test_the_servers_own_wait_is_heeded(server, waits):
    server.reply(Error(429), Error(503), "fine")
    assert chat(server).complete(HELLO).text == "fine"
    assert waits == [0.001, 0.001]


def test_a_wait_can_be_cancelled(server, monkeypatch):
    monkeypatch.undo()
    server.reply(QUOTA)
    told = []
    with pytest.raises(Cancelled):
        chat(server).complete(HELLO, on_wait=told.append, cancelled=lambda: bool(told))
    assert len(server.requests) == 1


def test_an_error_inside_a_stream_is_retried_unless_its_text_was_passed_on(server):
    broken = Say("result = ", error={"code": 502, "message": "Upstream closed"})
    server.reply(broken, "whole", broken)
    assert chat(server).complete(HELLO).text == "whole"
    with pytest.raises(ModelError, match="Upstream closed"):
        chat(server).complete(HELLO, on_text=lambda text: None)


def test_keep_alive_comments_are_not_silence(server):
    server.reply(Say("late", comments=13, pause=0.1))
    assert chat(server, timeout_s=1.2).complete(HELLO).text == "late"


def test_an_address_from_azures_portal_serves_as_it_is(server):
    path = "/openai/deployments/my-gpt/chat/completions?api-version=2025-01-01-preview"
    server.reply("OK")
    model = chat(server, base_url=server.base_url.removesuffix("/v1") + path, model=None)
    assert model.complete(HELLO).text == "OK"
    assert (model.name, server.paths, server.headers[0]["api-key"]) == ("my-gpt", [path], KEY)


@pytest.mark.parametrize(
    ("given", "url", "provider"),
    [
        ("https://acme.openai.azure.com/", "https://acme.openai.azure.com/openai/v1", "Azure OpenAI"),
        ("https://api.anthropic.com", "https://api.anthropic.com/v1", "Anthropic"),
        ("http://localhost:11434", "http://localhost:11434/v1", "Ollama"),
        ("https://dashscope-intl.aliyuncs.com/x/", "https://dashscope-intl.aliyuncs.com/x", "DashScope"),
        ("https://notazure.com", "https://notazure.com", "Another OpenAI-compatible server"),
    ],
)
def test_a_provider_is_known_by_its_address(given, url, provider):
    endpoint = Endpoint.configured(Settings(base_url=given))
    assert (endpoint.url, endpoint.provider.name) == (url, provider)


def test_each_server_gives_its_own_list_of_models(server):
    server.models = ["b", "a"]
    assert models_served(Settings(base_url=server.base_url, api_key=KEY)) == ["a", "b"]
    assert "x-api-key" not in server.listings[0]
    assert list_models(endpoint_of(server, "Anthropic")) == ["a", "b"]
    assert (server.listings[1]["x-api-key"], server.listings[1]["anthropic-version"]) == (KEY, "2023-06-01")
    assert list_models(endpoint_of(server, "Azure OpenAI")) is None


def test_an_error_names_the_field_in_which_the_model_was_chosen(server):
    server.reply(Error(401))
    with pytest.raises(ModelError, match="Fill in “API key” in the app's Settings") as failure:
        check_model(Settings().with_model(server.base_url, "m"))
    assert "OPENAI_" not in str(failure.value)


def test_a_check_does_not_wait_and_can_be_stopped(server):
    settings = Settings(base_url=server.base_url, model="m")
    server.reply(QUOTA, Hang())
    with pytest.raises(ModelError, match="quota"):
        check_model(settings)
    with pytest.raises(Cancelled):
        check_model(settings, server.hanging.is_set)
    assert server.abandoned.wait(10)


def test_a_proxy_of_an_unknown_kind_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://ann:secret@127.0.0.1:1/")
    with pytest.raises(ModelError, match="socks5://") as raised:
        check_model(Settings(base_url="https://model.invalid/v1", model="m"))
    assert "secret" not in str(raised.value)


def test_a_socks_proxy_is_asked_for_a_hosted_model(monkeypatch):
    """The proxy hears the name and hangs up, so nothing is looked up or leaves this machine."""
    heard = []

    def proxy():
        with listener.accept()[0] as client:
            client.recv(16)
            client.sendall(b"\x05\x00")
            heard.append(client.recv(256))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=proxy, daemon=True).start()
        for name in ("HTTPS_PROXY", "NO_PROXY", "ALL_PROXY"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.lower(), raising=False)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(ModelError):
            check_model(Settings(base_url="https://model.invalid/v1", model="m"))
    assert b"model.invalid" in heard[0]
