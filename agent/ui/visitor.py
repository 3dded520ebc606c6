"""Who is at the page, and what is theirs. All else on the page gets its desk from here."""

from functools import cache

import streamlit as st

from agent.analyst import Desk, Settings, describe_model
from agent.ui.preferences import KEPT, Preferences
from agent.ui.problems import guarded
from agent.ui.sessions import has_workers, is_shared, owner_of, workbench

WATCH_S = 3


def owner() -> str:
    user = owner_of(st.context.cookies)
    # A tab that reconnects gets its old state back, though someone else may have signed in since.
    if st.session_state.setdefault("owner", user) != user:
        st.session_state.clear()
    return user


def watch_sign_in() -> None:
    """A tab that nobody touches must also lose its contents on Sign out in another, or with its token."""
    if is_shared():
        _check_sign_in()


@st.fragment(run_every=WATCH_S)
@guarded()
def _check_sign_in() -> None:
    owner()


def preferences() -> Preferences:
    """Kept by the server and not by the tab, so that no reload or restart undoes strict privacy or review."""
    return _preferences_of(owner(), is_shared())


def prefer(name: str, value: object) -> None:
    chosen = preferences()
    setattr(chosen, name, value)
    workbench().desk(owner()).preferences.put("app", {each: getattr(chosen, each) for each in KEPT})


def settings() -> Settings:
    return preferences().applied_to(workbench().settings)


def model_in_use() -> str:
    return "the workers' model" if has_workers() else describe_model(settings())


def desk() -> Desk:
    if is_shared():
        return workbench().shared_desk(owner(), strict=preferences().strict)
    return workbench().desk(owner(), settings())


@cache
def _preferences_of(owner: str, shared: bool) -> Preferences:
    """A model that was chosen before the first user was added is left behind."""
    stored = workbench().desk(owner).preferences.all().get("app", {})
    return Preferences(**{name: stored[name] for name in KEPT if name in stored})
