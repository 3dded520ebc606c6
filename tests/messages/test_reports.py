"""The reader is told things in the question's language, and the model in English."""

from pathlib import Path

import pytest

from agent import Analyst
from tests.workspace.script import ORDERS, fenced, sent

QUESTION = "Wie hoch ist der gesamte amount ohne den Norden?"
MISSPELT = "result = df[df['region'] != 'north']['amount'].sum()"
DOUBT = "Der Code sucht 'north' in region, doch diesen Wert gibt es dort nicht. Am nächsten kommt 'North'."
IN_ENGLISH = "The code looks for 'north' in region, which holds no such value. The nearest is 'North'."


@pytest.fixture
def analyst(model):
    Path("orders.csv").write_text(ORDERS + "2025-03-30,West,Kettle,offen\n" + ORDERS.partition("\n")[2] * 2)
    with Analyst() as opened:
        yield opened


def test_a_german_question_gets_german_doubts_method_and_notes(analyst, model):
    model.reply(fenced(MISSPELT), fenced(MISSPELT), "Es sind 2445.")
    answer = analyst.ask(QUESTION, "orders.csv")

    assert answer.doubts == [DOUBT, "orders.csv: 1 Wert von amount war nicht lesbar: 'offen' (Zeile 8)."]
    assert [line.text for line in answer.method[:4]] == [
        "Ausgegangen von orders: 19 Zeilen",
        "Verwendete Spalten: region, amount",
        "Gefiltert nach „region ist nicht 'north'“: 19 von 19 Zeilen",
        "Berechnet: Summe von amount",
    ]
    assert answer.method[4].text.startswith("Daten: orders.csv, Version ")
    assert "Als fehlend gelesene Werte in amount (Zeile 8): 1 ('offen')." in answer.notes
    analyst.export(answer.id, "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert '<html lang="de">' in page and "Vor der Verwendung prüfen" in page

    model.reply(fenced("result = len(df)"), "Es sind 19.")
    later = analyst.ask("Und wie viele Zeilen gibt es?", follows=answer.id)

    assert later.assumptions == [f"Dies knüpft an “{QUESTION}” an."]
    _, retry, prose, follow_up, later_prose = map(sent, model.requests)
    assert IN_ENGLISH in retry and f"Doubt: {IN_ENGLISH}" in follow_up
    assert "1 value, 'offen', is missing in amount (line 8)." in prose
    assert f"This follows on from “{QUESTION}”." in later_prose


def test_a_failure_and_a_replay_are_told_in_german(analyst, model):
    model.reply(fenced("result = 5"), fenced("result = 5"))
    assert analyst.ask(QUESTION, "orders.csv", max_attempts=2).error.splitlines() == [
        "In 2 Versuchen wurde keine Antwort gefunden.",
        "Versuch 1: Der Code liest die Daten nie, sein Ergebnis ist also erfunden.",
        "Versuch 2: Das Modell schrieb denselben Code noch einmal, daher wurde er nicht ausgeführt.",
    ]

    model.reply(fenced("result = len(df[df['day'] >= '2025-02-01'])"))
    first = analyst.ask("Wie viele Zeilen gibt es seit Februar?", "orders.csv", report=False)
    Path("later.csv").write_text(ORDERS.replace("product", "item"))
    replayed = analyst.replay(first.id, "later.csv")

    assert replayed.doubts == [
        "Der Code enthält feste Datumsangaben (2025-02-01), die sich nicht mit den Daten ändern."
    ]
    assert "Die Spalte 'product' von orders fehlt." in replayed.notes
