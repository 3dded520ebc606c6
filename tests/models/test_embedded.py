"""The embedded model's whole path, with a hub on loopback that holds a tiny model of random weights."""

import json
import os
import subprocess
import sys

import gguf
import huggingface_hub.constants
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save

from agent import Analyst
from agent.errors import Cancelled
from agent.models.connect import check_model, describe_model, pending_download
from agent.models.embedded import weights
from agent.models.types import ModelError
from agent.samples import samples
from agent.settings import Settings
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
    assert check_model(Settings()) == sentence
    assert "Qwen" not in pending_download(Settings(model="local-small", api_key="a key changes nothing"))
    assert hub.asked == []


def test_the_large_model_is_used_as_it_comes(hub):
    hub.files[weights.LARGE.repo] = {weights.LARGE.files[0]: b"GGUF"}
    chosen, path, said = obtain("local")
    assert (chosen, path.read_bytes()) == (weights.LARGE, b"GGUF")
    assert "will download Qwen3" in said
    assert pending_download(Settings()) is None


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
    url = server.serve("local-small", print).url + "/chat/completions"
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b"{}")
except urllib.error.HTTPError as refusal:
    sys.stderr.write(f"without the key: {refusal.code}")
"""


def test_it_is_served_quietly_behind_its_own_key_and_the_process_ends(hub):
    ended = subprocess.run([sys.executable, "-c", SERVE], capture_output=True, text=True, timeout=180)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "without the key: 401")


@pytest.mark.real_model
@pytest.mark.skipif(not os.environ.get("ABACIST_TEST_REAL_MODEL"), reason="set ABACIST_TEST_REAL_MODEL=1")
def test_the_real_model_answers():
    with Analyst() as analyst:
        answer = analyst.ask("What is the highest unit cost?", samples()[1].paths[1], report=False)
    assert answer.status in ("answered", "doubtful")
    assert "31" in json.dumps(answer.result)
    assert answer.usage.completion_tokens > 0
