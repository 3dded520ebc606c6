"""How long a user waits, from the command to the first result and to the last sentence.

    python -m benchmarks.waiting start      a cold `abacist ask` until it reaches a scripted model
    python -m benchmarks.waiting embedded   the embedded model, with nothing saved and then with its readings
    python -m benchmarks.waiting tuning [OTHER.gguf ...]   the engine's settings, side by side

`embedded` deletes the saved reading of the model's instructions, and makes it anew.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import httpx2

from agent.backend import Backend
from agent.models.connect import connect
from agent.models.embedded import engine, weights
from agent.settings import Settings
from agent.tables.types import sources_at
from benchmarks.answers.plain import PlainLoop
from benchmarks.sales import SALES
from sandbox.pool import SandboxPool
from tests.scripted_model import ScriptedModel

ABACIST = [sys.executable, "-c", "import sys; from agent.cli.main import main; sys.exit(main())"]
QUESTIONS = [
    "Which region had the most revenue in 2025?",
    "What is the total revenue?",
    "How many orders were there in each region?",
    "What is the average quantity of an order?",
]


def ask(question: str, environment: dict[str, str]) -> tuple[float, float]:
    """Seconds from the command to its first output, which is the result, and to its end."""
    started = time.perf_counter()
    command = [*ABACIST, "ask", question, str(SALES)]
    with subprocess.Popen(command, env=os.environ | environment, stdout=PIPE, stderr=DEVNULL) as process:
        assert process.stdout
        process.stdout.read(1)
        first = time.perf_counter() - started
        process.stdout.read()
    return first, time.perf_counter() - started


def start(home: Path, _: argparse.Namespace) -> None:
    bare, ours, reached = [], [], []
    with ScriptedModel() as model:
        model.respond = lambda messages: reached.append(time.perf_counter()) or "Thank you."
        for _round in range(12):
            started = time.perf_counter()
            subprocess.run([sys.executable, "-c", "import langgraph.graph, langchain_openai"], check=True)
            bare.append(time.perf_counter() - started)
            started = time.perf_counter()
            ask(QUESTIONS[0], model.environment | {"ABACIST_HOME": str(home)})
            ours.append(reached[-1] - started)
    typical, floor = statistics.median(ours[1:]), statistics.median(bare[1:])
    print(f"to the model: {typical:.2f} s, {typical / floor:.2f} times the bare import's {floor:.2f} s")


def embedded(home: Path, arguments: argparse.Namespace) -> None:
    environment = {"ABACIST_HOME": str(home), "ABACIST_MODEL": arguments.model}
    weights.obtain(arguments.model, lambda text, fraction: None)
    for state in weights.folder().glob("prompt-*.state"):
        state.unlink()
    cold = ask(QUESTIONS[0], environment)
    again = [ask(QUESTIONS[0], environment) for _ in range(arguments.repeats)]
    first, last = (statistics.median(times) for times in zip(*again, strict=True))
    print(f"nothing saved: first result {cold[0]:.1f} s, last sentence {cold[1]:.1f} s")
    print(f"repeated: first result {first:.1f} s ({first / cold[0]:.2f} of that), last sentence {last:.1f} s")

    settings = Settings.load().model_copy(
        update={"home": home, "model": arguments.model, "cross_check": "off"}
    )
    with closing(Backend(settings)) as backend, closing(SandboxPool(settings.for_sandbox(home))) as pool:
        workspace, loop = backend.workspace(), PlainLoop(connect(settings), pool, home)
        conversation = workspace.conversations.create(sources_at(SALES)).id
        times = []
        for question in QUESTIONS:
            started = time.perf_counter()
            workspace.runs.wait(workspace.runs.ask(conversation, question, report=False))
            between = time.perf_counter()
            loop.answer(SALES, question)
            times.append((between - started, time.perf_counter() - between))
    ours, plain = (statistics.median(each) for each in zip(*times[1:], strict=True))
    print(f"in an open conversation: {ours:.1f} s, {ours / plain:.2f} of the plain loop's {plain:.1f} s")


def tuning(_: Path, arguments: argparse.Namespace) -> None:
    llama, own = engine.load(), weights.obtain(arguments.model, lambda text, fraction: None)[1]
    trials: dict[str, dict[str, Any]] = {
        "as Abacist runs it": {},
        "half the threads": {"threads": max(engine.threads() // 2, 1)},
        "batches of 64": {"n_ubatch": 64},
        "no flash attention": {"flash_attn_type": llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED},
        **{file.name: {"file": file} for file in arguments.files},
    }
    for number, (name, changes) in enumerate(trials.items()):
        params = llama.CommonParams()
        params.model.path = str(changes.pop("file", own))
        params.hostnames, params.port, params.verbosity = ["127.0.0.1"], 0, 0
        params.n_ctx, params.n_parallel, params.kv_unified = 4096, 2, True
        threads = changes.pop("threads", engine.threads())
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
        for field, value in changes.items():
            setattr(params, field, value)
        server = llama.Server(params)
        speeds = _complete(server.listening_address, (500, 32))
        reads, writes = speeds["prompt_per_second"], speeds["predicted_per_second"]
        print(f"{name}: reads {reads:.1f} and writes {writes:.1f} tokens/s", flush=True)
        if not number:
            _together(server.listening_address)
        del server


def _together(address: str) -> None:
    """A cross-check and a write-up of typical lengths."""
    seconds = []
    for at_once in (1, 2):
        started = time.perf_counter()
        with ThreadPoolExecutor(at_once) as threads:
            list(threads.map(partial(_complete, address), [(20, 35), (120, 30)]))
        seconds.append(time.perf_counter() - started)
    print(f"  two replies decoded together: {seconds[1] / seconds[0]:.2f} of the time that they take in turn")


def _complete(address: str, lengths: tuple[int, int]) -> dict[str, float]:
    """`lengths` are the prompt's characters and the reply's tokens."""
    request = {"prompt": SALES.read_text()[: lengths[0]], "n_predict": lengths[1]}
    request |= {"ignore_eos": True, "cache_prompt": False}
    reply = httpx2.post(f"{address}/completion", json=request, timeout=None, trust_env=False)
    return dict(reply.json()["timings"])


def main() -> None:
    parts = {"start": start, "embedded": embedded, "tuning": tuning}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("files", type=Path, nargs="*", help="other quantisations, for tuning")
    parser.add_argument("--model", default="local-small", choices=weights.MODELS)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        parts[arguments.part](Path(home), arguments)


if __name__ == "__main__":
    main()
