import inspect
from pathlib import Path

import agent
from agent.workflow.diagram import mermaid

DOCS = Path(__file__).parents[1] / "docs"


def test_the_diagram_is_the_graph():
    assert mermaid() in (DOCS / "architecture.md").read_text(), "paste `python -m agent.workflow.diagram`"


def test_every_setting_is_documented():
    page = (DOCS / "settings.md").read_text()

    assert [field.alias for field in agent.Settings.model_fields.values() if field.alias not in page] == []


def test_the_public_surface_is_documented():
    page = (DOCS / "python.md").read_text()
    methods = [name for name, _ in inspect.getmembers(agent.Analyst) if not name.startswith("_")]

    assert [
        name for name in (*agent.__all__, *methods, *agent.Answer.model_fields) if f"`{name}" not in page
    ] == []
