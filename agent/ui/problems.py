"""Shows an error as a message on the page, never as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from agent.errors import AbacistError
from agent.ui.sessions import SignedOutError, backend
from agent.ui.text import paragraphs


def show_problem(message: str) -> None:
    st.error(paragraphs(message), icon=":material/error:")


def own_error(error: Exception) -> str:
    return (
        f"Abacist met an error of its own ({type(error).__name__}). Your conversations are kept. "
        "Reload the page to try again; abacist.log tells where it happened."
    )


@contextmanager
def guarded() -> Iterator[None]:
    """Also a decorator, for fragments: they run outside the page's own guard."""
    try:
        yield
    except SignedOutError as error:
        show_problem(str(error))
        # The reload brings the sign-in form, and takes the user's data off the screen.
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
        st.stop()
    except AbacistError as error:
        show_problem(str(error))
    except Exception as error:
        backend().log_error("page_failed")
        show_problem(own_error(error))
