"""The users of a shared server. A token is shown once; only its hash is kept."""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass

from sqlalchemy import Engine, case, insert, select, update
from sqlalchemy.exc import IntegrityError

from agent.errors import InputError, LimitError, NotFoundError
from agent.store.schema import users


def _hashed(token: str) -> str:
    # A token is 256 random bits, so it needs no salt and no slow hash.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class UserStore:
    engine: Engine

    def add(self, name: str) -> str:
        """Returns the token."""
        if not re.fullmatch(r"\w[\w.@+-]{0,99}", name):
            raise InputError("A user's name is up to 100 letters, digits and the marks . @ + - _")
        try:
            with self.engine.begin() as connection:
                connection.execute(insert(users).values(name=name, spent_until=0))
        except IntegrityError:
            raise InputError(f"{name} is a user already. `abacist user renew` gives a new token.") from None
        return self.renew(name)

    def renew(self, name: str) -> str:
        token = f"abacist_{secrets.token_urlsafe(32)}"
        self._set_hash(name, _hashed(token))
        return token

    def revoke(self, name: str) -> None:
        """Keeps the user, so that nobody else gets the name's data and sign-in stays required."""
        self._set_hash(name, None)

    def all(self) -> dict[str, bool]:
        """Each name, and whether it has a token."""
        with self.engine.connect() as connection:
            rows = connection.execute(select(users.c.name, users.c.token_hash).order_by(users.c.name))
            return {name: token_hash is not None for name, token_hash in rows}

    def exist(self) -> bool:
        with self.engine.connect() as connection:
            return connection.scalar(select(users.c.name).limit(1)) is not None

    def identify(self, token: str) -> str | None:
        with self.engine.connect() as connection:
            return connection.scalar(select(users.c.name).filter_by(token_hash=_hashed(token.strip())))

    def spend_request(self, name: str, per_minute: int) -> None:
        """A token bucket of a minute's requests. One statement, so it is exact across processes."""
        now, cost, until = time.time(), 60 / per_minute, users.c.spent_until
        affordable = update(users).filter_by(name=name).where(until <= now + 60 - cost)
        with self.engine.begin() as connection:
            spent = affordable.values(spent_until=case((until > now, until), else_=now) + cost)
            if not connection.execute(spent).rowcount:
                raise LimitError(f"The limit is {per_minute:,} requests a minute. Try again shortly.", cost)

    def _set_hash(self, name: str, token_hash: str | None) -> None:
        with self.engine.begin() as connection:
            if not connection.execute(
                update(users).filter_by(name=name).values(token_hash=token_hash)
            ).rowcount:
                raise NotFoundError(f"There is no user {name!r}.")
