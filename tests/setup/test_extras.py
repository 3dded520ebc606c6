import re
import subprocess
import sys
from pathlib import Path

from tests.workspace.script import ORDERS


def test_one_person_imports_no_extra_and_a_missing_one_is_named(tmp_path, deaf_port):
    (tmp_path / "orders.csv").write_text(ORDERS)
    script = """
import sys
sys.modules.update(dict.fromkeys(["mcp", "fastapi", "celery", "redis", "psycopg"]))
from agent.cli.main import main
database = ["inspect", "--database", sys.argv[2], "--table", "t"]
print([main(words) for words in (["inspect", sys.argv[1]], ["mcp"], ["serve"], ["worker"], database)])
"""
    command = [sys.executable, "-c", script, tmp_path / "orders.csv", f"postgresql://127.0.0.1:{deaf_port}/x"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.stdout.endswith("[0, 2, 2, 2, 2]\n"), done.stderr
    assert re.findall(r"the extra '(\w+)'", done.stderr) == ["mcp", "server", "team", "team"]
