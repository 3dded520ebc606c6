"""Which browsers are signed in. A cookie holds a key of its own, so the API's token never travels in one."""

import secrets
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from agent.backend import LOCAL_USER, Backend
from agent.errors import AbacistError
from agent.settings import Settings
from agent.workspace.workspace import Workspace

COOKIE = "abacist_session"
LIFETIME_S = 30 * 24 * 3600
MOST_PER_TOKEN = 20


class SignedOutError(AbacistError):
    def __init__(self) -> None:
        super().__init__("You are signed out. Reload the page to sign in.")


@dataclass(frozen=True)
class _Session:
    token: str
    ends: float


_sessions: dict[str, _Session] = {}
_changing = threading.Lock()


@cache
def backend() -> Backend:
    return Backend(Settings.load())


def is_shared() -> bool:
    """Asked every time: the first user may be added while the app runs."""
    return backend().users.exist()


def has_workers() -> bool:
    """Workers answer with the model that they were started with."""
    return backend().settings.redis_url is not None


def can_choose_model() -> bool:
    return not (is_shared() or has_workers())


def sign_in(token: str) -> str | None:
    """The cookie's value, or None if the token is nobody's."""
    if backend().users.identify(token) is None:
        return None
    key, token = secrets.token_urlsafe(32), token.strip()
    with _changing:
        _sessions[key] = _Session(token, time.time() + LIFETIME_S)
        for oldest in [each for each in _sessions if _sessions[each].token == token][:-MOST_PER_TOKEN]:
            del _sessions[oldest]
    return key


def sign_out(cookies: Mapping[str, str]) -> None:
    with _changing:
        _sessions.pop(cookies.get(COOKIE, ""), None)


def owner_of(cookies: Mapping[str, str]) -> str:
    """The token is looked up afresh, so that revoking it also ends the pages that are open."""
    if not is_shared():
        return LOCAL_USER
    session = _sessions.get(cookies.get(COOKIE, ""))
    if session and time.time() < session.ends and (user := backend().users.identify(session.token)):
        return user
    raise SignedOutError


def workspace_of(cookies: Mapping[str, str]) -> Workspace:
    """For a request that is not the page's. It counts towards a user's rate."""
    workspace = backend().shared_workspace(owner_of(cookies)) if is_shared() else backend().workspace()
    if workspace.quota:
        workspace.quota.spend_request()
    return workspace
