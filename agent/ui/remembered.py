"""What is remembered of the user's business: the buttons that add to it, its list, and the model's score."""

import streamlit as st

from agent.errors import Cancelled
from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.ui.chat.consent import unagreed_download
from agent.ui.job import Job, show_job
from agent.ui.problems import guarded
from agent.ui.text import bullets, clipped
from agent.ui.visitor import workspace
from agent.workspace.scoring import Score, summary


def offer_remembering(run: RunRecord) -> None:
    own = workspace()
    with st.container(horizontal=True, vertical_alignment="center"), guarded():
        if own.confirmed.holds(run):
            st.markdown(
                ":green-badge[:material/verified: Confirmed: like questions will follow it]", width="content"
            )
            st.button(
                "Undo", f"unconfirm-{run.id}", type="tertiary", on_click=guarded()(own.forget), args=(run.id,)
            )
        else:
            st.button(
                "This is right",
                f"confirm-{run.id}",
                help="Its question and code become an example for like questions.",
                icon=":material/thumb_up:",
                type="tertiary",
                on_click=guarded()(own.runs.confirm),
                args=(run.id,),
            )
        if run.correction in own.glossary.lines(run.task.dataset):
            st.markdown(":green-badge[:material/menu_book: Kept as a definition]", width="content")
        elif run.correction:
            st.button(
                f"Keep “{escape(clipped(run.correction, 50))}” as a definition",
                f"define-{run.id}",
                help="It goes to the model with every question on tables with these columns.",
                icon=":material/menu_book:",
                type="tertiary",
                on_click=guarded()(own.runs.keep_as_definition),
                args=(run.id,),
            )


def show_remembered() -> None:
    st.title("Remembered", anchor=False)
    own = workspace()
    if not (kept := own.remembered()):
        st.info("Nothing is remembered. Choose **This is right** under an answer.", icon=":material/school:")
        return
    st.markdown("These go to the model with your later questions on tables with the same columns.")
    for each in kept:
        with st.container(border=True, horizontal=True, wrap=False):
            with st.container(gap="xxsmall"):
                st.markdown(escape(each.text))
                kind = "Confirmed answer" if each.kind == "confirmed" else "Definition"
                st.caption(escape(" · ".join([kind, *each.tables])))
                if each.code:
                    st.expander("Code", type="compact").code(each.code, wrap_lines=True)
            st.button(
                "Forget",
                f"forget-{each.id}",
                type="tertiary",
                on_click=guarded()(own.forget),
                args=(each.id,),
            )
    if any(each.kind == "confirmed" for each in kept) and not unagreed_download():
        _show_score()


def _show_score() -> None:
    st.subheader("Is this model good enough?", anchor=False)
    evaluator = workspace().evaluator
    job: Job[Score] | None = st.session_state.get("scoring")
    if job and not job.outcome.done():
        show_job(job)
        return
    if st.button("Ask the confirmed questions again", type="primary", help="Each without its own example."):
        st.session_state.scoring = Job("Starting", lambda progress: evaluator.score(progress=progress))
        st.rerun()
    if job and not isinstance(job.outcome.exception(), Cancelled):
        score = job.outcome.result()
        st.markdown(
            bullets(f"{name.capitalize()}: {value}" for name, value in summary(score.outcomes).items())
        )
        st.dataframe([{"Question": each.question, "Result": each.verdict} for each in score.outcomes])
        st.caption(
            bullets(
                [f"Model: {score.versions.get('model', '')}", *(f"Skipped {line}" for line in score.skipped)]
            )
        )
