import pytest

from agent.messages import Language, catalog
from agent.messages.detection import detect_language
from agent.tables.types import Column, Dataset, Table
from agent.types import Redactable
from agent.ui.chat.suggestions import suggest
from agent.workflow.task import Task, Turn

NAMES = ["revenue", "region", "product", "unit_price", "age", "orders", "price", "quantity", "销售额", "城市"]


def dataset(*names, values=()):
    columns = [Column(name=name, type="text", missing=0, distinct=3, values=list(values)) for name in names]
    return Dataset(tables=[Table(name="t", file="t.csv", path="t", rows=9, columns=columns)])


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("Zeige revenue nach region", "de"),
        ("Durchschnitt von age", "de"),
        ("Wie viele orders gibt es?", "de"),
        ("Muestra el revenue por product", "es"),
        ("¿Cuántos orders hay?", "es"),
        ("Combien de orders ?", "fr"),
        ("Quel product a le plus grand unit_price ?", "fr"),
        ("Qual é o revenue total por region?", "pt"),
        ("Mostre o revenue por product", "pt"),
        ("unit_price 的平均值", "zh"),
        ("Espresso Beans 的销量", "zh"),
        ("按 product 统计 total revenue", "zh"),
        ("城市销售额", "zh"),
        ("region ごとの revenue の合計", "ja"),
        ("What is the total 销售额 by 城市?", "en"),
        ("total 销售额", "en"),
        ("total revenue", "en"),
        ("correlation price quantity", "en"),
        ("list unique categories", "en"),
        ("revenue Los Angeles", "en"),
        ("revenue for Crème brûlée à la française", "en"),
        ("?", "en"),
        ("Какова выручка?", "en"),
    ],
)
def test_the_language_is_that_of_the_question_not_of_the_data(question, language):
    data = dataset(*NAMES, values=["Espresso Beans", "Crème brûlée à la française"])
    assert Task(question=question, dataset=data).language == language


def test_a_language_without_a_catalog_is_still_named():
    assert detect_language("Qual è il totale delle vendite per regione?") == "it"


@pytest.mark.parametrize(("question", "language"), [("Top 5?", "de"), ("What is the total for each?", "en")])
def test_a_follow_up_that_is_too_short_to_tell_keeps_the_language(question, language):
    nothing = Redactable.public("")
    earlier = Turn(question="Wie hoch ist der revenue?", code=nothing, result=nothing)
    assert Task(question=question, dataset=dataset(*NAMES), history=[earlier]).language == language


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (["Kunde", "Umsatz", "Produkt", "Menge", "Datum"], "Wie viele Zeilen gibt es je Kunde?"),
        (["城市", "日期", "id"], "各城市有多少条记录？"),
        (["client", "date", "product", "price", "quantity"], "How many rows are there for each client?"),
    ],
)
def test_suggestions_are_in_the_language_of_the_header(names, first):
    assert suggest(dataset(*names))[0] == first


@pytest.mark.parametrize("language", Language)
def test_a_suggested_question_is_answered_in_its_language(language):
    values = {"name": "revenue", "other": "age", "group": "region"}
    values["measure"] = language.say("suggestion.total", name="revenue")
    for name in catalog(language)["suggestion"].keys() - {"total", "average"}:
        question = language.say(f"suggestion.{name}", **values)
        assert Task(question=question, dataset=dataset(*NAMES)).language == language, question
