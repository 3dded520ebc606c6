import os
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
from celery.result import AsyncResult
from redis import Redis
from sqlalchemy.exc import DBAPIError

from agent.errors import SetupError
from agent.settings import Settings
from agent.store.liveness import this_process
from agent.store.runs import LostRun
from agent.team.celery_executor import CeleryExecutor
from agent.workspace.runs.driver import thread_of
from agent.workspace.services import Services
from tests.scripted_model import Hang
from tests.server.calling import Caller
from tests.suites import need
from tests.team import servers
from tests.team.servers import PASSWORD, PATIENCE_S, run_sql, until
from tests.workspace.script import PROSE, RIGHT, bare_run, fenced, sent


@pytest.fixture
def team(new_database, model, monkeypatch, tmp_path):
    """PostgreSQL and Redis. Only the workers are given the model, and a sandbox that can start."""
    need(shutil.which("redis-server"), "Redis")
    port, database = servers.free_port(), new_database()
    theirs = ("ABACIST_SANDBOX", "DOCKER_HOST", "OPENAI_API_KEY", "OPENAI_BASE_URL", "ABACIST_MODEL")
    for_workers = {name: os.environ.get(name, "") for name in theirs}
    for name in theirs:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ABACIST_DATABASE_URL", database)
    monkeypatch.setenv("ABACIST_REDIS_URL", servers.redis_url(port))
    monkeypatch.setenv("ABACIST_SANDBOX", "docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    with ExitStack() as stack:
        yield SimpleNamespace(
            database=database,
            broker=Redis.from_url(servers.redis_url(port)),
            redis=stack.enter_context(servers.redis(port, tmp_path)),
            restart_redis=lambda: stack.enter_context(servers.redis(port, tmp_path)),
            start_worker=lambda: stack.enter_context(servers.worker(tmp_path, for_workers)),
        )
    assert not [log for log in tmp_path.rglob("*.log") if PASSWORD in log.read_text()]


def test_a_killed_worker_loses_nothing(team, backend, model, tmp_path):
    model.reply(fenced(RIGHT), Hang(), PROSE)
    first = team.start_worker()
    with (
        servers.api(tmp_path, {}) as url,
        httpx.Client(base_url=url, timeout=None, trust_env=False) as client,
    ):
        ann = Caller(client, backend.users.add("ann"))
        conversation = ann.upload()
        run = ann.start(conversation, report=True).json()["id"]
        assert model.hanging.wait(PATIENCE_S)
        first.kill()
        first.wait()
        assert ann.json("GET", f"/v1/runs/{run}")["status"] == "running"
        team.start_worker()

        events, answer = ann.events(run), ann.wait(run)

        assert (answer["status"], answer["result"], len(answer["attempts"])) == ("answered", 815, 1)
        assert answer["report"].startswith(PROSE)
        assert (len(model.requests), answer["usage"]["model_calls"]) == (3, 2)
        assert [event["kind"] for event in events if event["kind"] in ("result", "end")] == ["result", "end"]
        assert run_sql(team.database, "SELECT count(*) FROM checkpoints")[0][0] > 0
        assert ann.send("DELETE", f"/v1/conversations/{conversation}").status_code == 204
    for table in ("runs", "events", "replies", "checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        assert run_sql(team.database, f"SELECT count(*) FROM {table}") == [(0,)]
    assert not list(backend.settings.home.glob("*.sqlite"))


def held_back(model, reply):
    """The next request gets `reply` once the event that is returned has been set."""
    go = threading.Event()

    def respond(messages):
        model.hanging.set()
        go.wait(PATIENCE_S)
        return reply

    model.respond = respond
    return go


def test_sigterm_lets_a_worker_finish_its_runs_and_take_no_more(team, serving, model, tmp_path):
    me, go, worker = Caller(serving()[1]), held_back(model, fenced(RIGHT)), team.start_worker()
    in_hand = me.start(me.upload()).json()["id"]
    assert model.hanging.wait(PATIENCE_S)

    worker.terminate()
    until(lambda: "Warm shutdown" in next(tmp_path.glob("worker-*.log")).read_text())
    later = me.start(me.upload()).json()["id"]
    go.set()

    assert worker.wait(PATIENCE_S) == 0
    assert (me.json("GET", f"/v1/runs/{in_hand}")["result"], len(model.requests)) == (815, 1)
    waiting = f"SELECT status, holder, takeovers FROM runs WHERE id = '{later}'"
    assert run_sql(team.database, waiting) == [("running", None, 0)]


def test_a_slow_worker_is_waited_for_and_a_missing_one_is_not(team, backend, model, monkeypatch):
    with monkeypatch.context() as hasty, pytest.raises(SetupError, match="No worker has answered"):
        hasty.setattr("agent.team.celery_executor.REPLY_S", 0.01)
        backend.check_model()
    go, get = held_back(model, "OK"), AsyncResult.get

    def runs_out_once(pending, timeout):
        if go.is_set():
            return get(pending, timeout)
        assert model.hanging.wait(PATIENCE_S)
        try:
            return get(pending, 0.01)
        finally:
            go.set()

    monkeypatch.setattr(AsyncResult, "get", runs_out_once)
    team.start_worker()
    assert backend.check_model().endswith("answers.")


def test_a_frozen_worker_that_wakes_stores_no_second_answer(team, serving, model):
    me, go = Caller(serving()[1]), held_back(model, fenced("result = df['amount'].sum() * 2"))
    frozen = team.start_worker()
    run = me.start(me.upload()).json()["id"]
    assert model.hanging.wait(PATIENCE_S)
    frozen.send_signal(signal.SIGSTOP)
    go.set()  # its reply lies ready for when it wakes
    model.reply(fenced(RIGHT))
    run_sql(team.database, "UPDATE runs SET heartbeat = heartbeat - 60")  # spares the wait for its silence
    team.start_worker()
    assert me.wait(run)["result"] == 815

    def stored():
        tables = ("runs", "events", "replies", "checkpoints")
        return [run_sql(team.database, f"SELECT t::text FROM {table} t ORDER BY 1") for table in tables]

    before = stored()
    frozen.send_signal(signal.SIGCONT)
    frozen.terminate()  # it ends only when it has done all that it will with the run

    assert frozen.wait(PATIENCE_S) == 0
    assert stored() == before
    assert [event["kind"] for event in me.events(run) if event["kind"] in ("result", "end")] == [
        "result",
        "end",
    ]


@pytest.fixture
def in_hand(team, monkeypatch):
    """A worker's services, and a run that this process holds."""
    monkeypatch.setattr("agent.store.database.SILENCE_S", 2)
    with closing(Services(Settings.load())) as services:
        conversation = services.conversations.create("ann")
        services.runs.create(bare_run("run", conversation, "ann", "?", holder=this_process()))
        yield services, services.runs.get("run")


def test_a_worker_frozen_within_a_transaction_does_not_block_the_takeover(in_hand):
    services, run = in_hand
    with (
        ThreadPoolExecutor() as threads,
        pytest.raises(DBAPIError),
        services.runs._holding(run.id, run.holder, {}),
    ):
        assert threads.submit(services.runs.release, run, 0).result(PATIENCE_S)
    assert services.runs.get(run.id).holder is None


def test_a_worker_that_lost_its_run_stores_no_checkpoint(in_hand):
    services, run = in_hand
    services.graph.update_state(thread_of(run.id), {"stopped": "held"}, as_node="report")
    assert services.runs.release(run, 0)
    with pytest.raises(LostRun):
        services.graph.update_state(thread_of(run.id), {"stopped": "stale"}, as_node="report")
    assert services.graph.get_state(thread_of(run.id)).values["stopped"] == "held"


def test_a_worker_mends_what_was_left_behind(team, serving, model):
    backend, client = serving(runs_per_user=9)
    me = Caller(client)
    code = "result = df[df['amount'] > 100]['amount'].sum()"
    model.respond = lambda messages: fenced(code)
    question = "What is the total amount where amount is above 100?"
    lost, silent, deadly, unwanted = (me.start(me.upload(), question).json()["id"] for _ in range(4))
    team.broker.flushall()
    for run, deaths in ((silent, 0), (deadly, 2)):
        held = f"holder = 'elsewhere/1 1 1', heartbeat = heartbeat - 60, takeovers = {deaths}"
        run_sql(team.database, f"UPDATE runs SET {held} WHERE id = '{run}'")
    assert me.json("POST", f"/v1/runs/{unwanted}/cancel")["status"] == "cancelled"
    assert [event["text"] for event in me.events(unwanted)] == ["Waiting for a worker", "cancelled"]

    team.start_worker()

    assert [me.wait(run)["result"] for run in (lost, silent)] == [630, 630]
    assert "3 workers stopped" in me.wait(deadly)["error"]
    assert len(model.requests) == 2

    # What the app asks of a sandbox is done by the worker too.
    step = next(line["step"] for line in me.wait(lost)["method"] if line["step"] is not None)
    assert backend.workspace().runs.rows_after(lost, step).rows == 3
    assert backend.probe().kind == ("bubblewrap" if shutil.which("bwrap") else "docker")

    # Strict privacy that was chosen after a run began reaches the worker with it.
    assert "Kettle" in sent(model.requests[-1])
    backend.workspace(settings=backend.settings.model_copy(update={"privacy": "strict"})).runs.resume(
        unwanted
    )
    assert me.wait(unwanted)["result"] == 630
    assert len(model.requests) == 3 and "Kettle" not in sent(model.requests[-1])

    assert re.fullmatch("On a worker: scripted at .* answers.", backend.check_model())

    # It outlives a restart of Redis and the loss of its connections to PostgreSQL.
    team.redis.kill()
    team.redis.wait()
    team.restart_redis()
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    run_sql(team.database, f"SELECT pg_terminate_backend(pid) FROM {others}")
    until(lambda: client.get("/v1/health").is_success)
    assert me.resume(deadly)["result"] == 630


def test_a_broker_that_is_down_leaves_no_run_stuck(team, serving, monkeypatch):
    me = Caller(serving()[1])
    conversation = me.upload()
    team.redis.kill()
    team.redis.wait()

    def statuses():
        return [run["status"] for run in me.json("GET", f"/v1/conversations/{conversation}")["runs"]]

    for refused in (me.start(conversation), me.send("GET", "/v1/health")):
        assert (refused.status_code, "Redis does not answer" in refused.text) == (503, True)
    assert statuses() == []
    monkeypatch.setattr(CeleryExecutor, "check", lambda self: None)  # as if it fell just after the check
    assert me.start(conversation).status_code == 503
    assert statuses() == ["failed"]
