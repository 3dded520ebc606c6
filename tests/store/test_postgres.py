from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agent.backend import Backend
from agent.errors import SetupError
from agent.settings import Settings
from agent.store.schema import FORMAT_VERSION
from agent.workspace.services import Services
from tests.server.calling import Caller
from tests.team.servers import PASSWORD, run_sql
from tests.workspace.script import ORDERS, fenced


def test_first_starts_at_once_on_an_empty_database(new_database, tmp_path):
    url = new_database()

    def start(number):
        with closing(Services(Settings(database_url=url, home=tmp_path / str(number)))) as services:
            return services.graph is not None

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(start, range(4)))
    assert run_sql(url, "SELECT version FROM store_format") == [(FORMAT_VERSION,)]


def test_postgresql_keeps_what_its_json_cannot(new_database, serving, model):
    backend, client = serving(database_url=new_database())
    me = Caller(client)
    model.reply(fenced("result = {'a' + chr(0): df['amount'].sum()}"), "The total\0 amount is 815.")
    answer = me.ask(me.upload(ORDERS), report=True)
    assert (answer["result"], answer["error"]) == ({"a\0": 815}, None)
    graph, thread = backend._services.graph, {"configurable": {"thread_id": answer["id"]}}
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
        Backend(Settings.load())
    assert PASSWORD not in str(raised.value)
