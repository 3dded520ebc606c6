import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
from redis import Redis

from agent.analyst import Settings, Workbench
from agent.errors import SetupError
from agent.workbench.queue import Queue
from agent.workbench.services import Services
from tests.scripted_model import Hang
from tests.team import servers
from tests.team.calling import Caller
from tests.team.servers import PASSWORD, PATIENCE_S, run_sql, until
from tests.workflow.script import ORDERS, PROSE, RIGHT, fenced, sent


@pytest.fixture
def team(new_database, redis_installed, model, monkeypatch, tmp_path):
    """PostgreSQL and Redis. Only the workers are given a sandbox that can start."""
    port, database = servers.free_port(), new_database()
    sandbox = {name: os.environ.get(name, "") for name in ("ABACIST_SANDBOX", "DOCKER_HOST")}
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
            start_worker=lambda: stack.enter_context(servers.worker(tmp_path, sandbox)),
        )
    assert not [log for log in tmp_path.rglob("*.log") if PASSWORD in log.read_text()]


def test_a_killed_worker_loses_nothing(team, workbench, model, tmp_path):
    model.reply(fenced(RIGHT), Hang(), PROSE)
    first = team.start_worker()
    with (
        servers.api(tmp_path, {}) as url,
        httpx.Client(base_url=url, timeout=None, trust_env=False) as client,
    ):
        ann = Caller(client, workbench.users.add("ann"))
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
    assert not list(workbench.settings.home.glob("*.sqlite"))


def test_a_worker_mends_what_was_left_behind(team, serving, model):
    workbench, client = serving(runs_per_user=9)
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
    assert workbench.desk().runs.rows_after(lost, step).rows == 3
    assert workbench.probe().kind == ("bubblewrap" if shutil.which("bwrap") else "docker")

    # Strict privacy that was chosen after a run began reaches the worker with it.
    assert "Kettle" in sent(model.requests[-1])
    workbench.desk(settings=workbench.settings.model_copy(update={"privacy": "strict"})).runs.resume(unwanted)
    assert me.wait(unwanted)["result"] == 630
    assert len(model.requests) == 3 and "Kettle" not in sent(model.requests[-1])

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
    monkeypatch.setattr(Queue, "check", lambda self: None)  # as if it fell just after the check
    assert me.start(conversation).status_code == 503
    assert statuses() == ["failed"]


def test_first_starts_at_once_on_an_empty_database(new_database, tmp_path):
    url = new_database()

    def start(number):
        with closing(Services(Settings(database_url=url, home=tmp_path / str(number)))) as services:
            return services.graph is not None

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(start, range(4)))
    assert run_sql(url, "SELECT version FROM store_format") == [(1,)]


def test_postgresql_keeps_what_its_json_cannot(new_database, serving, model):
    workbench, client = serving(database_url=new_database())
    me = Caller(client)
    model.reply(fenced("result = {'a' + chr(0): df['amount'].sum()}"), "The total\0 amount is 815.")
    answer = me.ask(me.upload(ORDERS), report=True)
    assert (answer["result"], answer["error"]) == ({"a\0": 815}, None)
    graph, thread = workbench._services.graph, {"configurable": {"thread_id": answer["id"]}}
    graph.update_state(thread, {"stopped": "a\0b"}, as_node="report")
    assert graph.get_state(thread).values["stopped"] == "a\ufffdb"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("DATABASE_URL", f"mysql://a:{PASSWORD}@HOST/b", "must start with postgresql://"),
        ("DATABASE_URL", f"postgresql://a:{PASSWORD}@HOST/b", "does not answer"),
        ("DATABASE_URL", f"postgresql://a:%zz{PASSWORD}@HOST/b", "cannot be read"),
        ("REDIS_URL", f"redis://:{PASSWORD}@HOST/0", "needs ABACIST_DATABASE_URL"),
        ("SOURCES", f"postgresql://a:{PASSWORD}@HOST/b", "NAME=postgresql"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(monkeypatch, deaf_port, name, value, cause):
    monkeypatch.setenv(f"ABACIST_{name}", value.replace("HOST", f"127.0.0.1:{deaf_port}"))
    with pytest.raises(SetupError, match=cause) as raised:
        Workbench(Settings.load())
    assert PASSWORD not in str(raised.value)
