"""Who is at the page, and what is theirs. All else in the app gets its desk from here."""

from functools import cache

import streamlit as st

from agent.analyst import LOCAL_USER, Desk, Settings, Workbench
from agent.errors import SetupError
from agent.ui.border import from_own_page, is_loopback
from agent.ui.preferences import Preferences


@cache
def workbench() -> Workbench:
    return Workbench(Settings.load())


def is_shared() -> bool:
    """Whether other computers can reach this server. If so, the page opens no path on it."""
    return not is_loopback(st.get_option("server.address") or "")


def owner() -> str:
    # A bare `streamlit run app.py` listens on every interface, with no Border in front of it.
    headers, address = st.context.headers, st.context.ip_address
    if "host" in headers and not (
        is_loopback(address or "localhost") and from_own_page(headers["host"], headers.get("origin"))
    ):
        raise SetupError("The app has no sign-in, so it serves only this computer, on localhost.")
    return LOCAL_USER


def preferences() -> Preferences:
    """Kept by the server and not by the tab, so that a reload never undoes strict privacy or review."""
    return _preferences_of(owner())


def settings() -> Settings:
    return preferences().applied_to(workbench().settings)


def desk() -> Desk:
    return workbench().desk(owner(), settings())


@cache
def _preferences_of(owner: str) -> Preferences:
    return Preferences()
