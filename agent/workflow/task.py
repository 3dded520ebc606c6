"""What is asked, and what was tried: the records that the nodes pass to one another."""

from typing import Literal

from pydantic import BaseModel, JsonValue

from agent.errors import InputError
from agent.messages import Language, Message, Text
from agent.tables.types import Dataset, OpenPoint
from agent.types import AttemptSummary, Finding, Privacy, Redactable
from sandbox.contract import Execution, Result, fits_in_memory

Calculation = Literal["first", "second", "third"]  # the third mends one of two that differ
Means = Literal["pandas", "SQL"]


class Turn(BaseModel):
    """An earlier question of the conversation."""

    question: str
    code: Redactable
    result: Redactable

    def render(self, privacy: Privacy) -> str:
        lines = [f"Earlier question: {self.question}"]
        if code := self.code.render(privacy):
            lines.append(f"```python\n{code}\n```")
        if result := self.result.render(privacy):
            lines.append(f"It gave: {result}")
        return "\n".join([*lines, "Its variables are gone: start again from the tables."] if code else lines)


class Example(BaseModel):
    """An answer that the user confirmed, to a like question on tables with the same columns."""

    question: str
    code: Redactable
    tables: dict[str, str] = {}  # what each that its code names is called here, where that differs


class Task(BaseModel):
    question: str
    dataset: Dataset
    history: list[Turn] = []  # oldest first, already bounded
    definitions: list[str] = []  # the user's own terms and descriptions of columns
    examples: list[Example] = []  # the most alike first
    guidance: list[str] = []  # the user's replies and review comments: these count as part of the question
    briefing: list[Redactable] = []  # a plan, a look at the data or a reviewer's feedback
    files: dict[str, Text] = {}  # by name: which version each is, and how the user said to read it
    stand_ins: dict[str, str] = {}  # the own name of each table that goes by an earlier one's in the code
    memory_mb: int = 2048  # the sandbox's cap, which decides whether a table needs `sql()`
    language_code: str = ""  # the question's, once it is detected: loading the detector takes a moment

    def detect_language(self) -> str:
        """A question that is too short to tell goes by those that it follows, and else is English."""
        if not self.language_code:
            from agent.messages.detection import detect_language

            columns = [column for table in self.dataset.tables for column in table.columns]
            names = [
                name for column in columns for name in (column.name, *column.values) if isinstance(name, str)
            ]
            questions = [self.question, *(turn.question for turn in reversed(self.history))]
            codes = (detect_language(question, names) for question in questions)
            self.language_code = next(filter(None, codes), Language.EN.value)
        return self.language_code

    @property
    def language(self) -> Language:
        return Language.of(self.detect_language())

    def dataset_notes(self) -> list[Text]:
        tables = self.dataset.tables
        return [
            Message("list.named", name=table.name, text=note.translatable)
            if len(tables) > 1
            else note.translatable
            for table in tables
            for note in table.notes
        ]

    def too_large(self) -> set[str]:
        """The tables that code reaches through `sql()` alone."""
        tables = self.dataset.tables
        fits = fits_in_memory([table.path for table in tables], self.memory_mb)
        return {table.name for table, is_loaded in zip(tables, fits, strict=True) if not is_loaded}


def require_known_names(dataset: Dataset, privacy: Privacy) -> None:
    """Strict privacy sends names, so they must not be a record that was taken for a header."""
    for table in (table for table in dataset.tables if table.names_guessed and privacy == "strict"):
        if table.recipe:
            raise InputError(
                f"The column names of the kept table {table.name} may come from the data, and strict privacy "
                f"sends no data. Remove {table.file} from this conversation."
            )
        raise InputError(
            f"What was taken for the column names of {table.file} may be data, and strict privacy sends no "
            "data. Confirm them by setting the header row to their line, or set it to 0 if there are none."
        )


class CurableFinding(BaseModel):
    """A `Finding` before it is worded. `cure` tells the model what to do, stated positively."""

    check: str
    severity: Literal["fault", "doubt"]
    message: Text
    cure: Redactable


class Ambiguity(BaseModel):
    """A point that a file leaves open, and under whose other reading the code gives something else."""

    table: str
    point: OpenPoint
    ran: bool
    result: JsonValue


class Attempt(BaseModel):
    """One piece of code, with its run and the checks' findings."""

    code: str
    calculation: Calculation = "first"
    blind: bool = False  # a model wrote it that saw no value from the data
    execution: Execution | None = None  # None where there was nothing to run
    findings: list[CurableFinding] = []
    images: list[str] = []  # files, relative to the run's folder
    parquet: str | None = None
    functions_version: str = (
        ""  # of the team's functions that it called, whose sources are in the run's folder
    )
    losses: list[Message] | None = None  # of the reader, that touch it; None until they are known
    changes: list[Message] = []  # from the table, where the result is that table cleaned
    ambiguities: list[Ambiguity] | None = None  # None until it has been run under the other readings

    @property
    def result(self) -> Result | None:
        return self.execution.result if self.execution else None

    @property
    def usable(self) -> bool:
        ran = self.execution is not None and self.execution.outcome == "ok"
        return ran and all(finding.severity != "fault" for finding in self.findings)

    @property
    def has_result(self) -> bool:
        ran = self.execution
        return ran is not None and ran.outcome == "ok" and (ran.result is not None or bool(ran.charts))

    @property
    def error(self) -> str | None:
        failure = self.execution.failure if self.execution else None
        if failure is None:
            return None
        place = f" (line {failure.line})" if failure.line else ""
        return f"{failure.type}: {failure.message}{place}"

    def summary(self, language: Language) -> AttemptSummary:
        findings = [
            Finding(check=each.check, severity=each.severity, message=language.word(each.message))
            for each in self.findings
        ]
        return AttemptSummary(code=self.code, error=self.error, findings=findings)
