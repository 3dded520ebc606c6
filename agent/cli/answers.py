"""Print a run's answer, its attempts and its ending."""

import difflib
import shlex
from typing import TYPE_CHECKING

from agent.cli.terminal import (
    BOLD,
    DIM,
    RED,
    YELLOW,
    err,
    out,
    print_block,
    print_json,
    print_list,
    print_table,
)
from agent.types import Answer

if TYPE_CHECKING:
    from agent.report.export.contents import Document
    from agent.report.results import Section
    from agent.store.run_record import RunRecord

SHOWN_ROWS = 40


def print_problem(problem: str, status: str, *, as_json: bool) -> None:
    """For a command that stopped before it had a run to show. The JSON has an answer's keys even so."""
    err(problem, RED)
    if as_json:
        blank = Answer(id="", conversation="", question="", status="failed", error=problem)
        print_json(blank.model_dump(mode="json") | {"id": None, "conversation": None, "status": status})


class AnswerPrinter:
    """Prints each part of a run once, as soon as it is there: result, doubts, prose, and then the rest."""

    def __init__(self) -> None:
        self.prose = ""  # as printed so far
        self._code = ""  # of the result that was printed
        self._doubts: list[str] = []

    def print_result(self, run: "RunRecord") -> None:
        from agent.report.results import sections

        answer = run.answer
        if answer.code and answer.code != self._code:
            if self._code:
                out("\nThe cross-check puts this result in its place:", YELLOW)
            self._code = answer.code
            parts = [] if answer.result is None and answer.charts else sections(answer.result)
            for place, part in enumerate(parts):
                if place and (part.is_table or parts[place - 1].is_table):
                    out()
                _print_section(part, run, alone=len(parts) == 1)
            if answer.truncated and not (len(parts) == 1 and parts[0].is_table):
                out(f"This is only the start. For all of it: abacist export {answer.id} result.csv", DIM)
        new = [doubt for doubt in answer.doubts if doubt not in self._doubts]
        print_list(f"! {run.task.language.say('heading.doubts')}", new, YELLOW)
        self._doubts += new

    def print_prose(self, markdown: str) -> None:
        """Takes all of the prose so far, and prints what is new."""
        from agent.report.text import plain

        words = plain(markdown)
        if not words.startswith(self.prose):
            out()
            self.prose = ""
        if words:
            out(("" if self.prose or not self._code else "\n") + words[len(self.prose) :], end="")
        self.prose = words

    def print_rest(self, run: "RunRecord") -> None:
        answer, language = run.answer, run.task.language
        if run.checking and answer.pending:
            self.print_result(run)
            print_block("This cross-check waits for your review", answer.pending.text)
        elif run.has_result:
            if not self.prose:
                self.print_result(run)
            # With no model, the prose only says the result again.
            if answer.usage.model_calls:
                self.print_prose(run.prose)
            if self.prose:
                out()
            self.print_result(run)
            print_list(language.say("heading.chart"), answer.charts)
            print_list(language.say("heading.assumptions"), answer.assumptions)
            print_list(language.say("heading.method"), (line.text for line in answer.method), repeats=True)
            if run.kind != "exec":
                print_block(language.say("heading.code"), answer.code)
        elif answer.pending and answer.pending.kind == "review":
            print_attempts(answer)
            print_block("This code waits for your review", answer.pending.text)
        elif answer.pending:
            out(answer.pending.text, BOLD)
        elif run.prose:  # an answer in words
            self.print_prose(run.prose)
            out()
            return
        if run.has_result or not run.resumable:
            print_list(language.say("heading.notes"), answer.notes)


def print_ending(run: "RunRecord") -> None:
    """On standard error: why there is no answer, the run's name, and what can be done next."""
    answer = run.answer
    if answer.error:
        err(answer.error, RED)
    tokens = answer.usage.prompt_tokens + answer.usage.completion_tokens
    facts = [answer.status.replace("_", " "), f"{run.seconds:.1f} s"]
    facts += ["worked out two ways"] * (answer.cross_check == "agreed")
    facts += [f"{len(answer.attempts)} attempts"] * (len(answer.attempts) > 1)
    facts += [f"{tokens:,} tokens"] * bool(tokens)
    err(f"\nRun {answer.id}: {', '.join(facts)}", DIM)
    if run.unrevised:
        err(f"The report is as it was. {run.unrevised}")
    if run.report:
        err(f"Saved as a report. To send it: abacist export {shlex.quote(run.report)} report.pdf")
    for old, new in run.replayed.missing.items() if run.replayed else ():
        if choices_left := " or ".join(shlex.quote(f"{old}={name}") for name in new[:8]):
            err(f"If {old} was renamed, replay once with --rename {choices_left}")
    if run.stale:
        err("The conversation's files, or how they are read, have changed since this was asked.")
    if answer.pending:
        choices = {"review": "--approve | --code FILE | ", "cost": "--approve | "}.get(
            answer.pending.kind, ""
        )
        err(f"Go on with: abacist resume {answer.id} {choices}--reply TEXT")
    elif answer.alternatives and not run.picked:
        err(f"Settle it with: abacist resume {answer.id} --choose 1 (the one shown) | --choose 2 (the other)")
    elif run.resumable:
        err(f"Go on with: abacist resume {answer.id}")
    elif answer.error and run.kind != "exec":
        err(f"See what was tried: abacist show {answer.id}")


def print_report(name: str, document: "Document") -> None:
    from agent.report.text import plain

    say = document.language.say
    out(document.title, BOLD)
    out(document.byline, DIM)
    if document.summary:
        out(f"\n{plain(document.summary)}")
    print_list(f"! {say('heading.doubts')}", document.doubts, YELLOW)
    for item, contents in document.answers:
        out(f"\n{item.title}", BOLD)
        out(plain(item.text))
        print_list(f"! {say('heading.doubts')}", contents.answer.doubts, YELLOW)
        print_list(say("moved.heading"), item.moved)
    err(
        f"\nSaved as an edition. For its tables and charts: abacist export {shlex.quote(name)} report.pdf",
        DIM,
    )


def print_attempts(answer: Answer) -> None:
    """The first in full, and each retry as its changes."""
    before: list[str] = []
    for number, attempt in enumerate(answer.attempts, 1):
        lines = attempt.code.splitlines()
        changes = list(difflib.unified_diff(before, lines, lineterm="", n=len(lines)))[3:]
        print_block(f"Attempt {number}", "\n".join(changes if before and changes else lines))
        for problem in filter(None, [attempt.error, *(finding.message for finding in attempt.findings)]):
            out(f"  ! {problem}", YELLOW)
        before = lines


def _print_section(part: "Section", run: "RunRecord", *, alone: bool) -> None:
    from agent.report.results import format_value

    language = run.task.language
    if not part.is_table:
        value = format_value(part.value, part.title, language=language)
        out(f"{part.title}: {value}" if part.title else value, BOLD)
        return
    if part.title:
        out(part.title, BOLD)
    numeric = [place for place in range(len(part.columns)) if part.is_numeric(place)]
    shown = part.formatted(language)[:SHOWN_ROWS]
    print_table(part.columns, shown, numeric)
    total = max(len(part.rows), (run.result_rows or 0) if alone and run.answer.truncated else 0)
    if total > len(shown):
        export = f"abacist export {run.answer.id} result.xlsx"
        out(f"The first {len(shown)} of {total:,} rows. For all of them: {export}", DIM)
