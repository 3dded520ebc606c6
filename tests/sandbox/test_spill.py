import subprocess
import sys
from pathlib import Path

from sandbox.contract import SandboxConfig
from sandbox.pool import SandboxPool
from sandbox.spill import SpillFolder

KILLED = """
import os, pathlib, sys
from sandbox.spill import SpillFolder
folder = SpillFolder(pathlib.Path(sys.argv[1]))
(folder.path / "rows").write_text("left")
os.kill(os.getpid(), 9)
"""


def test_what_a_killed_process_spilled_goes_with_a_conversation(tmp_path):
    live = SpillFolder(tmp_path)
    (live.path / "rows").write_text("in use")
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=Path(__file__).parents[2])
    assert len(list(tmp_path.rglob("rows"))) == 2
    SandboxPool(SandboxConfig(tmp_path)).release("deleted")
    assert [path.read_text() for path in tmp_path.rglob("rows")] == ["in use"]
    live.delete()
    assert not list(tmp_path.glob("spill/*"))
