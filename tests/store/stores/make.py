"""Writes a small store in today's format: `python -m tests.store.stores.make`.

Run it once for each new format. The store of a released format is never written again.
"""

import io
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from agent.backend import Backend
from agent.settings import Settings
from agent.store.schema import FORMAT_VERSION
from agent.workspace.types import Definitions, Upload
from tests.scripted_model import ScriptedModel
from tests.workspace.script import BROKEN, ORDERS, QUESTION, RIGHT, fenced

BY_REGION = "result = df.groupby('region')['amount'].sum()\nresult.plot.bar(figsize=(2, 1.5))"
REPORT = "North has the highest total amount, at 475."
TERM = "Our year starts in April"
SECRET = "example"


def fill(backend, model):
    workspace = backend.workspace()
    conversation = workspace.conversations.create([Upload("orders.csv", io.BytesIO(ORDERS.encode()))])
    workspace.glossary.set(conversation.dataset.tables[0], Definitions(terms=[TERM]))

    model.reply(fenced(BY_REGION), REPORT)
    finished = workspace.runs.wait(workspace.runs.ask(conversation.id, "Chart the total amount by region"))
    assert finished.status == "answered", finished
    workspace.analyses.save(finished.id, "regions")

    # Paused at its second attempt, so that the checkpoint holds an execution and its findings.
    model.reply(fenced(BROKEN), fenced(RIGHT))
    paused = workspace.runs.wait(workspace.runs.ask(conversation.id, QUESTION, review=True))
    assert workspace.runs.wait(workspace.runs.resume(paused.id, approve=True)).pending.text == RIGHT

    with patch("secrets.token_urlsafe", return_value=SECRET):
        backend.users.add("ann")


def main():
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        home = Path(folder)
        settings = Settings(
            home=home, base_url=model.base_url, model="scripted", sandbox="bubblewrap", cross_check="off"
        )
        with patch("socket.gethostname", return_value="host"), closing(Backend(settings)) as backend:
            fill(backend, model)
        # The reader's cache names the folder where it was made, though it goes by the files' names alone.
        for manifest in home.glob("tables/*/tables.json"):
            manifest.write_text(manifest.read_text().replace(f"{home}/", ""))
        store = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
        shutil.copytree(home, store, ignore=shutil.ignore_patterns("*.lock", "*.log", "sandbox"))
    assert not [file for file in store.rglob("*") if file.is_file() and bytes(home) in file.read_bytes()]


if __name__ == "__main__":
    main()
