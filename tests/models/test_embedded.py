"""The embedded model's whole path, with a hub on loopback that holds a tiny model of random weights."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from dataclasses import replace

import gguf
import huggingface_hub.constants
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save

from agent import Analyst
from agent.backend import Backend
from agent.errors import Cancelled
from agent.models.connect import check_model, connect, describe_model, pending_download
from agent.models.embedded import engine, weights
from agent.models.embedded import server as embedded_server
from agent.models.profile import SMALL
from agent.models.types import ModelError
from agent.samples import samples
from agent.settings import Settings
from agent.tables.types import sources_at
from tests.models.mock_hub import mock_hub

WIDTH = 64
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def tiny_checkpoint():
    special = ["<|im_start|>", "<|im_end|>"]
    tokens = [*special, *gguf.vocab.bytes_to_unicode().values(), "ab"]
    shapes = {"embed_tokens": (len(tokens), WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    chance = np.random.default_rng(0)
    tensors = {f"model.{name}.weight": chance.normal(0, 0.1, shape) for name, shape in shapes.items()}
    documents = {
        "config.json": {
            **dict.fromkeys(["num_attention_heads", "num_key_value_heads"], 2),
            **dict.fromkeys(["hidden_size", "intermediate_size"], WIDTH),
            **{"num_hidden_layers": 1, "max_position_embeddings": 8192, "rope_theta": 1e4},
            **{"rms_norm_eps": 1e-5, "bos_token_id": 0, "eos_token_id": 1},
        },
        "tokenizer.json": {
            "model": {"vocab": {token: i for i, token in enumerate(tokens)}, "merges": ["a b"]},
            "added_tokens": [{"id": i, "content": token, "special": True} for i, token in enumerate(special)],
        },
        "tokenizer_config.json": {"chat_template": CHATML},
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    packed = [(key, tensor.astype(ml_dtypes.bfloat16)) for key, tensor in tensors.items()]
    shards = weights.SMALL_CHECKPOINT.files[-2:]
    return files | {shard: save(dict(packed[place::2])) for place, shard in enumerate(shards)}


@pytest.fixture
def server():
    with mock_hub({weights.SMALL_CHECKPOINT.repo: tiny_checkpoint()}) as served:
        yield served


@pytest.fixture
def hub(server, monkeypatch, tmp_path):
    address, cache = server.address, tmp_path / "hub"
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    for name, value in {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(weights, "memory_bytes", lambda: 16 * weights.GB)
    environment = {"HF_ENDPOINT": address, "HF_HOME": cache, "HF_HUB_CACHE": cache}
    for name, value in (environment | {"XDG_CACHE_HOME": tmp_path / "cache", "HOME": tmp_path}).items():
        monkeypatch.setenv(name, str(value))
    return server


def obtain(name):
    said = []
    chosen, path = weights.obtain(name, lambda text, fraction: said.append(text))
    return chosen, path, " ".join(said)


def test_it_says_what_it_would_download_without_asking_the_hub(hub):
    sentence = pending_download(Settings())
    assert all(words in sentence for words in ("Qwen3-4B", "2.5 GB", os.environ["HF_HUB_CACHE"], "6.2 GB"))
    assert check_model(Settings()).startswith(f"{sentence} It runs on ")
    assert "Qwen" not in pending_download(Settings(model="local-small", api_key="a key changes nothing"))
    assert hub.asked == []


def test_the_large_model_is_used_as_it_comes(hub):
    hub.files[weights.LARGE.repo] = {weights.LARGE.files[0]: b"GGUF"}
    chosen, path, said = obtain("local")
    assert (chosen, path.read_bytes()) == (weights.LARGE, b"GGUF")
    assert "will download Qwen3" in said
    assert pending_download(Settings()) is None


@pytest.mark.parametrize("main_only", [False, True])
def test_the_revision_is_pinned_unless_a_mirror_lacks_it(hub, main_only):
    hub.files[weights.LARGE.repo], hub.main_only = {weights.LARGE.files[0]: b"GGUF"}, main_only
    assert obtain("local")[1].read_bytes() == b"GGUF"
    assert weights.LARGE.revision in hub.asked[0]
    assert any("/main/" in path for path in hub.asked) == main_only
    assert pending_download(Settings()) is None


def test_a_cancelled_download_goes_on_where_it_was(hub, monkeypatch):
    content = np.random.default_rng(0).bytes(40_000)
    hub.files[weights.LARGE.repo], hub.stalls_at = {weights.LARGE.files[0]: content}, 20_000
    monkeypatch.setattr(huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 10_000)

    def stop_midway(text, fraction):
        if fraction and fraction >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        weights.obtain("local", stop_midway)
    hub.going_on.set()
    assert obtain("local")[1].read_bytes() == content
    assert hub.starts == [0, 20_000]


def test_a_damaged_download_is_not_kept(hub, tmp_path):
    hub.files[weights.LARGE.repo] = {weights.LARGE.files[0]: b"GGUF"}
    blobs = tmp_path / "hub" / f"models--{weights.LARGE.repo.replace('/', '--')}" / "blobs"
    blobs.mkdir(parents=True)
    (blobs / f"{hashlib.sha256(b'GGUF').hexdigest()}.partial").write_bytes(b"??")
    with pytest.raises(ModelError, match="damaged"):
        obtain("local")
    assert obtain("local")[1].read_bytes() == b"GGUF"


@pytest.mark.parametrize(("lack", "words"), [("avx2", "AVX2"), ("wheel", "no engine")])
def test_a_machine_that_cannot_run_it_is_told_before_any_download(hub, monkeypatch, lack, words):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(engine, "_has_avx2", lambda: lack != "avx2")
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ModelError, match=f"{words}.*OPENAI_API_KEY"):
        connect(Settings())
    assert hub.asked == []


def test_the_small_model_is_converted_only_where_the_hub_has_no_ready_file(hub):
    hub.files[weights.SMALL.repo] = {weights.SMALL.files[0]: b"GGUF"}
    chosen, path, _ = obtain("local-small")
    assert (chosen, path.read_bytes()) == (weights.SMALL, b"GGUF")
    assert not any("HuggingFaceTB" in asked for asked in hub.asked)
    assert pending_download(Settings(model="local-small")) is None


def test_a_refusal_is_told_and_remembered(hub):
    chosen, path, said = obtain("local")
    assert chosen is weights.SMALL and "refused" in said and "will download SmolLM3" in said
    assert len(gguf.GGUFReader(path).tensors) == 11
    hub.asked.clear()
    assert obtain("local")[:2] == (chosen, path)
    assert (pending_download(Settings()), hub.asked) == (None, [])
    assert describe_model(Settings()).startswith("SmolLM3")


def test_short_memory_takes_the_small_model(hub, monkeypatch):
    monkeypatch.setattr(weights, "memory_bytes", lambda: 4 * weights.GB)
    chosen, _, said = obtain("local")
    assert chosen is weights.SMALL and "memory" in said
    assert not any("Qwen" in path for path in hub.asked)


def test_a_hub_that_refuses_both_is_named(hub):
    hub.files.clear()
    with pytest.raises(ModelError, match=r"refused HuggingFaceTB.*OPENAI_API_KEY"):
        obtain("local")
    assert describe_model(Settings()).startswith("Qwen3")


def test_a_stopped_conversion_leaves_nothing_half_made(hub, tmp_path):
    def stop_midway(text, fraction):
        if text.startswith("Preparing") and fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        weights.obtain("local-small", stop_midway)
    assert not [path for path in tmp_path.rglob("SmolLM3*") if path.suffix in (".gguf", ".partial")]
    assert obtain("local-small")[1].exists()


SERVE = """
import sys, urllib.error, urllib.request
from agent.models.embedded import server
from agent.models.connect import connect
from agent.settings import Settings

model = connect(Settings(model="local-small"))
assert model.profile.small and model is connect(Settings(model="local-small"))
said = [{"role": "user", "content": "Hello there"}]
first, second = (model.complete(said, max_tokens=1, temperature=0).usage for _ in range(2))
assert first.cached_tokens == 0 < second.cached_tokens < second.prompt_tokens, (first, second)
try:
    url = server.serve("local-small", print).endpoint.url + "/chat/completions"
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b"{}")
except urllib.error.HTTPError as refusal:
    sys.stderr.write(f"without the key: {refusal.code}")
"""


def test_it_is_served_quietly_behind_its_own_key_and_the_process_ends(hub):
    ended = subprocess.run([sys.executable, "-c", SERVE], capture_output=True, text=True, timeout=180)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "without the key: 401")


@pytest.fixture
def served(hub, monkeypatch, sandboxes):
    """Gives a new backend on the tiny model, each time as after a restart."""
    monkeypatch.setattr("agent.models.embedded.saved_prompts.FREE_BYTES_NEEDED", 0)
    monkeypatch.setattr("agent.models.profile.SMALL", replace(SMALL, code_tokens=2))
    monkeypatch.setenv("ABACIST_MODEL", "local-small")
    with ExitStack() as stack:

        def restart():
            stack.close()
            stack.callback(embedded_server.stop)
            return stack.enter_context(closing(Backend(Settings.load()))).workspace()

        yield restart


def unread_tokens(workspace, conversation):
    run = workspace.runs.ask(conversation, "Total?", report=False, max_attempts=1)
    usage = workspace.runs.wait(run).usage
    return usage.prompt_tokens - usage.cached_tokens, [
        e.text for e in workspace.runs.events(run) if "reading" in e.text
    ]


def test_a_card_is_read_once_across_restarts_and_deleted_with_its_conversations(served, orders, tmp_path):
    workspace = served()
    obtain("local-small")
    first = workspace.conversations.create(sources_at(orders))
    workspace.warm(first)
    next(thread for thread in threading.enumerate() if thread.name == "prepare").join()
    [card], [fixed] = (list(tmp_path.glob(f"{place}/**/*.state")) for place in ("home", "cache"))
    assert card.stat().st_size > fixed.stat().st_size

    workspace = served()
    second = workspace.conversations.create(sources_at(orders)).id
    unread, told = unread_tokens(workspace, second)
    assert unread < 100 and told == []  # a token is a byte here

    orders.write_text("city,sales\nOslo,1\nRome,2\n")
    third = workspace.conversations.create(sources_at(orders)).id
    assert unread_tokens(workspace, third)[1] == ["The model is reading the tables, once"]
    for conversation, left in ((first.id, 2), (second, 1), (third, 0)):
        workspace.conversations.delete(conversation)
        assert len(list(tmp_path.glob("home/**/*.state"))) == left
    assert list(tmp_path.glob("cache/**/*.state")) == [fixed]


@pytest.mark.real_model
@pytest.mark.skipif(not os.environ.get("ABACIST_TEST_REAL_MODEL"), reason="set ABACIST_TEST_REAL_MODEL=1")
def test_the_real_model_answers():
    with Analyst() as analyst:
        answer = analyst.ask("What is the highest unit cost?", samples()[1].paths[1], report=False)
    assert answer.status in ("answered", "doubtful")
    assert "31" in json.dumps(answer.result)
    assert answer.usage.completion_tokens > 0
