"""Code that breaks a cap ends in a named outcome, and the next attempt works."""

import os
from dataclasses import replace

import pytest

from sandbox.pool import SandboxPool

pytestmark = pytest.mark.usefixtures("next_attempt_works")

OUTCOMES = {
    "memory at once": ("x = np.ones(10**11)", "out_of_memory"),
    "memory at once, a little too much": ("import time\nx = np.ones(10**8)\ntime.sleep(30)", "out_of_memory"),
    "memory by degrees": ("x = []\nwhile True: x.append(np.ones(10**6))", "out_of_memory"),
    "processes": (
        "import subprocess, time\nfor _ in range(200): subprocess.Popen(['sleep', '60'])\ntime.sleep(30)",
        "too_many_processes",
    ),
    "threads": (
        "import threading, time\nthreading.stack_size(2**18)\n"
        "for _ in range(200): threading.Thread(target=time.sleep, args=[60]).start()\ntime.sleep(30)",
        "too_many_processes",
    ),
    "scratch": ("f = open('big', 'wb')\nwhile True: f.write(bytes(2**20))", "scratch_full"),
    "shared memory": ("f = open('/dev/shm/big', 'wb')\nwhile True: f.write(bytes(2**20))", "scratch_full"),
    "one spill file": ("open('/spill/big', 'wb').truncate(10**11)", "scratch_full"),
    "many spill files": (
        "import time\nfor n in range(10_100): open(f'/spill/{n}', 'w').close()\ntime.sleep(30)",
        "scratch_full",
    ),
    "output": ("while True: print('x' * 1000)", "too_much_output"),
    "error output": ("import os\nwhile True: os.write(2, bytes(1000))", "too_much_output"),
    "long text": ("result = 'x' * 10**7", "result_too_large"),
    "long table": ("result = pd.Series(np.random.rand(9 * 10**6))", "result_too_large"),
    "endless result": ("import itertools\nresult = itertools.count()", "result_too_large"),
    "circular result": ("result = []\nresult.append(result)", "result_too_large"),
    "huge image": ("plt.figure(figsize=(900, 900))\nplt.plot([1, 2])", "result_too_large"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "crashed"),
    "killed": ("import os\nos.kill(os.getpid(), 9)", "crashed"),
    "sys.exit": ("import sys\nsys.exit(3)", "exited"),
    "exit": ("exit()", "exited"),
    "os._exit": ("import os\nresult = 1\nos._exit(0)", "exited"),
    "input": ("result = input('Which year?')", "error"),
    "recursion": ("def f(): f()\nf()", "error"),
}
ENDLESS = {
    "loop": "x = 1\nwhile True: x += 1",
    "printing": "import time\nwhile True: print(time.sleep(0.001))",
    "sleep": "import time\ntime.sleep(1000)",
    "C call": "import itertools\nsum(itertools.repeat(1))",
    "ignored signals": "import signal\nsignal.pthread_sigmask(0, signal.valid_signals())\nwhile True: pass",
    "stopped": "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)",
    "closed output": "import os\nos.closerange(0, 3)\nwhile True: pass",
}


@pytest.mark.parametrize("case", OUTCOMES)
def test_a_broken_cap_is_named(run, case):
    code, outcome = OUTCOMES[case]
    execution = run(code).execution
    assert execution.outcome == outcome, execution.failure
    assert execution.result is None
    assert execution.failure.message
    assert len(execution.stdout) < 25_000


@pytest.fixture(scope="module")
def limited(config):
    pool = SandboxPool(replace(config, timeout_s=1, cpus=0.4))
    yield pool
    pool.close()


@pytest.mark.parametrize("case", ENDLESS)
def test_endless_code_times_out(limited, case):
    execution = limited.run("limited", [], ENDLESS[case]).execution
    assert execution.outcome == "timed_out"
    assert "after 1 s" in execution.failure.message
    assert execution.failure.line == (None if case in ("ignored signals", "closed output") else 2)
    assert limited.run("limited", [], "6 * 7").execution.result.value == 42


def test_a_crash_gives_its_own_line_and_not_that_of_a_handled_error(run):
    code = (
        "import ctypes, traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\nctypes.string_at(0)"
    )
    assert run(code).execution.failure.line == 4


def test_the_words_for_a_cap_hold_no_data(run):
    failure = run("raise MemoryError(df['product'][0])").execution.failure
    assert (failure.type, failure.line) == ("out_of_memory", 1)
    assert "512 MB" in failure.message
    assert "tea" not in failure.message


def test_a_clean_exit_after_the_result_is_no_failure(value):
    assert value("import sys\nresult = 5\nsys.exit(0)") == 5


def test_cpu_is_capped_by_share(limited):
    code = """
import time
began = time.process_time()
while True: print(time.process_time() - began, sum(range(10**5)))
"""
    execution = limited.run("limited", [], code).execution
    cpu_s = float(execution.stdout.splitlines()[-2].split()[0])  # the last line may be cut short
    assert cpu_s / execution.seconds < 0.75


def test_the_probe_says_which_caps_the_kernel_holds(pool, config):
    probe = pool.probe()
    holds = {cap.name: cap.holds for cap in probe.caps}
    assert (probe.kind, probe.version) == (config.kind, pool.version())
    assert all(holds[name] for name in ("network", "files", "privileges", "scratch"))
    if config.kind == "docker":
        assert all(holds.values()), probe.caps
    else:
        assert not holds["memory"]
        assert holds["processes"] == (os.getuid() != 0)
