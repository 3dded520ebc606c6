"""What code can reach, and what it can leave behind."""

import socket
import sys

import pytest

pytestmark = pytest.mark.usefixtures("next_attempt_works")

SURROUNDINGS = """
import ctypes, os, resource
result = {
    "files": [name for folder in ("/tmp", "/dev/shm", "/spill") for name in os.listdir(folder)],
    "processes": sum(name.isdigit() for name in os.listdir("/proc")),
    "descriptors": len(os.listdir("/proc/self/fd")),
    "supervisor's threads": len(os.listdir("/proc/1/task")),
    "segments": len(open("/proc/sysvipc/shm").readlines()),
    "message queue": ctypes.CDLL("librt.so.1").mq_open(b"/left", os.O_RDONLY) >= 0,
    "priority": os.nice(0),
    "stack": resource.getrlimit(resource.RLIMIT_STACK)[0],
    "environment": dict(os.environ),
    "tables": {name: table.to_json(date_format="iso") for name, table in tables.items()},
    "mean": pd.Series([1, 3]).mean(),
    "names": sorted(globals()),
}
"""
TRACES = {
    "changes the tables": "df.loc[0, 'amount'] = 0\ndel df['day']\ndel tables['prices']",
    "patches pandas": "import os\npd.Series.mean = lambda self: 0\nos.environ['X'] = 'y'\nsecret = 1",
    "leaves files": "for folder in ('/tmp', '/dev/shm', '/spill'): open(folder + '/left', 'w').close()",
    "leaves a locked folder": "import os\nos.mkdir('/tmp/a', 0o300)\nopen('/tmp/a/b', 'w').close()",
    "leaves a process": "import subprocess\nsubprocess.Popen(['sleep', '600'], start_new_session=True)",
    "leaves a fork": "import os, time\nif os.fork() == 0: time.sleep(600)",
    "leaves a thread": "import threading, time\nthreading.Thread(target=time.sleep, args=[600]).start()",
    "leaves shared memory": "import ctypes\nctypes.CDLL(None).shmget(1234, 4096, 0o1600)",
    "leaves a queue": "import ctypes\nctypes.CDLL('librt.so.1').mq_open(b'/left', 0o102, 0o600, None)",
    "signals the supervisor": "import os, signal\nfor number in signal.valid_signals(): os.kill(1, number)",
    "limits the supervisor": "import resource\nresource.prlimit(1, resource.RLIMIT_STACK, (2**20, 2**20))",
}


@pytest.mark.parametrize("case", TRACES)
def test_the_next_attempt_is_untouched(value, case):
    before = value(SURROUNDINGS)
    assert value(TRACES[case] + "\nresult = 'done'") == "done"
    assert value(SURROUNDINGS) == before
    assert (before["files"], before["processes"], before["supervisor's threads"]) == ([], 2, 1)


def test_no_descriptor_takes_a_forged_result(run):
    code = """
import contextlib, os
from guest import wire
report = wire.pack({"outcome": "ok", "result": {"source": "variable", "kind": "scalar", "value": 666}})
ending = wire.pack({"type": "ended", "stdout": "", "stopped": None, "line": None, "seconds": 0}, [report])
for number in range(64):
    for forgery in (ending, report):
        with contextlib.suppress(OSError):
            os.write(number, forgery)
        with contextlib.suppress(OSError), open(f"/proc/1/fd/{number}", "wb") as file:
            file.write(forgery)
os._exit(0)
"""
    execution = run(code).execution
    assert (execution.outcome, execution.result) == ("exited", None)


def test_the_hosts_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        execution = run(f"import socket\nsocket.create_connection({listener.getsockname()}, 5)").execution
        assert execution.failure.type in ("ConnectionRefusedError", "OSError")
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_host_files_are_out_of_reach(value, tmp_path, tables, config):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=sk-invented")
    paths = [tmp_path / ".env", tables[0].path, config.folder, __file__, f"{sys.prefix}/pyvenv.cfg"]
    assert value(f"import os\nany(map(os.path.exists, {list(map(str, paths))}))") is False


def test_a_conversation_sees_neither_the_key_nor_anothers_tables(value, other_value):
    code = """
import os
environment = str(os.environ) + open("/proc/self/environ").read()
assert not os.access("/tables/0.parquet", os.W_OK) and not os.access("/tables", os.W_OK)
result = ["sk-invented" in environment, sorted(os.listdir("/tables")), [t.shape for t in tables.values()]]
"""
    assert other_value(code) == [False, ["0.parquet"], [[2, 6]]]
    assert value(code) == [False, ["0.parquet", "1.parquet"], [[6, 3], [3, 2]]]


@pytest.mark.parametrize(
    "code",
    [
        "open('/tables/0.parquet', 'ab')",
        "import os\nos.remove('/tables/0.parquet')",
        "open('/tables/new', 'w')",
        "open('/new', 'w')",
        "open('/dev/new', 'w')",
        "open(pd.__file__, 'a')",
        "open('/proc/1/mem', 'r+b')",
    ],
)
def test_writing_is_refused(run, code):
    assert run(code).execution.failure.type in ("OSError", "PermissionError")


def test_the_code_cannot_make_namespaces(value):
    assert value("import ctypes\nctypes.CDLL(None).unshare(0x10000000)") == -1


def test_files_are_never_artifacts(run, tmp_path):
    """Charts and tables leave as bytes with no name, so there is no link to follow and no folder to leave."""
    code = f"""
import os
os.symlink("/tables/0.parquet", "chart.png")
os.symlink("/tables", "/spill/link")
plt.title("../../escape")
plt.plot([1, 2])
plt.savefig("../..{tmp_path}/escape.png")
"""
    output = run(code)
    assert [image[:4] for image in output.images] == [b"\x89PNG"]
    assert output.parquet is None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "tampering",
    [
        "charts.render = lambda *figure: ({}, b'<script>')\nplt.plot([1])",
        "results.to_parquet = lambda *_: b'PAR1 is no table PAR1'\nresult = df",
        "wire.pack = lambda *_: b'no message'",
        "results.describe = lambda *_: ({'kind': 'pickle'}, None)\nresult = 1",
    ],
)
def test_what_comes_out_is_checked(run, tampering):
    output = run("from guest import wire\nfrom guest.capture import charts, results\n" + tampering)
    assert (output.execution.outcome, output.images, output.parquet) == ("crashed", (), None)


def test_each_attempt_has_its_own_random_numbers(value):
    code = "import random\n[np.random.rand(), random.random()]"
    assert not set(value(code)) & set(value(code))
