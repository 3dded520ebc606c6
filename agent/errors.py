"""Errors whose message is written for the user."""


class AbacistError(Exception):
    """Something the user can mend. The message names the cause, and is shown without a traceback."""


class InputError(AbacistError):
    """A file, question, name or option that cannot be used."""


class NotFoundError(InputError):
    """No such run, conversation or saved analysis belongs to this user."""


class BusyError(InputError):
    """Another run is in the way. Trying again later may work."""


class LimitError(BusyError):
    """The user has used up an allowance, for about `seconds`."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class TooLargeError(InputError):
    def __init__(self, what: str, limit_mb: int) -> None:
        super().__init__(f"{what} is larger than {limit_mb:,} MB, which is this server's limit.")


class SetupError(AbacistError):
    """A setting, the model or the sandbox is not ready."""


class Cancelled(Exception):
    """The user stopped the run."""
