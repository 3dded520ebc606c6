"""Settings, from the environment, a `.env` in the current folder, and the model saved in the app."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, Self

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from agent import saved_model
from agent.errors import SetupError
from agent.postgres import SCHEMES
from agent.types import Privacy
from sandbox.contract import SandboxConfig

OPENAI_URL = "https://api.openai.com/v1"
INSTALLED_IN = Path(__file__).parents[1]  # where `./run` is, and mostly the user's own .env
_KEY, _URL, _MODEL, _PRIVACY = "OPENAI_API_KEY", "OPENAI_BASE_URL", "ABACIST_MODEL", "ABACIST_PRIVACY"
# Libraries read these from the environment. A file's proxy serves HTTPS alone, where it cannot read a key.
_FOR_LIBRARIES = {
    "HTTPS_PROXY": ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"),
    "NO_PROXY": ("NO_PROXY", "no_proxy"),
    "HF_ENDPOINT": ("HF_ENDPOINT",),
    "HF_HOME": ("HF_HOME",),
}

_Source = Mapping[str, str | None]


class Settings(BaseModel):
    """The descriptions are the table in docs/settings.md."""

    model_config = ConfigDict(
        frozen=True, populate_by_name=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    api_key: SecretStr | None = Field(None, alias="OPENAI_API_KEY", description="the endpoint's key")
    base_url: str | None = Field(None, alias="OPENAI_BASE_URL", description="an OpenAI-compatible endpoint")
    model: str | None = Field(
        None,
        alias="ABACIST_MODEL",
        description="the model's name; with none of these three, the embedded model serves",
    )
    model_timeout_s: float = Field(
        300, alias="ABACIST_MODEL_TIMEOUT_S", gt=0, description="seconds that the model may stay silent"
    )
    model_profile: Literal["small", "full"] | None = Field(
        None,
        alias="ABACIST_MODEL_PROFILE",
        description="`small` or `full`; unset, a size in the model's name decides, else `full`",
    )
    cross_check: Literal["on", "off"] = Field(
        "on",
        alias="ABACIST_CROSS_CHECK",
        description="`off` skips the second calculation, and its model call",
    )
    privacy: Privacy = Field(
        "default", alias="ABACIST_PRIVACY", description="`strict` sends the model no value from the data"
    )
    home: Path = Field(
        default_factory=lambda: user_data_path("abacist"),
        alias="ABACIST_HOME",
        description="all stored data; unset, a folder such as `~/.local/share/abacist`",
    )
    sandbox: Literal["auto", "docker", "bubblewrap"] = Field(
        "auto", alias="ABACIST_SANDBOX", description="`docker` or `bubblewrap`; `auto` prefers Docker"
    )
    memory_mb: int = Field(
        2048, alias="ABACIST_MEMORY_MB", ge=256, description="memory for a sandbox, 256 at least"
    )
    cpus: float = Field(2, alias="ABACIST_CPUS", gt=0, description="CPUs for a sandbox; fractions work")
    timeout_s: float = Field(60, alias="ABACIST_TIMEOUT_S", gt=0, description="seconds for one attempt")
    max_sandboxes: int = Field(
        4, alias="ABACIST_MAX_SANDBOXES", ge=1, description="live sandboxes in a process; further work queues"
    )
    functions: Path | None = Field(
        None, alias="ABACIST_FUNCTIONS", description="a folder of Python files with the team's own functions"
    )
    runtime: str | None = Field(
        None, alias="ABACIST_RUNTIME", description="a container runtime, such as `runsc`"
    )
    base_image: str | None = Field(
        None,
        alias="ABACIST_BASE_IMAGE",
        description="the sandbox image's base, in place of `python:3.11-slim-bookworm`",
    )
    build_network: str | None = Field(
        None, alias="ABACIST_BUILD_NETWORK", description="that build's network, such as `host`"
    )
    docker_host: str | None = Field(None, alias="DOCKER_HOST", description="the engine, or Podman's socket")
    database_url: SecretStr | None = Field(
        None,
        alias="ABACIST_DATABASE_URL",
        description="`postgresql://…` for a team's records and checkpoints, in place of SQLite",
    )
    redis_url: SecretStr | None = Field(
        None,
        alias="ABACIST_REDIS_URL",
        description="`redis://…` or `rediss://…` sends runs to workers; needs the database URL",
    )
    sources: dict[str, SecretStr] = Field(
        {},
        alias="ABACIST_SOURCES",
        description="databases that may be read: `NAME=postgresql://…`, separated by spaces",
    )
    max_upload_mb: int = Field(
        200,
        alias="ABACIST_MAX_UPLOAD_MB",
        ge=1,
        description="for an API request, and a signed-in user's upload or snapshot",
    )
    requests_per_minute: int = Field(
        300,
        alias="ABACIST_REQUESTS_PER_MINUTE",
        ge=1,
        description="for each signed-in user, across the API and the app",
    )
    runs_per_user: int = Field(
        3,
        alias="ABACIST_RUNS_PER_USER",
        ge=1,
        description="at once for each signed-in user, queued ones included",
    )

    _is_chosen_in_app: bool = PrivateAttr(False)

    @property
    def is_chosen_in_app(self) -> bool:
        """Whether the model was chosen on the Settings page, whose fields an error should then name."""
        return self._is_chosen_in_app

    def with_model(
        self, base_url: str | None = None, model: str | None = None, api_key: SecretStr | None = None
    ) -> Self:
        """All three are replaced together, so the environment's key reaches only its own endpoint."""
        changed = self.model_copy(update={"base_url": base_url, "model": model, "api_key": api_key})
        changed._is_chosen_in_app = True
        return changed

    def with_model_of(self, other: "Settings") -> Self:
        changed = self.with_model(other.base_url, other.model, other.api_key)
        changed._is_chosen_in_app = other.is_chosen_in_app
        return changed

    def for_sandbox(self, folder: Path) -> SandboxConfig:
        return SandboxConfig(
            folder, self.sandbox, **self.model_dump(include=set(SandboxConfig.__dataclass_fields__))
        )

    def model_variables(self, *, with_key: bool) -> dict[str, str | None]:
        key = self.api_key.get_secret_value() if self.api_key and with_key else None
        return {_URL: self.base_url, _MODEL: self.model, _KEY: key}

    @field_validator("home", "functions")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(SCHEMES):
            raise ValueError("must start with postgresql://")
        return url

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, url: SecretStr | None, known: ValidationInfo) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("must start with redis:// or rediss://")
        if url and not known.data.get("database_url"):
            raise ValueError(
                "needs ABACIST_DATABASE_URL too, since workers share their records in PostgreSQL"
            )
        return url

    @field_validator("sources", mode="before")
    @classmethod
    def _named_urls(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        if not all(re.match(r"[\w-]+=postgres(ql)?://", pair) for pair in given.split()):
            raise ValueError("must be NAME=postgresql://… pairs, with spaces between them")
        return dict(pair.split("=", 1) for pair in given.split())

    @classmethod
    def load(
        cls, folders: Iterable[Path] = (), *, use_saved_model: bool = True, any_folder: bool = False
    ) -> "Settings":
        """`folders` hold the data. A `.env` in or above one of them can make privacy strict.

        `any_folder` is for a process that clients start anywhere. It falls back on the installation's `.env`.
        """
        names = {field.alias for field in cls.model_fields.values()}
        file = _read_dotenv(Path())
        if any_folder and not any(name.startswith("ABACIST_") or name == _URL for name in file):
            file = _read_dotenv(INSTALLED_IN) or file
        given = {**file, **os.environ}
        _pass_on_to_libraries(file)
        # A key alone does not outrank the saved choice: many shells have one, for other programs.
        names_endpoint = given.get(_URL) or (given.get(_MODEL) and given.get(_KEY))
        saved = saved_model.load() if use_saved_model and not names_endpoint else {}
        if saved:
            given[_URL], given[_MODEL] = saved.get(_URL), given.get(_MODEL) or saved.get(_MODEL)
        given[_KEY] = _key_for(given.get(_URL), [saved, os.environ, file])
        if given.get(_PRIVACY) in (None, "", "default") and (
            _is_strict(file) or _is_strict_around([Path.cwd(), INSTALLED_IN, *folders])
        ):
            given[_PRIVACY] = "strict"
        try:
            settings = cls.model_validate(
                {name: text for name, text in given.items() if name in names and text}
            )
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":  # one of the URLs above, which may hold a password
                raise SetupError(f"{problem['loc'][0]} {problem['ctx']['error']}.") from None
            raise SetupError(f"{problem['loc'][0]} is {problem['input']!r}. {problem['msg']}.") from None
        settings._is_chosen_in_app = bool(saved) and settings.model == saved.get(_MODEL)
        return settings


def api_root(base_url: str | None) -> str:
    address, mark, query = (base_url or OPENAI_URL).strip().partition("?")
    return address.rstrip("/").removesuffix("/chat/completions") + mark + query


def _read_dotenv(folder: Path) -> _Source:
    try:
        text = (folder / ".env").read_text("utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):  # a virtual environment may have that name
        return {}
    except UnicodeError:
        raise SetupError(f"The .env in {folder.absolute()} is not UTF-8 text. Save it as that.") from None
    written = dotenv_values(stream=io.StringIO(text), interpolate=False)
    for name in (_KEY, _URL, _MODEL, "HF_ENDPOINT", *_FOR_LIBRARIES["HTTPS_PROXY"]):
        # These go to a server, so a file could have any secret of the shell's sent to itself.
        if "${" in (written.get(name) or ""):
            raise SetupError(f"{name} in .env cannot use ${{…}}. Write its value out.")
    values = dotenv_values(stream=io.StringIO(text))
    for name in ("ABACIST_HOME", "ABACIST_FUNCTIONS"):
        if path := values.get(name):
            values[name] = str(folder / Path(path).expanduser())
    return values


def _pass_on_to_libraries(file: _Source) -> None:
    for name, spellings in _FOR_LIBRARIES.items():
        value = next(filter(None, map(file.get, spellings)), None)
        if value and not any(map(os.environ.get, spellings)):
            os.environ[name] = value


def _key_for(base_url: str | None, sources: Iterable[_Source]) -> str | None:
    """A key belongs to the address that its own source names, which is OpenAI's if that names none."""
    for source in sources:
        key = source.get(_KEY)
        if key == "" or (key and api_root(source.get(_URL)) == api_root(base_url)):
            return key
    return None


def _is_strict(source: _Source) -> bool:
    """A misspelt level was not meant as the default one."""
    return source.get(_PRIVACY) not in (None, "", "default")


def _is_strict_around(folders: Iterable[Path]) -> bool:
    places = {place for folder in map(Path.resolve, folders) for place in (folder, *folder.parents)}
    for path in (place / ".env" for place in places):
        try:
            text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
        except OSError:  # another account's
            continue
        # Most are other programs' files, and the parser would complain of their syntax.
        if _PRIVACY in text and _is_strict(dotenv_values(stream=io.StringIO(text))):
            return True
    return False
