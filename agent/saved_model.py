"""The model that was chosen in the app, kept in the user's configuration folder for every front end."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values, set_key
from platformdirs import user_config_path

from agent.errors import SetupError


def path() -> Path:
    return user_config_path("abacist") / "model.env"


def load() -> dict[str, str | None]:
    try:
        with path().open(encoding="utf-8-sig") as file:
            return dotenv_values(stream=file, interpolate=False)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeError) as error:
        raise SetupError(f"The saved choice of model, {path()}, cannot be read: {error}") from None


def save(variables: Mapping[str, str | None]) -> None:
    """Replaces the file in one step, so that a key never stands beside another provider's address."""
    try:
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path().parent) as folder:
            draft = Path(folder, path().name)
            draft.touch(mode=0o600)
            for name, value in variables.items():
                if value:
                    set_key(draft, name, value)
            draft.replace(path())
    except OSError as error:
        raise SetupError(f"The choice of model could not be saved in {path()}: {error.strerror}.") from None
