import random
import socket
import subprocess
import sys
from itertools import pairwise

import pytest
from langchain_core.messages import AIMessageChunk

from agent.errors import Cancelled
from agent.models.connect import check_model, connect, describe_model, pending_download
from agent.models.streamed_reply import StreamedReply, VisibleText
from agent.models.types import ContextOverflow, ModelError
from agent.settings import Settings
from agent.types import Usage
from tests.scripted_model import Error, Hang, Say, ScriptedModel

KEY = "sk-very-secret-0123456789"
HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say {hello}"}]


@pytest.fixture
def server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def settings(server, request):
    # A port may come round again, and a client remembers its endpoint's ways: the name keeps them apart.
    name = f"scripted-{id(request)}-{server.base_url}"
    return Settings(base_url=server.base_url, api_key=KEY, model=name, model_profile="small")


@pytest.fixture
def model(settings):
    return connect(settings)


def test_a_reply_is_streamed_and_counted(server, model):
    server.reply(Say("one two three", cached_tokens=3))
    heard = []
    reply = model.complete(HELLO, on_text=heard.append, max_tokens=50, temperature=0, stop=["END"])
    assert heard == ["one", " two", " three"]
    assert (reply.text, reply.cut_off) == ("one two three", False)
    assert reply.usage == Usage(model_calls=1, prompt_tokens=4, cached_tokens=3, completion_tokens=3)
    sent = server.requests[0]
    assert (sent["messages"], sent["max_tokens"], sent["temperature"], sent["stop"]) == (
        HELLO,
        50,
        0,
        ["END"],
    )
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_connecting_again_reuses_the_client(settings):
    assert connect(settings) is connect(settings.model_copy(update={"memory_mb": 512}))


def test_on_text_can_end_a_reply_which_is_still_counted(server, model):
    server.reply(Hang("one two three"))
    reply = model.complete(HELLO, on_text=lambda piece: piece != " two")
    assert (reply.text, reply.cut_off) == ("one two", False)
    assert reply.usage.prompt_tokens > 0 and reply.usage.completion_tokens >= 2
    assert server.abandoned.wait(10)


@pytest.mark.parametrize("said", ["", "half a"])
def test_cancelling_closes_the_connection(server, model, said):
    server.reply(Hang(said))
    with pytest.raises(Cancelled):
        model.complete(HELLO, cancelled=server.hanging.is_set)
    assert server.abandoned.wait(10)


@pytest.mark.parametrize("item", [Hang(), Say("word " * 2000, pause=0.02)], ids=["silent", "endless"])
def test_time_out(server, settings, item):
    server.reply(item)
    with pytest.raises(ModelError, match=r"timed out.*ABACIST_MODEL_TIMEOUT_S"):
        connect(settings.model_copy(update={"model_timeout_s": 0.3})).complete(HELLO)


@pytest.mark.parametrize(
    "item",
    [
        Error(400, "Too long", "context_length_exceeded"),
        Error(400, "This model's maximum context length is 4096 tokens; lower max_tokens."),
        Error(400, "request (9000 tokens) exceeds the available context size (8192 tokens)"),
        Error(400, "Range of input length should be [1, 30720]"),
    ],
)
def test_context_overflow(server, settings, item):
    model = connect(Settings(**dict(settings) | {"api_key": "x"}))
    server.reply(item)
    with pytest.raises(ContextOverflow):
        model.complete(HELLO, max_tokens=10)


def test_a_server_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="that the server is running"):
            connect(Settings(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))


def test_a_cut_off_reply_is_marked(server, model):
    server.reply(Say("result = df[", finish="length"), Hang("word " * 500))
    assert model.complete(HELLO).cut_off
    ignored_limit = model.complete(HELLO, max_tokens=10)
    assert ignored_limit.cut_off and len(ignored_limit.text) < 100


def test_only_a_proper_end_makes_a_reply_whole(server, model):
    whole = ["stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence", "COMPLETE", "normal"]
    broken = ["error", "insufficient_system_resource", "content_filter: RECITATION", "abort", "MAX_TOKENS"]
    for finish in [*whole, *broken, "null", "", None]:
        server.reply(Say("```python\nresult = df", finish=finish))
        assert model.complete(HELLO).cut_off == (finish not in whole), finish


@pytest.mark.parametrize(
    ("reasons", "cut_off"),
    [(["null", "stop", "null"], False), (["error", "stop"], True), (["stop", "error"], True)],
)
def test_a_failure_anywhere_in_the_stream_counts(reasons, cut_off):
    reading = StreamedReply(None, (), None, starts_thinking=False)
    chunks = [AIMessageChunk("word ", response_metadata={"finish_reason": reason}) for reason in reasons]
    reading.read(chunks, leave_if_thinking=False)
    assert reading.cut_off == cut_off


@pytest.mark.parametrize("loop", [Hang("df = df.dropna()\n" * 99), Hang("<think>" + "Wait, no. " * 99)])
def test_a_reply_that_loops_is_cut_off_at_either_profile(server, settings, loop):
    for profile in ("small", "full"):
        server.reply(loop)
        assert connect(settings.model_copy(update={"model_profile": profile})).complete(HELLO).cut_off


def test_a_short_repetition_is_no_loop(server, model):
    server.reply("blanks = [" + "np.nan, " * 30 + "]")
    assert not model.complete(HELLO).cut_off


@pytest.mark.parametrize(
    ("name", "setting", "profile"),
    [
        ("/models/smollm3-3b-Q4_0.gguf", None, "small"),
        ("llama3.2:1b", None, "small"),
        ("Qwen2.5-7B-Instruct-1M", None, "small"),
        ("Qwen3-30B-A3B", None, "full"),
        ("qwen-turbo-1m", None, "full"),
        ("gpt-5.4-mini", None, "full"),
        ("gpt-5.4-mini", "small", "small"),
        ("llama3.2:1b", "full", "full"),
    ],
)
def test_the_profile_comes_from_the_setting_or_the_name_and_not_the_address(server, name, setting, profile):
    assert (
        connect(Settings(base_url=server.base_url, model=name, model_profile=setting)).profile.name == profile
    )


def test_a_strong_model_is_sent_no_limits_and_still_kept_to_them(server, settings):
    model = connect(settings.model_copy(update={"model_profile": "full"}))
    server.reply(Say("a END b", reasoning="at length"))
    assert model.complete(HELLO, max_tokens=1, stop=[" END"]).text == "a"
    assert not {"max_tokens", "max_completion_tokens", "stop"} & set(server.requests[0])


def test_a_refused_wish_is_dropped_and_stays_dropped(server, model):
    server.reply(Error(400, "Unsupported parameter: 'temperature'"), Error(400, "no 'stop'"), "a END b", "c")
    assert model.complete(HELLO, temperature=0, stop=[" END"]).text == "a"
    model.complete(HELLO, temperature=0, stop=[" END"], max_tokens=9)
    assert [{"temperature", "stop", "max_tokens"} & set(sent) for sent in server.requests] == [
        {"temperature", "stop"},
        {"stop"},
        set(),
        {"max_tokens"},
    ]


@pytest.mark.parametrize(
    "first", [Say("<think>I could"), Say("", reasoning="Let me see", finish="length"), Hang("<think>Hmm")]
)
def test_thinking_is_not_held_to_the_limits(server, model, first):
    server.reply(
        first,
        "<think>" + "".join(f"say END and {n} more " for n in range(50)) + "</think>\n\nForty-two END etc",
        "again",
    )
    heard = []
    reply = model.complete(HELLO, max_tokens=5, stop=[" END"], on_text=heard.append)
    assert (reply.text, "".join(heard), reply.cut_off) == ("Forty-two", "Forty-two", False)
    model.complete(HELLO, max_tokens=5)
    assert ["max_tokens" in sent for sent in server.requests] == [True, False, False]


def test_thinking_that_the_template_opened_is_removed(server, model):
    server.reply("Let me see.\n</think>\n\nOne", "Again.\n</think>\nTwo", "Three")
    assert model.complete(HELLO).text == "One"
    heard = []
    model.complete(HELLO, on_text=heard.append)
    model.complete(HELLO, on_text=heard.append)
    assert heard == ["Two", "Three"]


@pytest.mark.parametrize(
    ("raw", "answer"),
    [
        ("<think>a STOP</think>\n\nb < c STOP d", "b < c "),
        ("\n <think>\na\n</think>b", "b"),
        ("<think>never closed", ""),
        ("a\n<think>b</think> c", "a c"),
        ("x = df[df.tag == '<think>']\ny = '</think>' ST", "x = df[df.tag == '<think>']\ny = '</think>' ST"),
    ],
)
def test_visible_text_does_not_depend_on_how_it_is_split(raw, answer):
    chance = random.Random(1)
    for _ in range(50):
        cuts = [0, *sorted(chance.choices(range(len(raw)), k=chance.randrange(len(raw)))), len(raw)]
        visible = VisibleText(["STOP"])
        shown = "".join(visible.feed(raw[start:end]) for start, end in pairwise(cuts))
        assert shown + visible.finish(cut_off=False) == visible.text == answer


def test_stray_variables_redirect_nothing(server, settings, monkeypatch):
    with ScriptedModel() as elsewhere:
        for name in (
            "OPENAI_API_BASE",
            "OPENAI_PROXY",
            "HTTP_PROXY",
            "LANGSMITH_GATEWAY",
            "LANGSMITH_ENDPOINT",
        ):
            monkeypatch.setenv(name, elsewhere.base_url)
        monkeypatch.setenv("NO_PROXY", "")
        server.reply("here")
        assert connect(settings).complete(HELLO).text == "here"


@pytest.mark.parametrize("is_its_own", [True, False])
def test_the_environments_headers_go_only_to_its_own_address(server, monkeypatch, is_its_own):
    monkeypatch.setenv("OPENAI_BASE_URL", server.base_url if is_its_own else "http://127.0.0.1:9/v1")
    monkeypatch.setenv("OPENAI_ORG_ID", "shell-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "shell-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: shell-gate\nAuthorization: Bearer shell-key")
    server.models = ["qwen"]
    server.reply("OK")
    check_model(Settings(base_url=server.base_url, api_key=KEY))
    for headers in (server.listings[0], server.headers[0]):
        values = list(headers.values())
        assert sum("shell-" in value for value in values) == (4 if is_its_own else 0)
        assert (f"Bearer {KEY}" in values) != is_its_own


def test_the_only_model_served_needs_no_name(server):
    server.models = ["llama", "qwen"]
    settings = Settings(base_url=server.base_url + "/", api_key="for-listing")
    with pytest.raises(ModelError, match=r"Set ABACIST_MODEL.*llama, qwen"):
        connect(settings)
    server.models = ["qwen"]
    server.reply("OK")
    assert check_model(settings) == f"qwen at {server.base_url} answers."
    assert pending_download(settings) is None


def test_a_description_holds_no_secret():
    assert describe_model(Settings(api_key=KEY)).endswith("mini at https://api.openai.com/v1")
    assert describe_model(Settings(base_url="http://me:pw@localhost:1/v1?k=1", model="m")) == (
        "m at http://localhost:1/v1"
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"model": "gpt-x"}, "nothing says where"),
        ({"base_url": "localhost:11434"}, "not a web address"),
        ({"base_url": "http://localhost:port"}, "not a web address"),
        ({"base_url": "http://localhost:1", "api_key": "sk-“x”"}, "Copy it again"),
    ],
)
def test_bad_settings_are_named(given, words):
    with pytest.raises(ModelError, match=words):
        connect(Settings(**given))


def test_importing_is_light():
    probe = "import sys, agent.models.connect; print({'openai', 'numpy', 'xllamacpp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
