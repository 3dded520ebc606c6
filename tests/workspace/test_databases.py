import json

import pyarrow.parquet as pq
import pytest

from agent.cli.main import main
from agent.errors import InputError
from tests.server.calling import Caller
from tests.team.servers import PASSWORD, run_sql
from tests.workspace.script import RIGHT, fenced

TYPES = [
    ("12.50::numeric(8, 2)", "number", 12.5),
    ("sum(7::bigint)", "integer", 7),
    ("'NaN'::numeric", "number", None),
    ("123456789012345678901234::numeric", "text", "123456789012345678901234"),
    ("9007199254740993::bigint", "text", "9007199254740993"),
    ("0.1::real", "number", 0.1),
    ("true", "boolean", True),
    ("'007'::text", "text", "007"),
    ("'DE'::char(5)", "text", "DE"),
    ("'2025-03-01 01:30'::timestamptz", "datetime", "2025-03-01 01:30:00"),
    ("'-infinity'::timestamptz", "date", "0001-01-01 00:00:00"),
    ("'2025-03-01 01:30:00.25'::timestamp", "datetime", "2025-03-01 01:30:00.250000"),
    ("'infinity'::date", "date", "9999-12-31 00:00:00"),
    ("'90 minutes'::interval", "text", "PT1H30M"),
    ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("""'{"a": [1, "茶"]}'::jsonb""", "text", '{"a": [1, "茶"]}'),
    ("ARRAY[1, NULL]", "text", "[1, null]"),
    ("ARRAY['2025-01-01'::date]", "text", '["2025-01-01"]'),
    ("int4range(1, 3)", "text", "[1,3)"),
    ("'100%'", "text", "100%"),
]


@pytest.fixture
def shop(new_database, monkeypatch):
    url = new_database()
    run_sql(url, "CREATE TABLE orders AS SELECT n AS id, n * 1.5 AS amount FROM generate_series(1, 4) n")
    run_sql(url, "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM orders; SELECT 1' LANGUAGE sql")
    monkeypatch.setenv("ABACIST_SOURCES", f"shop={url}")
    return url


def test_types_arrive_sound(shop, backend):
    workspace, query = backend.workspace(), f"SELECT {', '.join(value for value, _, _ in TYPES)};"
    with workspace.databases.snapshots("shop", query=query) as snapshots:
        [table] = workspace.conversations.create(snapshots).dataset.tables
    values = [column[0].as_py() for column in pq.read_table(table.path).columns]
    for (source, kind, expected), column, value in zip(TYPES, table.columns, values, strict=True):
        if expected is not None:
            assert column.type == kind, source
        assert (str(value) if kind.startswith("date") else value) == expected, source


def test_times_are_those_of_the_databases_own_zone(shop, backend):
    [(name,)] = run_sql(shop, "SELECT current_database()")
    run_sql(shop, f"ALTER DATABASE \"{name}\" SET TimeZone = 'Asia/Shanghai'")
    rows = "(VALUES ('2024-12-31 18:00Z'::timestamptz, 100), ('2025-01-02 00:00Z', 1)) t(ts, v)"
    query = f"SELECT sum(v), min(ts) FROM {rows} WHERE ts >= '2025-01-01'"
    with backend.workspace().databases.snapshots("shop", query=query) as [snapshot]:
        [row] = pq.read_table(snapshot.path).to_pylist()
    assert (row["sum"], str(row["min"])) == (101, "2025-01-01 02:00:00")


def test_nothing_can_be_written(shop, backend):
    for tables, query in [
        ([], "DELETE FROM orders RETURNING id"),
        ([], "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"),
        ([], "SELECT 1; COMMIT; DELETE FROM orders"),
        ([], "SELECT wipe()"),
        ([], "SELECT set_config('transaction_read_only', 'off', true), wipe()"),
        ([], "SELECT * INTO copied FROM orders"),
        (["orders; DROP TABLE orders"], None),
    ]:
        with (
            pytest.raises(InputError, match="PostgreSQL did not"),
            backend.workspace().databases.snapshots("shop", tables, query),
        ):
            pass
    assert run_sql(shop, "SELECT count(*) FROM orders") == [(4,)]


def test_a_query_that_matches_nothing_says_so(shop, backend):
    with (
        pytest.raises(InputError, match="gave no rows"),
        backend.workspace().databases.snapshots("shop", query="SELECT * FROM orders WHERE id < 0"),
    ):
        pass


def test_rows_are_streamed_and_a_users_snapshot_is_capped(shop, serving):
    backend, client = serving(max_upload_mb=1)
    wide = "SELECT n, repeat('x', 100000) FROM generate_series(1, 400) n"
    with (
        backend.workspace().databases.snapshots("shop", query=wide) as [snapshot],
        pq.ParquetFile(snapshot.path) as file,
    ):
        groups = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    assert (sum(groups), max(groups) < 50) == (400, True)

    ann = Caller(client, backend.users.add("ann"))
    endless = {"database": "shop", "query": "SELECT generate_series(1, 1e12::bigint), random()"}
    assert ann.send("POST", "/v1/conversations", data=endless).status_code == 413
    read = ann.json("POST", "/v1/conversations", data={"database": "shop", "table": "public.orders"})
    assert [(table["name"], table["rows"]) for table in read["tables"]] == [("public_orders", 4)]


def test_replay_takes_a_fresh_snapshot_and_no_password_is_kept(shop, model, capsys, tmp_path):
    said = []

    def abacist(*words):
        main([*words, "--json"])
        said.append(capsys.readouterr())
        return json.loads(said[-1].out)

    model.reply(fenced(RIGHT))
    first = abacist(
        "ask", "What is the total amount?", "--no-report", "--database", "shop", "--table", "orders"
    )
    run_sql(shop, "INSERT INTO orders VALUES (5, 100)")
    assert (first["result"], abacist("replay", first["id"])["result"]) == (15, 115)

    (tmp_path / "look.py").write_text("import os\nresult = str(dict(os.environ))")
    looked = abacist("exec", "look.py", "--database", shop, "--query", "TABLE orders")
    assert "PATH" in looked["result"]
    assert "never stored" in abacist("replay", looked["id"])["error"]
    wrong = shop.replace(PASSWORD, PASSWORD + "x")
    assert (
        "refused the user or the password"
        in abacist("inspect", "--database", wrong, "--table", "orders")["error"]
    )
    assert "--database" in abacist("inspect", shop)["error"]

    stored = b"".join(file.read_bytes() for file in (tmp_path / "home").rglob("*") if file.is_file())
    assert PASSWORD not in f"{said} {model.requests}" and PASSWORD.encode() not in stored


def test_a_user_replays_a_saved_analysis_while_its_database_is_named(shop, serving):
    backend, client = serving()
    ann, workspace = Caller(client, backend.users.add("ann")), backend.workspace("ann")
    query = {"database": "shop", "query": "SELECT * FROM orders WHERE id > 2"}
    run = workspace.runs.execute(ann.json("POST", "/v1/conversations", data=query)["id"], RIGHT)
    assert ann.wait(run)["result"] == 10.5
    workspace.analyses.save(run, "later orders")
    assert [saved.databases for saved in workspace.analyses.all()] == [["shop"]]
    run_sql(shop, "INSERT INTO orders VALUES (5, 100)")

    replayed = ann.json("POST", "/v1/replays", data={"analysis": "later orders"})

    assert ann.wait(replayed["id"])["result"] == 110.5
    backend.settings.sources.clear()
    refused = ann.send("POST", "/v1/replays", data={"analysis": "later orders"})
    assert (refused.status_code, "database shop, which ABACIST_SOURCES" in refused.text) == (400, True)
