"""What a user can do to runs: start, pause, stop, revise and branch them."""

from itertools import pairwise
from typing import Any, get_args

from agent.errors import BusyError, InputError
from agent.records import Effort, Worded
from agent.store.runs import RunRow
from agent.tables.options import settled
from agent.workbench.again import files_behind
from agent.workbench.conversations import Conversations
from agent.workbench.definitions import Glossary
from agent.workbench.inputs import user_code, user_words
from agent.workbench.launch import Launcher
from agent.workbench.matching import TableShape, fit_tables
from agent.workbench.reading import ANSWERED, MAX_REVISIONS, RunReader, is_resumable
from agent.workbench.stored import Request, Standing
from agent.workbench.views import BranchPoint
from agent.workflow.replies import same_code, stated_assumptions
from agent.workflow.state import Options
from agent.workflow.task import Task, Trial, Turn, require_known_names

MAX_ATTEMPTS = 10
HISTORY_TURNS = 4
DISPUTED = "When this was first asked, a second calculation gave another result."


def given_code(code: str, options: Options, unattended: bool = False) -> dict[str, Any]:
    """The state that runs the user's code once, as it is."""
    once = options.model_copy(update={"effort": "quick", "max_attempts": 1, "review": False})
    once.unattended = unattended
    return {"options": once.model_dump(), "trials": [Trial(code=code).model_dump()], "given": True}


def is_disputed(request: Request, standing: Standing) -> bool:
    return standing.disputed or DISPUTED in request.state.get("warnings", [])


class Runs(RunReader):
    """Methods that start work return at once; `follow` or `wait` sees it through."""

    def __init__(self, launcher: Launcher, conversations: Conversations, glossary: Glossary) -> None:
        super().__init__(launcher.services, launcher.owner)
        self._launcher, self._conversations, self._glossary = launcher, conversations, glossary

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
        if follows and self._row(follows).conversation != conversation_id:
            raise InputError(f"Run {follows} belongs to another conversation.")
        require_known_names(conversation.dataset, self._launcher.privacy)
        options = Options(
            effort=effort,
            privacy=self._launcher.privacy,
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
        state = {"options": options.model_dump()}
        request = Request(kind="ask", task=task, state=state, follows=follows)
        return self._launcher.start(conversation_id, request)

    def execute(self, conversation_id: str, code: str) -> str:
        conversation = self._conversations.get(conversation_id)
        task = Task(question="Run a script", dataset=conversation.dataset)
        state = given_code(user_code(code), Options(checks=False, uses_model=False))
        request = Request(kind="exec", task=task, state=state)
        return self._launcher.start(conversation_id, request)

    def resume(
        self,
        run_id: str,
        *,
        approve: bool = False,
        code: str | None = None,
        reply: str | None = None,
        choose: int | None = None,
    ) -> str:
        """Go on with a run as its state and the user's word call for. Returns the run to follow."""
        if approve + (code is not None) + (reply is not None) + (choose is not None) > 1:
            raise InputError("Give only one of an approval, code, a reply and a choice.")
        row = self._row(run_id)
        standing = Standing(**row.standing)
        if row.status == "running":
            raise BusyError(f"Run {run_id} is still running.")
        if choose is not None:
            return self._choose(row, standing, choose)
        if row.status == "needs_input":
            self._decide(row, standing, approve, code, reply)
        elif code is not None:
            return self._rerun(row, standing, user_code(code))
        elif reply is not None:
            self._revise(row, standing, user_words(reply, "comment"))
        elif is_resumable(row.status, standing):
            self._launcher.reopen(row, row.command)
        return run_id

    def again(self, run_id: str) -> str:
        """A new run of an answer's code, on the data that its conversation holds now."""
        row = self._answered(run_id)
        request, standing = Request(**row.request), Standing(**row.standing)
        shapes = [TableShape.of(table) for table in request.task.dataset.tables]
        fit = fit_tables(shapes, self._conversations.get(row.conversation).dataset, standing.answer.code)
        if shapes[0].name not in fit.stand_ins:
            raise InputError(" ".join(["The data no longer fits this answer. Ask it anew.", *fit.changes]))
        task = request.task.model_copy(update={"dataset": fit.dataset, "stand_ins": fit.stand_ins})
        state = given_code(standing.answer.code, Options(**request.state["options"])) | {
            "guidance": standing.guidance,
            "warnings": [*fit.doubts, *[DISPUTED] * is_disputed(request, standing)],
            "changes": fit.changes,
            "outdated": request.state.get("outdated", []),
        }
        again = Request(kind="again", task=task, state=state, follows=request.follows, origin=row.id)
        return self._launcher.start(row.conversation, again, fit.changes)

    def cancel(self, run_id: str) -> None:
        """Once a result is shown, this ends its cross-check or its prose, and the result stays."""
        row = self._row(run_id)
        standing = Standing(**row.standing)
        if row.status == "needs_input" and standing.checking:
            self._launcher.reopen(row, {"stop": True, "at": standing.checkpoint})
        else:
            self._services.runs.cancel(row)

    def branch_points(self, run_id: str) -> list[BranchPoint]:
        return [BranchPoint(number=n, after=step) for n, (step, _) in enumerate(self._past(run_id), 1)]

    def branch(self, run_id: str, number: int, *, comment: str | None = None, review: bool = False) -> str:
        """A new run that keeps this one's steps up to a branch point. The old run stays as it is."""
        row, past = self._row(run_id), self._past(run_id)
        if not 1 <= number <= len(past):
            raise InputError(f"Run {run_id} has branch points 1 to {len(past)}, and no {number}.")
        step, state = past[number - 1]
        state["options"] |= {"review": review}
        if comment:
            # What was tried answered another wish, so it is neither chosen from nor counted.
            kept = {key: state[key] for key in ("options", "looks") if key in state}
            step, state = (
                "ground",
                kept | {"guidance": [*state.get("guidance", []), user_words(comment, "comment")]},
            )
            state["options"] |= {"uses_model": True, "checks": True, "max_attempts": Options().max_attempts}
            state["options"] |= {"cross_check": self._cross_check}
        changes = {"kind": "branch", "state": state, "after_step": step, "origin": run_id}
        return self._launcher.start(row.conversation, Request.model_validate(row.request | changes))

    @property
    def _cross_check(self) -> bool:
        return self._launcher.settings.cross_check == "on"

    def _choose(self, row: RunRow, standing: Standing, number: int) -> str:
        count = len(standing.answer.alternatives)
        if not count or row.status not in ANSWERED:
            raise InputError(f"Run {row.id} has no readings to choose between.")
        if not 1 <= number <= count:
            raise InputError(f"Run {row.id} has readings 1 to {count}, and no {number}.")
        if standing.fork is None:
            self._launcher.reopen(row, {"pick": number - 1, "at": standing.checkpoint})
            return row.id
        reading = (standing.fork.point.used, standing.fork.point.other)[number - 1]
        conversation = self._conversations.get(row.conversation)
        for place, source in files_behind(standing.fork, self._dataset(row), conversation):
            self._conversations.set_options(conversation.id, place, settled(source.options, reading))
        return self.again(row.id)

    def _decide(
        self, row: RunRow, standing: Standing, approve: bool, code: str | None, reply: str | None
    ) -> None:
        pending = standing.answer.pending
        assert pending is not None
        decision: dict[str, Any]
        if reply is not None:
            decision = {"reply": user_words(reply, "reply")}
        elif not approve and code is None:
            return
        elif pending.kind == "question":
            raise InputError(f"This run waits for a reply to: {pending.text}")
        else:
            decision = {"code": pending.text if code is None else user_code(code)}
        self._launcher.reopen(row, decision | {"at": standing.checkpoint})

    def _rerun(self, row: RunRow, standing: Standing, code: str) -> str:
        request = Request(**row.request)
        state = given_code(code, Options(**request.state["options"])) | {"guidance": standing.guidance}
        # A replay's doubts are about its data, which an edit does not change.
        state |= {key: request.state[key] for key in ("warnings", "changes") if key in request.state}
        if not same_code(code, standing.answer.code):
            state["outdated"] = stated_assumptions(standing.answer.code)
        edited = request.model_copy(
            update={"kind": "edit", "state": state, "after_step": None, "origin": row.id}
        )
        return self._launcher.start(row.conversation, edited)

    def _revise(self, row: RunRow, standing: Standing, comment: str) -> None:
        request = Request(**row.request)
        if row.status not in ANSWERED or standing.result is None:
            raise InputError(f"Run {row.id} has no result to write about, and waits for no reply.")
        if "strict" in (self._launcher.privacy, request.privacy):
            raise InputError("Under strict privacy no model sees the result, so none can revise the report.")
        if standing.revisions >= MAX_REVISIONS:
            raise InputError(f"This report has been revised {MAX_REVISIONS} times, which is the limit.")
        options = request.state["options"] | {"uses_model": True}
        self._launcher.reopen(row, {"comment": comment, "options": options, "at": standing.checkpoint})

    def _past(self, run_id: str) -> list[tuple[str, dict[str, Any]]]:
        """Each finished step that another followed, with the state that it left."""
        from agent.workbench.driver import thread_of

        snapshots = list(self._services.graph.get_state_history(thread_of(self._row(run_id).id)))[::-1]
        past = []
        for before, after in pairwise(snapshots):
            if not after.next:
                break
            if before.next != ("__start__",):
                past.append((before.next[0], after.values))
        return past

    def _history(self, run_id: str | None) -> list[Turn]:
        turns: list[Turn] = []
        while run_id and len(turns) < HISTORY_TURNS:
            row = self._row(run_id)
            request = Request(**row.request)
            turns.insert(0, _turn(request, Standing(**row.standing)))
            run_id = request.follows
        return turns


def check_question(question: str, effort: str, max_attempts: int) -> str:
    if effort not in get_args(Effort):
        raise InputError(f"The effort is {effort!r}; it must be quick or thorough.")
    if not 1 <= max_attempts <= MAX_ATTEMPTS:
        raise InputError(f"The cap on attempts is {max_attempts}; it must be from 1 to {MAX_ATTEMPTS}.")
    return user_words(question, "question")


def _turn(request: Request, standing: Standing) -> Turn:
    from agent.workflow.prose import ResultPart

    answer, shown = standing.answer, Worded.public("no answer")
    # What a model wrote with sample values in sight may quote them.
    blind = request.privacy == "strict" and request.kind == "ask"
    if standing.result:
        part = ResultPart(standing.result.model_copy(update={"value": answer.result}))
        doubts = [f"Doubt: {doubt}" for doubt in answer.doubts]
        shown = Worded(text="\n".join([part.render("default"), *doubts]), private=part.render("strict"))
    elif answer.code:
        shown = Worded.public("a chart")
    elif standing.prose:
        shown = Worded(text=standing.prose, private=standing.prose if blind else "")
    code = Worded(text=answer.code, private=answer.code if blind else "")
    return Turn(question=" ".join([answer.question, *standing.guidance]), code=code, result=shown)
