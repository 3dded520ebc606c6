import subprocess
import sys
from pathlib import Path

import pytest

from tests.scripted_model import Error


def test_help_imports_nothing_heavy():
    probe = """
import atexit, sys
atexit.register(lambda: print({'pandas', 'langgraph', 'pydantic'} & set(sys.modules)))
from agent.cli.main import main
main(['--help'])"""
    printed = subprocess.check_output([sys.executable, "-c", probe], text=True)
    assert "replay" in printed and printed.endswith("set()\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ask", "How many?", "absent.csv"], "absent.csv"),
        (["ask", "How many?"], "Give a file"),
        (["ask", " ", "orders.csv"], "question is empty"),
        (["ask", "How many?", "orders.csv", "--max-attempts", "0"], "attempts"),
        (["ask", "How many?", "orders.csv", "--effort", "heroic"], "heroic"),
        (["ask", "How many?", "--continue", "nothing"], "no run"),
        (["ask", "How many?", "--continue", "x", "--decimal", ","], "name it again"),
        (["exec", "absent.py", "orders.csv"], "absent.py"),
        (["inspect", "orders.csv", "--type", "amount=money"], "COLUMN=TYPE"),
        (["inspect", "orders.csv", "--encoding", "klingon"], "klingon"),
        (["inspect"], "FILE"),
        (["resume", "x", "--approve", "--reply", "no"], "not allowed"),
        (["replay", "nothing", "orders.csv"], "nothing"),
        (["define", "orders.csv", "--column", "amnt=net"], "amnt"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_input_is_named_in_json_too(abacist, words, cause):
    ran = abacist(*words, "--json")
    assert (ran.status, ran.json["status"]) == (2, "failed")
    assert cause in ran.json["error"] and cause in ran.err
    assert abacist("list", "--json").json == []


def test_a_bad_setting_is_named(abacist, monkeypatch):
    monkeypatch.setenv("ABACIST_MEMORY_MB", "lots")
    ran = abacist("list")
    assert (ran.status, ran.out) == (2, "") and "ABACIST_MEMORY_MB" in ran.err


def test_inspect_heeds_every_override(abacist):
    Path("odd.txt").write_bytes("Title\ncafé\tday\tprice\n12\t03/04/2024\t1,250\n".encode("cp850"))
    flags = "--encoding cp850 --separator tab --header-row 2 --date-order mdy --decimal , --type café=text"
    (table,) = abacist("inspect", "odd.txt", "--json", *flags.split()).json["tables"]
    assert table["sample"] == [{"café": "12", "day": "2024-03-04", "price": 1.25}]
    assert all(isinstance(note, str) for note in table["notes"])


def test_wide_characters_line_up(abacist):
    Path("茶.csv").write_text("销售额,n\n1,2\n", encoding="utf-8")
    assert abacist("inspect", "茶.csv").out.splitlines()[2:4] == [
        "销售额  integer        0         1  1 to 1",
        "n       integer        0         1  2 to 2",
    ]


def test_definitions_are_kept_for_the_same_columns(abacist):
    abacist("define", "orders.csv", "--term", "our year starts in April")
    Path("later.csv").write_bytes(Path("orders.csv").read_bytes())
    lines = abacist("define", "later.csv", "--column", "Amount=net of refunds", "--json").json
    assert lines == ["our year starts in April", "Column 'amount': net of refunds"]
    assert abacist("define", "orders.csv", "--clear", "--json").json == []


def test_doctor(abacist, model):
    model.reply("OK", Error(401))
    well = abacist("doctor", "--json")
    assert well.status == 0 and well.json["model"]["ok"] and well.json["sandbox"]["caps"]
    ill = abacist("doctor")
    assert ill.status == 2 and "NOT READY" in ill.out
    assert all(cap["name"] in ill.out for cap in well.json["sandbox"]["caps"])
