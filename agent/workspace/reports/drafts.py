"""What a run that drafts a report draws on, and where it puts the draft."""

from agent.store.run_record import RunRecord
from agent.workflow.context import EarlierAnswer
from agent.workspace.reports.records import MOST_ENTRIES, Report, ReportStore
from agent.workspace.runs.titles import title_of, with_values_set
from agent.workspace.services import Services


class Drafts:
    def __init__(self, services: Services, run: RunRecord) -> None:
        self._runs, self._run, self._store = services.runs, run, ReportStore(services, run.owner)

    def answers(self, name: str) -> list[EarlierAnswer]:
        if name:
            entries = [entry for entry in self._store.get(name).entries if entry.run]
            runs = [self._runs.get(entry.run, self._run.owner) for entry in entries]
            titled = [(with_values_set(e.title, run), run) for e, run in zip(entries, runs, strict=True)]
        else:
            runs = self._runs.records(conversation=self._run.conversation)
            titled = [(title_of(run), run) for run in runs if run.answered and run.has_result]
        return [
            EarlierAnswer(
                run.id,
                run.answer.question,
                title,
                run.result and run.result.model_copy(update={"value": run.answer.result}),
                [*(f"Doubt: {doubt}" for doubt in run.answer.doubts), *run.answer.assumptions],
            )
            for title, run in titled[-MOST_ENTRIES:]
        ]

    def save(self, name: str, title: str, runs: list[str], summary: str) -> str:
        if name:
            report = self._store.get(name)
        else:
            # A step that is run again after a crash takes the place of its own draft.
            own = [each.name for each in self._store.all() if each.drafted_by == self._run.id]
            name, entries = (
                own[0] if own else self._store.free_name(title),
                list(map(self._store.entry_of, runs)),
            )
            report = Report(name=name, title=title, entries=entries, drafted_by=self._run.id)
        if summary:
            report.summary, report.is_summary_edited = summary, False
        self._store.put(report)
        return report.name
