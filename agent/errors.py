"""Errors whose message is written for the user."""


class AbacistError(Exception):
    """Something the user can mend. The message names the cause, and is shown without a traceback."""


class InputError(AbacistError):
    """A file, question, name or option that cannot be used."""


class NotFoundError(InputError):
    """No such run, conversation or saved analysis belongs to this user."""


class BusyError(InputError):
    """Another run is in the way. Trying again later may work."""


class SetupError(AbacistError):
    """A setting, the model or the sandbox is not ready."""


class Cancelled(Exception):
    """The user stopped the run."""
