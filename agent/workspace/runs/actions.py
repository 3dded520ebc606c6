"""What a user can do to runs: start, pause, stop, revise and branch them."""

from collections.abc import Collection, Mapping
from itertools import pairwise

from agent.errors import BusyError, InputError
from agent.messages import Language, Message
from agent.store.run_record import MAX_REVISIONS, RunCommand, RunRecord, RunRequest
from agent.tables.options import with_reading
from agent.types import Effort, Redactable
from agent.workflow.explain.param_calls import with_values
from agent.workflow.generation.replies import same_code, stated_assumptions
from agent.workflow.state import Options, State
from agent.workflow.task import Task, Turn, require_known_names
from agent.workspace.data.confirmed import ConfirmedAnswers
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.definitions import Glossary
from agent.workspace.data.made_tables import MadeTables
from agent.workspace.data.versions import files_behind, withdrawn
from agent.workspace.inputs import check_code, check_question, check_values, check_words
from agent.workspace.replay.matching import TableShape, fit_tables
from agent.workspace.runs.rerunning import Investigation, neutral_code, user_code_state
from agent.workspace.runs.starting import RunStarter
from agent.workspace.runs.viewing import RunReader, own_chart
from agent.workspace.types import BranchPoint
from sandbox.contract import ChartForm

HISTORY_TURNS = 4


def _afresh(state: State, options: Options, guidance: list[str]) -> State:
    """For a question that has changed: its attempts go, and what was found out on the way stays."""
    parts = state.parts if options.privacy != "strict" else {}  # no plan could draw on them
    return State(options=options, looks=state.looks, parts=parts, guidance=guidance)


def _attended(options: Options) -> Options:
    """The user is at hand to read the doubts, even if the code comes from a replay."""
    return options.model_copy(update={"unattended": False})


class Runs(RunReader):
    """Methods that start work return at once; `follow` or `wait` sees it through."""

    def __init__(
        self,
        starter: RunStarter,
        conversations: Conversations,
        glossary: Glossary,
        confirmed: ConfirmedAnswers,
    ) -> None:
        super().__init__(starter.services, starter.executor, starter.owner)
        self._starter, self._conversations, self._glossary = starter, conversations, glossary
        self._confirmed = confirmed

    def ask(
        self,
        conversation_id: str,
        question: str,
        *,
        follows: str | None = None,
        effort: Effort = "quick",
        report: bool = True,
        max_attempts: int = 3,
        review: bool = False,
    ) -> str:
        question = check_question(question, effort, max_attempts)
        conversation = self._conversations.get(conversation_id)
        if follows and self._stored(follows).conversation != conversation_id:
            raise InputError(f"Run {follows} belongs to another conversation.")
        require_known_names(conversation.dataset, self._starter.privacy)
        options = Options(
            effort=effort,
            privacy=self._starter.privacy,
            max_attempts=max_attempts,
            review=review,
            report=report,
            cross_check=self._cross_check,
        )
        task = Task(
            question=question,
            dataset=conversation.dataset,
            history=self._history(follows),
            definitions=self._glossary.lines(conversation.dataset),
        )
        task.examples = self._confirmed.examples(
            [*(turn.question for turn in task.history), question], task.dataset
        )
        request = RunRequest(kind="ask", task=task, state=State(options=options), follows=follows)
        gone = withdrawn(*self._tables_then_and_now(self._stored(follows))) if follows else []
        replaced = [Message("data.replaced", name=name) for name in gone if name in conversation.files]
        return self._starter.start(conversation_id, request, replaced)

    def execute(self, conversation_id: str, code: str) -> str:
        conversation = self._conversations.get(conversation_id)
        task = Task(question="Run a script", dataset=conversation.dataset, language_code=Language.EN)
        state = user_code_state(check_code(code), Options(checks=False, uses_model=False))
        request = RunRequest(kind="exec", task=task, state=state)
        return self._starter.start(conversation_id, request)

    def resume(
        self,
        run_id: str,
        *,
        approve: bool = False,
        code: str | None = None,
        reply: str | None = None,
        choose: int | None = None,
    ) -> str:
        """Continues, edits or revises a run, by its status and the argument. Returns the run to follow."""
        if approve + (code is not None) + (reply is not None) + (choose is not None) > 1:
            raise InputError("Give only one of an approval, code, a reply and a choice.")
        run = self._stored(run_id)
        if reply is not None and run.can_be_steered:
            return self._steer(run, check_words(reply, "comment"))
        if run.status == "running":
            raise BusyError(f"Run {run_id} is still running.")
        if choose is not None:
            return self._choose(run, choose)
        if run.status == "needs_input":
            self._decide(run, approve, code, reply)
        elif code is not None:
            return self._rerun(run, check_code(code))
        elif reply is not None:
            self._revise(run, check_words(reply, "comment"))
        elif run.resumable:
            self._starter.reopen(run, run.command)
        return run_id

    def again(
        self, run_id: str, chosen: Collection[str] = (), values: Mapping[str, str] | None = None
    ) -> str:
        """A new run of an answer's code, on the data that its conversation holds now.

        A change in a column whose reading the user has just `chosen` is no doubt. With `values` for its
        params, no model writes the prose.
        """
        run = self.answered(run_id)
        shapes = [TableShape.of(table) for table in run.task.dataset.tables]
        fit = fit_tables(shapes, self._conversations.get(run.conversation).dataset, run.answer.code)
        if shapes[0].name not in fit.stand_ins:
            raise InputError(
                " ".join(["The data no longer fits this answer. Ask it anew.", *map(str, fit.changes)])
            )
        task = run.task.model_copy(update={"dataset": fit.dataset, "stand_ins": fit.stand_ins})
        state = Investigation.of(run).state(
            with_values(neutral_code(run), check_values(values or {}, [run.answer.code])),
            _attended(run.options).model_copy(update={"uses_model": False} if values else {}),
            guidance=run.guidance,
            warnings=[doubt for doubt in fit.doubts if getattr(doubt, "name", None) not in chosen],
            was_disputed=run.disputed,
            changes=fit.changes,
            outdated=run.state.outdated,
            functions_were=run.functions_version,
        )
        again = RunRequest(kind="again", task=task, state=state, follows=run.follows, origin=run.id)
        again.chart_forms = run.chart_forms
        return self._starter.start(run.conversation, again, fit.changes)

    def keep(self, run_id: str, name: str) -> None:
        """Makes the run's whole result `tables[name]` of its conversation."""
        run = self.answered(run_id)
        if not run.answered:
            raise InputError(f"Run {run_id} has not finished: its status is {run.status}.")
        folder = self._services.files.run_folder(run.conversation, run.id)
        MadeTables(self._conversations).keep_result(run, name, folder)

    def confirm(self, run_id: str) -> None:
        """Marks its answer as right, so that it serves as an example for like questions."""
        run = self.answered(run_id)
        if not run.answered:
            raise InputError(f"Run {run_id} has not finished: its status is {run.status}.")
        self._confirmed.add(run, run.answer.code)

    def keep_as_definition(self, run_id: str) -> None:
        """The correction that led to this answer, for the tables that its code reads."""
        from agent.workflow.explain.syntax import Program

        run = self.answered(run_id)
        if not run.correction:
            raise InputError(f"Run {run_id} follows no correction.")
        self._glossary.add_term(
            Program(run.answer.code, run.task.dataset).tables or run.task.dataset.tables, run.correction
        )

    def reform_chart(self, run_id: str, place: int, form: ChartForm) -> None:
        """Draws a described chart, or the one that a table is offered, in another form."""
        from agent.report.charts.choices import reformed

        run = self.answered(run_id)
        if (chart := own_chart(run, place)) is None:
            raise InputError("That chart was drawn by its code. Ask a follow-up to change it.")
        reformed(chart, form)
        run.chart_forms[place] = ChartForm(**form.model_dump(include=set(ChartForm.model_fields)))
        self._services.runs.store_request(run)

    def write_afresh(self, run_id: str) -> None:
        """Has the model write the prose of a run that was made without one."""
        run = self.answered(run_id)
        self._require_sight(run)
        self._starter.reopen(run, RunCommand(at=run.checkpoint, afresh=True))

    def summarise(self, run_id: str, report: str, title: str) -> str:
        """Starts a run beside that one, in which the model writes a report's summary."""
        run = self.answered(run_id)
        self._require_sight(run)
        question = f"{run.task.language.say('heading.summary')}: {title}"
        task = Task(question=question, dataset=run.task.dataset, language_code=run.task.language_code)
        state = State(options=Options(), drafting=True, report=report)
        return self._starter.start(run.conversation, RunRequest(kind="ask", task=task, state=state))

    def cancel(self, run_id: str) -> None:
        """Once a result is shown, this ends its cross-check or its prose, and the result stays."""
        run = self._stored(run_id)
        if run.status == "needs_input" and run.checking:
            self._starter.reopen(run, RunCommand(at=run.checkpoint, stop=True))
        else:
            self._services.runs.cancel(run)

    def branch_points(self, run_id: str) -> list[BranchPoint]:
        return [BranchPoint(number=n, after=step) for n, (step, _) in enumerate(self._past(run_id), 1)]

    def branch(self, run_id: str, number: int, *, comment: str | None = None, review: bool = False) -> str:
        """A new run that keeps this one's steps up to a branch point. The old run stays as it is."""
        run, past = self._stored(run_id), self._past(run_id)
        if not 1 <= number <= len(past):
            raise InputError(f"Run {run_id} has branch points 1 to {len(past)}, and no {number}.")
        step, state = past[number - 1]
        state.options.review = review
        if comment:
            # The comment changes the question, so the earlier attempts are dropped.
            anew = {"uses_model": True, "checks": True, "max_attempts": Options().max_attempts}
            options = state.options.model_copy(update=anew | {"cross_check": self._cross_check})
            guidance = [*state.guidance, check_words(comment, "comment")]
            step, state = "ground", _afresh(state, options, guidance)
        request = run.request(kind="branch", state=state, after_step=step, origin=run_id)
        return self._starter.start(run.conversation, request)

    @property
    def _cross_check(self) -> bool:
        return self._starter.settings.cross_check == "on"

    def _steer(self, run: RunRecord, comment: str) -> str:
        """Stops an investigation, and goes on from its finished steps in a new run."""
        from agent.workspace.runs.driver import thread_of

        self._services.runs.cancel(run)
        for _event in self.follow(run.id):
            pass
        state = State.model_validate(self._services.graph.get_state(thread_of(run.id)).values or run.state)
        state = _afresh(state, state.options, [*state.guidance, comment])
        request = self._stored(run.id).request(kind="branch", state=state, after_step="ground", origin=run.id)
        return self._starter.start(run.conversation, request)

    def _choose(self, run: RunRecord, number: int) -> str:
        count = len(run.answer.alternatives)
        if not count or not run.answered:
            raise InputError(f"Run {run.id} has no readings to choose between.")
        if not 1 <= number <= count:
            raise InputError(f"Run {run.id} has readings 1 to {count}, and no {number}.")
        if run.ambiguity is None:
            self._starter.reopen(run, RunCommand(at=run.checkpoint, pick=number - 1))
            self._confirmed.add(run, run.answer.alternatives[number - 1].code)
            return run.id
        reading = (run.ambiguity.point.used, run.ambiguity.point.other)[number - 1]
        conversation = self._conversations.get(run.conversation)
        for place, source in files_behind(run.ambiguity, run.task.dataset, conversation):
            self._conversations.set_options(conversation.id, place, with_reading(source.options, reading))
        return self.again(run.id, run.ambiguity.point.columns)

    def _decide(self, run: RunRecord, approve: bool, code: str | None, reply: str | None) -> None:
        pending = run.answer.pending
        assert pending is not None
        command = RunCommand(at=run.checkpoint)
        if reply is not None:
            command.reply = check_words(reply, "reply")
        elif not approve and code is None:
            return
        elif pending.kind == "cost":
            if not approve:
                raise InputError(f"This run waits for your approval or your reply: {pending.text}")
            command.go_on = True
        elif pending.kind == "question":
            raise InputError(f"This run waits for a reply to: {pending.text}")
        else:
            command.code = pending.text if code is None else check_code(code)
        self._starter.reopen(run, command)

    def _rerun(self, run: RunRecord, code: str) -> str:
        # A replay's doubts are about its data, which an edit does not change.
        kept = run.state.model_dump(include={"warnings", "changes", "was_disputed"})
        state = user_code_state(code, _attended(run.options), guidance=run.guidance, **kept)
        if not same_code(code, run.answer.code):
            state.outdated = stated_assumptions(run.answer.code)
        edited = run.request(kind="edit", state=state, after_step=None, origin=run.id)
        return self._starter.start(run.conversation, edited)

    def _revise(self, run: RunRecord, comment: str) -> None:
        if not run.answered or run.result is None:
            raise InputError(f"Run {run.id} has no result to write about, and waits for no reply.")
        self._require_sight(run)
        if run.revisions_left <= 0:
            raise InputError(f"This report has been revised {MAX_REVISIONS} times, which is the limit.")
        self._starter.reopen(run, RunCommand(at=run.checkpoint, comment=comment))

    def _require_sight(self, run: RunRecord) -> None:
        if "strict" in (self._starter.privacy, run.options.privacy):
            raise InputError("Under strict privacy no model sees the result, so none can revise the report.")

    def _past(self, run_id: str) -> list[tuple[str, State]]:
        """Each finished step that another followed, with the state that it left."""
        from agent.workspace.runs.driver import thread_of

        snapshots = list(self._services.graph.get_state_history(thread_of(self._stored(run_id).id)))[::-1]
        past = []
        for before, after in pairwise(snapshots):
            if not after.next:
                break
            if before.next != ("__start__",):
                past.append((before.next[0], State.model_validate(after.values)))
        return past

    def _history(self, run_id: str | None) -> list[Turn]:
        turns: list[Turn] = []
        while run_id and len(turns) < HISTORY_TURNS:
            run = self._stored(run_id)
            turns.insert(0, _turn(run))
            run_id = run.follows
        return turns


def _turn(run: RunRecord) -> Turn:
    from agent.workflow.generation.write_up import ResultPart

    answer, shown = run.answer, Redactable.public("no answer")
    # What a model wrote with sample values in sight may quote them.
    blind = run.options.privacy == "strict" and run.kind == "ask"
    if run.result:
        part = ResultPart(run.result.model_copy(update={"value": answer.result}))
        doubts = [f"Doubt: {doubt}" for doubt in run.english_doubts or answer.doubts]
        shown = Redactable(text="\n".join([part.render("default"), *doubts]), private=part.render("strict"))
    elif answer.code:
        shown = Redactable.public("a chart")
    elif run.prose:
        shown = Redactable(text=run.prose, private=run.prose if blind else "")
    code = Redactable(text=answer.code, private=answer.code if blind else "")
    return Turn(question=" ".join([answer.question, *run.guidance]), code=code, result=shown)
