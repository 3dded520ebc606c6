"""The catalogs agree with one another, and with the code."""

import ast
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from babel import Locale

import agent
from agent.messages import Language, Message, catalog
from agent.tables.notes import Place
from agent.tables.types import ColumnType
from agent.workflow.explain.phrasing import STATISTICS
from agent.workflow.explain.terms import DatePart

# Keys that the code builds from a value.
BUILT = {
    *(f"column_type.{name}" for name in get_args(ColumnType)),
    *(f"date_part.{name}" for name in get_args(DatePart) if name not in ("", "date")),
    *(f"place.{name}" for name in get_args(Place)),
    *(f"statistic.{name}" for name in STATISTICS),
}


def templates(language):
    """Each key with its plural forms."""
    return {
        f"{section}.{name}": entry if isinstance(entry, dict) else {"other": entry}
        for section, entries in catalog(language).items()
        for name, entry in entries.items()
    }


def placeholders(language):
    return {
        key: {field for form in forms.values() for _, field, _, _ in Formatter().parse(form) if field}
        for key, forms in templates(language).items()
    }


@pytest.fixture(scope="module")
def source():
    paths = Path(agent.__file__).parent.rglob("*.py")
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


@pytest.mark.parametrize("language", Language)
def test_a_language_has_every_key_with_the_same_placeholders(language):
    assert placeholders(language) == placeholders(Language.EN)


@pytest.mark.parametrize("language", Language)
def test_plural_forms_are_those_of_the_language(language):
    allowed = Locale(language.value).plural_form.tags | {"other"}
    assert [key for key, forms in templates(language).items() if not {"other"} <= set(forms) <= allowed] == []


def test_every_key_is_used(source):
    strings = {node.value for node in source if isinstance(node, ast.Constant)}
    assert set(templates(Language.EN)) - strings == BUILT


def test_every_message_in_the_code_has_a_key_and_fills_its_placeholders(source):
    needed = placeholders(Language.EN)
    calls = [
        node
        for node in source
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).rpartition(".")[2] in ("Message", "say", "_say")
        and node.args
    ]
    assert calls
    for call in calls:
        first, given = call.args[0], {keyword.arg for keyword in call.keywords}
        for key in (first.body, first.orelse) if isinstance(first, ast.IfExp) else (first,):
            if isinstance(key, ast.Constant):
                assert key.value in needed
                assert None in given or needed[key.value] <= given, ast.unparse(call)


@pytest.mark.parametrize(
    ("language", "count", "text"),
    [
        ("en", 1, "Started from t: 1 row"),
        ("en", 0, "Started from t: 0 rows"),
        ("fr", 0, "Point de départ : t, 0 ligne"),
        ("fr", 2_000_000, "Point de départ : t, 2\u202f000\u202f000 lignes"),
        ("de", 1360, "Ausgegangen von t: 1.360 Zeilen"),
    ],
)
def test_plurals_and_digits_follow_the_language(language, count, text):
    assert Language(language).say("method.table", name="t", count=count) == text


def test_a_value_is_never_taken_for_a_template_or_a_number():
    assert Language.DE.say("list.named", name="{name}", text="1,5.0") == "{name}: 1,5.0"


def test_a_message_is_stored_with_the_messages_in_it():
    message = Message("list.plain", items=["7", Message("list.more", count=1200)])
    stored = Message.model_validate_json(message.model_dump_json())
    assert (str(stored), Language.DE.word(stored)) == ("7, 1,200 more", "7, 1.200 weitere")
