"""Connections to PostgreSQL. The driver's own errors can quote a URL, so none of them is passed on."""

from typing import TYPE_CHECKING, Any

from agent.errors import SetupError
from agent.extras import require

if TYPE_CHECKING:
    from psycopg import Connection

SCHEMES = ("postgresql://", "postgres://")
OPTIONS: dict[str, Any] = {
    "connect_timeout": 10,
    "client_encoding": "utf8",
    "fallback_application_name": "abacist",
}
_CAUSES = {
    "password": "refused the user or the password",
    "pg_hba.conf": "does not let this user in from here",
    "does not exist": "has no such database or user",
    "too many": "has no connection to spare",
    "SSL": "could not agree on encryption",
}


def connect(url: str, what: str, *, autocommit: bool = False) -> "Connection[Any]":
    require("team", "PostgreSQL")
    import psycopg

    try:
        return psycopg.connect(url, autocommit=autocommit, **OPTIONS)
    except psycopg.OperationalError as error:
        cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), "does not answer")
    except (psycopg.Error, ValueError):
        cause = "has a URL that cannot be read; in a password, write @, / and % as %40, %2F and %25"
    raise SetupError(f"{what} {cause}.")
