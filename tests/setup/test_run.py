"""`./run` in a copy of its own, with a stand-in for uv that notes what it was asked."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows uses uv itself")

UV = f"""#!{sys.executable}
import os, pathlib, sys
if sys.argv[1] == "-V":
    sys.exit(print("uv 9.9.9"))
print("uv's chatter")
if os.environ.get("UV_BREAKS"):
    sys.exit(1)
with open("syncs", "a") as log:
    print(*sys.argv[1:], file=log)
folder = pathlib.Path(os.environ["UV_PROJECT_ENVIRONMENT"], "bin")
folder.mkdir(parents=True, exist_ok=True)
(folder / "abacist").touch()
(folder / "python").write_text('''#!{sys.executable}
import json, os, sys
if sys.argv[-1] == "agent.cli.sandbox_check":
    sys.exit(os.environ.get("SANDBOX_PROBLEM"))
print(json.dumps({{"arguments": sys.argv[2:], "folder": os.getcwd()}}))
sys.exit(3)
''')
(folder / "python").chmod(0o755)
"""


class Checkout:
    def __init__(self, folder):
        self.root, self.tools = folder / "a checkout", folder / "tools"
        self.root.mkdir()
        self.tools.mkdir()
        for name in ("run", "pyproject.toml", "uv.lock"):
            shutil.copy(ROOT / name, self.root)
        self.add_tool("uv", UV)
        self.add_tool("bwrap", "")

    def add_tool(self, name, script):
        (self.tools / name).write_text(script)
        (self.tools / name).chmod(0o755)

    def run(self, *arguments, **variables):
        return subprocess.run(
            [sys.executable, self.root / "run", *arguments],
            env={"PATH": str(self.tools), "XDG_RUNTIME_DIR": str(self.tools), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def syncs(self):
        return (self.root / "syncs").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_it_sets_up_once_and_keeps_output_folder_and_status(checkout, tmp_path):
    first, second = checkout.run("ask", "two words", "a.csv"), checkout.run()
    assert json.loads(first.stdout) == {"arguments": ["ask", "two words", "a.csv"], "folder": str(tmp_path)}
    assert (json.loads(second.stdout)["arguments"], second.stderr, second.returncode) == (["app"], "", 3)
    assert checkout.syncs() == ["sync --frozen --inexact --no-dev"]


def test_extras_are_added_and_outlast_a_new_lock(checkout):
    checkout.run("mcp")
    checkout.run("serve")
    checkout.run("list")
    (checkout.root / "uv.lock").write_text("changed")
    checkout.run("list")
    assert checkout.syncs()[1:] == ["sync --frozen --inexact --extra=mcp --extra=server --no-dev"] * 2


@pytest.mark.parametrize(
    ("arguments", "variables", "dotenv"),
    [
        (["worker"], {}, ""),
        (["ask", "q", "postgresql://db/x"], {}, ""),
        (["ask", "q", "--database=x"], {}, ""),
        (["list"], {"ABACIST_DATABASE_URL": "x"}, ""),
        (["list"], {}, "A=1\nABACIST_DATABASE_URL=x\n"),
    ],
)
def test_a_database_brings_the_team_extra(checkout, arguments, variables, dotenv):
    Path(".env").write_text(dotenv)
    checkout.run(*arguments, **variables)
    assert checkout.syncs() == ["sync --frozen --inexact --extra=team --no-dev"]


def test_tests_get_everything(checkout):
    started = json.loads(checkout.run("test", "-k", "x").stdout)
    assert started["arguments"] == ["pytest", "-nauto", "--maxprocesses=4", "-k", "x"]
    assert started["folder"] == str(checkout.root)
    assert checkout.syncs() == ["sync --frozen --inexact --extra=mcp --extra=server --extra=team"]


def test_a_failed_set_up_is_named_and_tried_again(checkout):
    failed = checkout.run("list", UV_BREAKS="1")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "Set-up failed" in failed.stderr and "Traceback" not in failed.stderr
    assert checkout.run("list").returncode == 3


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
def test_bubblewrap_is_installed_for_root_and_suggested_to_others(checkout):
    (checkout.tools / "bwrap").unlink()
    (checkout.tools / "sh").symlink_to("/bin/sh")
    checkout.add_tool("apt-get", '#!/bin/sh\necho "apt-get was told: $*"\n')
    ran = checkout.run("list", SANDBOX_PROBLEM="None can start.")
    assert json.loads(ran.stdout)["arguments"] == ["list"]
    assert ("install -y -qq bubblewrap" in ran.stderr) == (os.geteuid() == 0)
    assert "None can start." in ran.stderr


def test_the_cure_for_the_sandbox_is_given_until_one_starts(checkout):
    for _ in range(2):
        assert "Do this." in checkout.run("list", SANDBOX_PROBLEM="Do this.").stderr
    assert checkout.run("list").stderr == ""
    assert checkout.run("list", SANDBOX_PROBLEM="Not asked again.").stderr == ""
