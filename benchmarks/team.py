"""Twenty users ask through the HTTP API, with real PostgreSQL, Redis, workers and sandboxes.

    python -m benchmarks.team [one] [two] [killed] [--questions 200] [--users 20] [--concurrency 4]

The model is scripted and takes one second a call. Each user has a table of their own and asks their next
question when the last is answered. Each round starts on an empty store, with no sandbox running.
"""

import argparse
import re
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import httpx

from agent.backend import Backend
from agent.settings import Settings
from tests.scripted_model import Say, ScriptedModel
from tests.server.calling import Caller
from tests.team import servers

ROWS = 100
ROUNDS = {"one": 1, "two": 2, "killed": 2}


@dataclass
class Asked:
    user: int
    run: str
    right: bool
    seconds: float
    ended: float
    answers: int  # how often the stream told of a result, or of an end
    taken_over: bool


def amount(user: int, row: int) -> int:
    """No two users share a total, so an answer from another's table is a wrong answer."""
    return (user + 1) * 100_003 + row


def write_code(messages: list[dict[str, str]]) -> Say:
    floor = re.findall(r"quantity is above (\d+)", messages[-1]["content"])[-1]
    return Say(f"```python\nresult = df[df['quantity'] > {floor}]['amount'].sum()\n```", delay=1)


def play(name: str, questions: int, users: int, concurrency: int, new_database: Callable[[], str]) -> bool:
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), servers.free_port()
        model = stack.enter_context(ScriptedModel())
        model.respond = write_code
        stack.enter_context(servers.redis(port, folder))
        database = new_database()
        environment = {
            "OPENAI_BASE_URL": model.base_url,
            "OPENAI_API_KEY": "none",
            "ABACIST_MODEL": "scripted",
            "ABACIST_HOME": str(folder / "home"),
            "ABACIST_DATABASE_URL": database,
            "ABACIST_REDIS_URL": servers.redis_url(port),
            "ABACIST_MAX_SANDBOXES": str(users),
            "ABACIST_REQUESTS_PER_MINUTE": "1000",
        }
        with closing(Backend(Settings.model_validate(environment))) as backend:
            tokens = [backend.users.add(f"user-{user}") for user in range(users)]
        url = stack.enter_context(servers.api(folder, environment))
        workers = [
            stack.enter_context(servers.worker(folder, environment, "--concurrency", str(concurrency)))
            for _ in range(ROUNDS[name])
        ]
        client = stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False))
        callers = [Caller(client, token) for token in tokens]
        conversations = [
            caller.upload("quantity,amount\n" + "".join(f"{n},{amount(user, n)}\n" for n in range(ROWS)))
            for user, caller in enumerate(callers)
        ]
        asked: list[Asked] = []
        counting = threading.Lock()

        def work(user: int) -> None:
            caller = callers[user]
            for floor in range(1, questions // users + 1):
                question = f"What is the total amount where quantity is above {floor}?"
                began = time.perf_counter()
                run = caller.start(conversations[user], question).raise_for_status().json()["id"]
                events, answer, now = caller.events(run), caller.wait(run), time.perf_counter()
                total = sum(amount(user, n) for n in range(floor + 1, ROWS))
                right = (answer["status"], answer["result"]) == ("answered", total)
                answers = max(sum(event["kind"] == kind for event in events) for kind in ("result", "end"))
                taken_over = any("another takes it up" in event["text"] for event in events)
                with counting:
                    asked.append(Asked(user, run, right, now - began, now, answers, taken_over))
                    if name == "killed" and len(asked) == questions // 2:
                        workers[0].kill()

        began = time.perf_counter()
        with ThreadPoolExecutor(users) as pool:
            list(pool.map(work, range(users)))
        seconds = time.perf_counter() - began
        shown = sum(
            callers[(each.user + 1) % users].send("GET", f"/v1/runs/{each.run}").status_code != 404
            for each in asked
        )
        [(stored,)] = servers.run_sql(database, "SELECT count(*) FROM runs")

    right, doubled = sum(each.right for each in asked), sum(each.answers > 1 for each in asked)
    latency, half = statistics.quantiles([each.seconds for each in asked], n=20), len(asked) // 2
    later = (len(asked) - half) / (asked[-1].ended - asked[half - 1].ended)
    print(
        f"{name}: {right} of {questions} right, {stored} stored, {doubled} doubled, "
        f"{shown} shown to another, "
        f"{sum(each.taken_over for each in asked)} taken over, {len(model.requests)} model calls; "
        f"{seconds:.1f} s, {len(asked) / seconds:.2f} answers/s ({later:.2f} in the second half); "
        f"latency median {latency[9]:.1f} s, 95th percentile {latency[18]:.1f} s",
        flush=True,
    )
    return (right, stored, doubled, shown) == (questions, questions, 0, 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", nargs="*", default=list(ROUNDS), help=", ".join(ROUNDS))
    parser.add_argument("--questions", type=int, default=200, help="a multiple of --users")
    parser.add_argument("--users", type=int, default=20, help="two at least")
    parser.add_argument("--concurrency", type=int, default=4, help="runs at once in a worker")
    given = parser.parse_args()
    if set(given.rounds) - set(ROUNDS) or given.users < 2 or given.questions % given.users:
        parser.error("see --help for the rounds and the sizes")
    with servers.postgres() as new_database:
        sound = [
            play(name, given.questions, given.users, given.concurrency, new_database) for name in given.rounds
        ]
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
