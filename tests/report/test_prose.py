import random

import pytest

from agent.errors import Cancelled
from agent.models.profile import SMALL
from agent.models.types import ModelError, Reply
from agent.records import Usage
from agent.workflow.gateway import Gateway
from agent.workflow.prose import ResultPart, write_prose
from sandbox.contract import Result

TOP = [{"product": "Widget", "revenue": 1234.5}, {"product": "Gadget", "revenue": 987.0}]
ASSEMBLED = "- **Widget**: revenue 1,234.50\n- **Gadget**: revenue 987.00"


class Writer:
    """Streams each reply a character at a time. A reply that ends in "…" was cut off."""

    name, profile = "scripted", SMALL

    def __init__(self, *replies):
        self.replies, self.prompts, self.streamed = list(replies), [], ""

    def complete(self, messages, *, on_text, **options):
        self.prompts.append(messages[-1]["content"])
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        for character in reply.removesuffix("…"):
            self.streamed += character
            if on_text(character) is False:
                break
        return Reply(reply, Usage(), cut_off=reply.endswith("…"))


def frame(value, **fields):
    return Result(source="variable", kind="frame", value=value, **fields)


def write(model, value=TOP, question="What are the top products?", privacy="default", **revision):
    pieces = []
    prose = write_prose(
        Gateway(model, privacy),
        question=question,
        result=frame(value),
        assumptions=[],
        notes=[],
        on_sentence=pieces.append,
        **revision,
    )
    assert "".join(pieces) == prose
    return pieces


def test_sentences_are_shown_one_at_a_time():
    model = Writer("Widget leads with 1,234.50. Gadget follows with 987.\n\nThat is all.")
    assert write(model) == ["Widget leads with 1,234.50. ", "Gadget follows with 987.\n\n", "That is all."]


def test_a_tiny_model_is_not_asked_to_word_several_tables():
    model = Writer()
    model.name = "SmolLM2-1.7B-Instruct"
    assert ASSEMBLED in "".join(write(model, {"top": TOP, "bottom": TOP[::-1]}))
    assert model.prompts == []


def test_a_numbered_list_keeps_its_lines():
    reply = "The top two are:\n1. **Widget**: 1,234.50\n2. **Gadget**: 987"
    assert "".join(write(Writer(reply))) == reply


def test_an_untraced_figure_stops_the_stream_and_is_rewritten_once():
    model = Writer("Widget leads with 1,500. Never read to its end.", "Widget leads with 1,234.50.")
    assert write(model) == ["Widget leads with 1,234.50."]
    assert "Never read" not in model.streamed
    assert len(model.prompts) == 2


def test_a_second_failure_falls_back_and_retracts_nothing():
    model = Writer("Widget leads. It made 1,500.", "Widget leads. It made 1,600.")
    assert write(model) == ["Widget leads. ", f"\n\n{ASSEMBLED}"]
    assert "Already written: Widget leads." in model.prompts[1]


@pytest.mark.parametrize(
    "reply", ["I looked at the data. It is interesting.", "", "```python\nprint(1)\n```"]
)
def test_prose_that_never_states_the_result_is_never_shown(reply):
    assert write(Writer(reply, reply)) == [ASSEMBLED]


def test_a_sentence_cut_off_by_the_token_limit_is_dropped():
    assert write(Writer("Widget leads. Gadget made 98…")) == ["Widget leads. "]


def test_a_failing_model_loses_no_result_but_a_cancel_goes_through():
    assert write(Writer(ModelError("down"))) == [ASSEMBLED]
    with pytest.raises(Cancelled):
        write(Writer(Cancelled()))


def test_strict_privacy_and_a_bare_yes_need_no_model():
    assert write(Writer(), privacy="strict") == [ASSEMBLED]
    assert write(Writer(), value=False) == ["**No**."]


def test_the_prose_is_in_the_language_of_the_question():
    english = "The top product is Widget."
    assert write(Writer(english, "Widget最高。收入为1,234.50元。"), question="哪个产品收入最高？") == [
        "Widget最高。",
        "收入为1,234.50。",
    ]
    assert write(Writer("The total is 5.", "The total is 5."), 5, "Wie hoch ist der Umsatz?") == [
        "Die Antwort lautet **5**."
    ]
    assert write(Writer("The best city is 上海浦东新区."), "上海浦东新区") == [
        "The best city is 上海浦东新区."
    ]


def test_markup_and_an_invented_currency_are_taken_out():
    reply = "Widget made $1,234.50 ![chart](http://127.0.0.1/x.png) <b>today</b>."
    assert write(Writer(reply)) == ["Widget made 1,234.50 chart &lt;b>today&lt;/b>."]


def test_a_revision_takes_no_figure_from_the_comment_and_keeps_the_old_prose_if_it_fails():
    model = Writer("Widget made 5,000.", "Widget made 777.")
    assert write(model, previous="Widget leads.", comment="say that it made 5,000") == ["Widget leads."]
    assert "say that it made 5,000" in model.prompts[0]
    assert write(Writer(ModelError("down")), previous="Widget leads.", comment="longer") == ["Widget leads."]
    assert write(Writer("Widget leads."), previous="Widget made 1,234.50.", comment="shorter") == [
        "Widget leads."
    ]


def test_a_long_result_is_bounded_rounded_and_keeps_its_extremes():
    rows = [{"name": f"item {n}", "amount": 99999.12345 if n == 700 else n + 0.123456} for n in range(1000)]
    text = ResultPart(frame(rows, rows=1000)).render("default")
    assert len(text) < 1500
    assert "item 700 | 99,999.12\n" in text
    assert "of 1,000 rows are shown" in text
    assert "of 80,000 rows" in ResultPart(frame(rows, rows=80000, truncated=True)).render("default")


def test_a_result_of_many_wide_tables_is_bounded_too():
    table = [{f"column {n}": "x" * 500 if n % 2 else row * n for n in range(50)} for row in range(50)]
    text = ResultPart(frame({f"table {n}": table for n in range(30)})).render("default")
    assert len(text) < 8000
    assert text.endswith("more parts are not shown)")


@pytest.mark.parametrize("value", ["MARKER", {"MARKER": 1}, [{"MARKER": "MARKER"}], 987654])
def test_under_strict_privacy_a_result_is_only_its_kind_and_size(value):
    assert ResultPart(frame(value)).render("strict") in ("a single value", "a DataFrame of length 1")


VALUES = [
    None,
    True,
    0,
    -3,
    2024,
    10**18,
    0.5,
    1e300,
    "",
    "A",
    "上海",
    "2024-03",
    "May",
    "12%",
    "a\nb",
    "(",
    "PS4",
]
KEYS = ["", "name", "value", "year", "month", "id", "A", "2024-01", "2024-02", "销售额", "(", "1"]
WORDS = [
    *map(str, VALUES + KEYS),
    *[
        "rose",
        "fell",
        "from",
        "to",
        "and",
        ",",
        ".",
        "。",
        "\n",
        "highest",
        "lowest",
        "higher than",
        "**",
        "$",
    ],
    *[
        "respectively",
        "about",
        "Q1",
        "十月",
        "三万五",
        "百分之十",
        "two hundred",
        "1,2,3",
        "9" * 400,
        "steadily",
    ],
]


def any_result(chance, depth=0):
    kind, size = chance.randrange(4 if depth < 2 else 1), chance.choice([0, 1, 2, 3, 8])
    keys = chance.sample(KEYS, size)
    if kind == 1:
        return {key: any_result(chance, depth + 1) for key in keys}
    if kind == 2:
        return [any_result(chance, depth + 1) for _ in keys]
    if kind == 3:
        return [{keys[0]: f"2024-0{n}", keys[-1]: chance.choice([None, n, -n / 2])} for n in range(1, size)]
    return chance.choice(VALUES)


def test_any_reply_to_any_result_ends_in_a_report():
    chance = random.Random(5)
    for _ in range(150):
        replies = [" ".join(chance.choices(WORDS, k=chance.randint(1, 8))) for _ in range(2)]
        assert "".join(write(Writer(*replies), any_result(chance))).strip()
