import random

import pytest

from agent.errors import Cancelled
from agent.models.profile import FULL, SMALL
from agent.models.types import ModelError, Reply
from agent.types import Usage
from agent.workflow.gateway import Gateway
from agent.workflow.generation.write_up import NotRevised, ResultPart, write_prose
from sandbox.contract import Result

TOP = [{"product": "Widget", "revenue": 1234.5}, {"product": "Gadget", "revenue": 987.0}]
ASSEMBLED = "The result has 2 rows."


class Writer:
    """Streams each reply a character at a time. A reply that ends in "…" was cut off."""

    name = "scripted"

    def __init__(self, *replies, profile=SMALL):
        self.replies, self.profile, self.prompts, self.requests = list(replies), profile, [], []

    def complete(self, messages, *, on_text, **options):
        self.prompts.append(messages[-1]["content"])
        self.requests.append(messages)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        for character in reply.removesuffix("…"):
            if on_text(character) is False:
                break
        return Reply(reply, Usage(), cut_off=reply.endswith("…"))


def frame(value, **fields):
    return Result(source="variable", kind="frame", value=value, **fields)


def write(
    model, value=TOP, question="What are the top products?", language_code="en", privacy="default", **more
):
    pieces = []
    prose = write_prose(
        Gateway(model, privacy),
        question=question,
        language_code=language_code,
        result=frame(value),
        assumptions=["Refunds are left out."],
        notes=[],
        on_sentence=pieces.append,
        **more,
    )
    assert "".join(pieces) == prose
    return pieces


def test_sentences_are_shown_one_at_a_time():
    model = Writer("Widget leads with 1,234.50. Gadget follows with 987.\n\nThat is all.")
    assert write(model) == ["Widget leads with 1,234.50. ", "Gadget follows with 987.\n\n", "That is all."]


def test_a_numbered_list_keeps_its_lines():
    reply = "The top two are:\n1. **Widget**: 1,234.50\n2. **Gadget**: 987"
    assert "".join(write(Writer(reply))) == reply


def test_a_bad_sentence_is_replaced_where_it_stood_and_the_retry_is_told_why():
    model = Writer("Widget made 1,777.\n\nGadget made 987.", "Widget made 1,234.50.")
    assert write(model) == ["Widget made 1,234.50.\n\n", "Gadget made 987."]
    assert "“Widget made 1,777.” 1,777 does not follow from the result." in model.prompts[1]
    assert "Already written: Gadget made 987." in model.prompts[1]


@pytest.mark.parametrize(
    "retry", ["Gadget made 1,234.50.", "Widget leads. Gadget made 987.", "", ModelError("down")]
)
def test_a_bad_sentence_that_is_not_mended_goes_alone(retry):
    model = Writer("Widget leads. Gadget made 1,234.50.\n\nGadget made 987.", retry)
    assert "".join(write(model)) == "Widget leads. \n\nGadget made 987."
    assert "1,234.50 is a figure of “Widget”, not of “Gadget”." in model.prompts[1]


def test_a_retry_may_repeat_the_whole_write_up():
    model = Writer("Widget leads. Gadget made 555.", "Widget leads. Gadget made 987.")
    assert "".join(write(model)) == "Widget leads. Gadget made 987."


def test_with_nothing_left_the_answer_is_written_again_and_then_assembled():
    assert write(Writer("It made 1,777.", "Widget leads. It made 1,234.50.")) == [
        "Widget leads. ",
        "It made 1,234.50.",
    ]
    assert write(Writer("It made 1,777.", "It made 1,666.")) == [ASSEMBLED]


@pytest.mark.parametrize(
    "reply", ["I looked at the data. It is interesting.", "", "```python\nprint(987)\n```"]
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
    assert write(Writer(), privacy="strict", code="x") == [ASSEMBLED]
    assert write(Writer(), value=False) == write(Writer(), value=[{"is_more": False}]) == ["**No**."]


def test_only_the_full_profile_sees_the_code_and_only_the_small_one_gets_examples():
    full, small = Writer("Widget leads.", profile=FULL), Writer("Widget leads.")
    for model in (full, small):
        write(model, code="result = df.nlargest(2, 'revenue')")
        assert "from the result" in model.requests[0][0]["content"]
        assert "Refunds are left out." in model.prompts[0]
    assert "nlargest" in full.prompts[0] and "nlargest" not in small.prompts[0]
    assert (len(full.requests[0]), len(small.requests[0])) == (2, 6)


def test_the_profile_sets_the_length():
    reply = "\n\n".join(f"Widget leads{' again' * n}. It is {'very ' * n}clear." for n in range(8))
    assert "".join(write(Writer(reply, profile=FULL))) == reply
    assert len(write(Writer(reply))) == SMALL.prose_sentences


def test_a_working_is_checked_and_not_shown():
    reply = "Widget made $103 {= 1234.50 / 12} a month. Gadget made $93.40 {= 987 / 12} a month."
    assert write(Writer(reply, "", profile=FULL)) == [r"Widget made \$103 a month. "]


def test_a_table_of_one_cell_is_sent_as_a_value():
    assert ResultPart(frame([{"total": 815}], rows=1)).render("default") == "total: 815"


def test_a_small_model_is_asked_in_the_language_of_the_question():
    model = Writer("Widget最高。收入为1,234.50。")
    assert write(model, question="哪个产品收入最高？", language_code="zh") == [
        "Widget最高。",
        "收入为1,234.50。",
    ]
    assert model.prompts[0].endswith("请用中文回答。")


def test_a_language_without_a_catalog_is_asked_for_in_english():
    model = Writer("Widget: 1,234.50.")
    write(model, question="Qual è il prodotto migliore?", language_code="it")
    assert model.prompts[0].endswith("Write in the language of the question.")


def test_an_abbreviation_ends_no_sentence():
    assert len(write(Writer("Widget: 1.234,5 Mio. Euro vs. Gadget: 987."))) == 1


def test_markup_and_a_small_models_own_currency_sign_are_taken_out():
    reply = "Widget made $1,234.50 ![chart](http://127.0.0.1/x.png) <b>today</b>."
    assert write(Writer(reply)) == ["Widget made 1,234.50 chart &lt;b>today&lt;/b>."]
    assert write(Writer("Widget made €1,234.50."), question="Revenue in €?") == ["Widget made €1,234.50."]


def test_a_revision_takes_no_figure_from_the_comment_and_keeps_the_old_prose_if_it_fails():
    model = Writer("Widget made 5,000.", "Widget made 777.")
    with pytest.raises(NotRevised, match="does not hold"):
        write(model, previous="Widget leads.", comment="say that it made 5,000")
    assert "say that it made 5,000" in model.prompts[0]
    with pytest.raises(NotRevised, match="does not hold"):
        write(
            Writer("Widget leads. It made 5,000.", "It made 777."), previous="Widget leads.", comment="longer"
        )
    with pytest.raises(NotRevised, match="down"):
        write(Writer(ModelError("down")), previous="Widget leads.", comment="longer")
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
        "{= 2024 / 0}",
        "{= 0.5 ^ -3",
        "1億2万",
        "1e999",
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
    for _ in range(400):
        replies = [" ".join(chance.choices(WORDS, k=chance.randint(1, 8))) for _ in range(2)]
        assert "".join(write(Writer(*replies), any_result(chance))).strip()
