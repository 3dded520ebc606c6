"""The current user, with their preferences and workspace. The page gets its workspace only here."""

from functools import cache

import streamlit as st

from agent.models.connect import describe_model
from agent.settings import Settings
from agent.ui.problems import guarded
from agent.ui.sessions import backend, has_workers, is_shared, owner_of
from agent.ui.settings.preferences import KEPT, Preferences
from agent.workspace.workspace import Workspace

WATCH_S = 3


def owner() -> str:
    user = owner_of(st.context.cookies)
    # A tab that reconnects gets its old state back, though someone else may have signed in since.
    if st.session_state.setdefault("owner", user) != user:
        st.session_state.clear()
    return user


def watch_sign_in() -> None:
    """Clears an idle tab when its user signs out in another tab, or their token is revoked."""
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
    backend().workspace(owner()).preferences.put("app", {each: getattr(chosen, each) for each in KEPT})


def settings() -> Settings:
    return preferences().applied_to(backend().settings)


def model_in_use() -> str:
    return "the workers' model" if has_workers() else describe_model(settings())


def workspace() -> Workspace:
    if is_shared():
        return backend().shared_workspace(owner(), strict=preferences().strict)
    return backend().workspace(owner(), settings())


@cache
def _preferences_of(owner: str, shared: bool) -> Preferences:
    """`shared` is in the cache key, to drop a model that was chosen before the first user was added."""
    stored = backend().workspace(owner).preferences.all().get("app", {})
    return Preferences(**{name: stored[name] for name in KEPT if name in stored})
