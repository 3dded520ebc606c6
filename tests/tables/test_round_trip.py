"""Random tables, written in random dialects, read back."""

import csv
import datetime
import gzip
import io
import random

import pytest

from agent.tables import spool
from agent.tables.formats import delimited

WORDS = ["Mug", "NA", "a, b", "x;y", 'say "hi"', "two\nlines", "Zürich", "华南", "a|b", "it's", "None"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y", "%d-%b-%y"]


def random_column(rng, kind, rows, marks):
    """What each cell means, and how it is written."""
    if kind == "text":
        meant = [rng.choice(WORDS) for _ in range(rows)]
        return meant, meant
    if kind == "code":
        meant = [f"{rng.randrange(5000):05}" for _ in range(rows)]
        return meant, meant
    if kind == "date":
        days = [
            datetime.date(2024, 1, 25) + datetime.timedelta(rng.randrange(400) * bool(n)) for n in range(rows)
        ]
        form = rng.choice(DATE_FORMATS)
        return [str(day) for day in days], [day.strftime(form) for day in days]
    form = rng.choice(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €", "{:.2f}%"]) if kind == "amount" else "{}"
    negative, gap = rng.choice(["-{}", "({})"]), rng.choice(["", "n/a", "-"])
    meant = [
        rng.randrange(-(10**5), 10**7) / 100 if kind == "amount" else rng.randrange(900) for _ in range(rows)
    ]
    written = [(negative if n < 0 else "{}").format(form.format(abs(n))).translate(marks) for n in meant]
    for at in rng.sample(range(1, rows), rows // 8):
        meant[at], written[at] = None, gap
    return meant, written


@pytest.mark.parametrize("seed", range(80))
def test_round_trip(read, monkeypatch, seed):
    rng = random.Random(seed)
    large = seed % 20 == 0
    if large:
        monkeypatch.setattr(delimited, "BLOCK_BYTES", 20_000)
        monkeypatch.setattr(spool, "MEMORY_BYTES", 100_000)
    rows = 6000 if large else rng.randrange(3, 40)
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,"]))
    kinds = ["text", "amount", *rng.choices(["text", "code", "date", "amount", "count"], k=rng.randrange(4))]
    rng.shuffle(kinds)
    columns = {
        f"{kind} {'abcde'[at]}": random_column(rng, kind, rows, marks) for at, kind in enumerate(kinds)
    }

    above = rng.choice([[], [["Monthly report"]], [["Export"], ["Period:", "March"], []]])
    below = rng.choice([[], [[], ["Source: ledger"]]])
    trailing = rng.choice([[], [""]])
    body = [[*row, *trailing] for row in zip(*(written for _, written in columns.values()), strict=True)]
    blanks = rng.randrange(3)
    for _ in range(blanks):
        body.insert(rng.randrange(len(body)), [])
    text = io.StringIO(newline=rng.choice(["\n", "\r\n", "\r"]))
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator="\n",
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*above, list(columns), *body, *below])
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))

    reading = read(gzip.compress(content) if rng.random() < 0.2 else content)
    assert {name: reading[name] for name in reading.names} == {
        name: meant for name, (meant, _) in columns.items()
    }
    assert reading.table.rows_set_aside == len(above) + blanks + len(below)
