"""An answer's code, with all that it takes to run it on other files."""

from pathlib import Path

from pydantic import BaseModel

from agent.store.run_record import RunRecord, Selection
from agent.tables.types import Table
from agent.workflow.explain.param_calls import names_in
from agent.workspace.replay.matching import TableShape
from agent.workspace.runs.rerunning import Investigation, neutral_code
from agent.workspace.types import SavedAnalysis
from sandbox.contract import ChartForm


def latest_months(tables: list[Table]) -> list[str]:
    """The latest of each table."""
    ends = ([str(c.maximum)[:7] for c in table.columns if c.maximum and "date" in c.type] for table in tables)
    return sorted({max(months) for months in ends if months})


class Analysis(BaseModel):
    """Part of the stored format. It holds no rows, result or prose, and outlives its conversation."""

    question: str
    code: str
    tables: list[TableShape]
    earlier: list[str] = []
    guidance: list[str] = []
    definitions: list[str] = []
    checks: bool = True
    disputed: bool = False  # a second calculation differed, and the user chose neither
    met: dict[str, dict[str, list[str]]] = {}  # digests of the values that its cleaning has met
    selections: list[Selection] = []
    opened_from: list[Path | None] = []  # as its conversation had it; empty if it was saved in format 1
    language_code: str = ""
    functions_version: str = ""
    latest_months: list[str] = []  # in its tables' dates
    investigation: Investigation = Investigation()
    chart_forms: dict[int, ChartForm] = {}
    renamed: dict[str, str] = {}  # the name that the user said a column has in newer files

    @classmethod
    def of(cls, run: RunRecord, opened_from: list[Path | None]) -> "Analysis":
        from agent.workspace.replay.recipes import needed_tables, values_met

        tables = needed_tables(run.answer.code, run.task.dataset)
        return cls(
            question=run.task.question,
            code=neutral_code(run),
            tables=[TableShape.of(table) for table in tables],
            met=run.replayed.met if run.replayed else values_met(tables, run.answer.code, run.cleaned),
            earlier=[turn.question for turn in run.task.history],
            guidance=run.guidance,
            definitions=run.task.definitions,
            checks=run.options.checks,
            disputed=run.disputed,
            selections=run.selections,
            opened_from=opened_from,
            language_code=run.task.language_code,
            functions_version=run.functions_version,
            latest_months=latest_months(tables),
            investigation=Investigation.of(run),
            chart_forms=run.chart_forms,
        )

    @property
    def labelled(self) -> list[str]:
        """The tables of a model's labels that it rests on, and that no replay can make."""
        return [table.name for table in self.tables if table.recipe and table.recipe.column]

    @property
    def scripts(self) -> list[str]:
        return [*(table.recipe.code for table in self.tables if table.recipe), self.code]

    def listed(self, name: str) -> SavedAnalysis:
        return SavedAnalysis(
            name=name,
            question=self.question,
            code=self.code,
            files=list(dict.fromkeys(table.file for table in self.tables if not table.recipe)),
            params=list(dict.fromkeys(param for code in self.scripts for param in names_in(code))),
            databases=self.databases(),
        )

    def databases(self) -> list[str]:
        """Those that a replay with no files fetches from. A database given by its URL is not remembered."""
        names = [each.database for each in self.selections if each.database]
        return list(dict.fromkeys(names)) if len(names) == len(self.selections) else []
