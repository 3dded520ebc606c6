import inspect
import re

import pytest

import agent
from agent.cli.main import build_parser
from docs.generate import DOCS, PARTS, regenerated


@pytest.mark.parametrize("part", PARTS)
def test_a_generated_part_is_up_to_date(part):
    pages = (path.read_text(encoding="utf-8") for path in DOCS.glob("*.md"))
    (page,) = (page for page in pages if f"<!-- generated: {part} -->" in page)

    assert PARTS[part]() in page and regenerated(page) == page, "run `python -m docs.generate`"


def test_every_command_and_flag_is_in_the_reference():
    page = (DOCS / "command-line.md").read_text(encoding="utf-8")
    for name, parser in build_parser()[1].choices.items():
        flags = re.findall(r"--[a-z-]+", parser.format_usage())
        assert [word for word in (name, *flags) if f"`{word}" not in page] == []


def test_every_setting_is_described_and_the_example_env_has_its_default():
    lines = re.findall(r"(?m)^#(\w+=.*)", (DOCS.parent / ".env.example").read_text(encoding="utf-8"))
    example = dict(line.split("=", 1) for line in lines)
    fields = {field.alias: field for field in agent.Settings.model_fields.values()}

    assert {name for name in example if name in fields or name.startswith("ABACIST_")} == set(fields)
    for name, field in fields.items():
        assert field.description, name
        if isinstance(field.default, str | int | float):
            assert example[name] == str(field.default)


def test_the_public_surface_is_documented():
    page = (DOCS / "python.md").read_text()
    methods = [name for name, _ in inspect.getmembers(agent.Analyst) if not name.startswith("_")]
    names = (*agent.__all__, *methods, *agent.Answer.model_fields)

    assert [name for name in names if f"`{name}" not in page and f"# {name}\n" not in page] == []
