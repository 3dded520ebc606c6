"""Settings, from the environment or a `.env` in the current folder."""

import os
from pathlib import Path
from typing import Literal

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from agent.errors import SetupError
from agent.records import Privacy


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, allow_inf_nan=False)

    api_key: SecretStr | None = Field(None, alias="OPENAI_API_KEY")
    base_url: str | None = Field(None, alias="OPENAI_BASE_URL")
    model: str | None = Field(None, alias="ABACIST_MODEL")
    model_timeout_s: float = Field(300, alias="ABACIST_MODEL_TIMEOUT_S", gt=0)
    privacy: Privacy = Field("default", alias="ABACIST_PRIVACY")
    home: Path = Field(default_factory=lambda: user_data_path("abacist"), alias="ABACIST_HOME")
    sandbox: Literal["auto", "docker", "bubblewrap"] = Field("auto", alias="ABACIST_SANDBOX")
    memory_mb: int = Field(2048, alias="ABACIST_MEMORY_MB", ge=256)
    cpus: float = Field(2, alias="ABACIST_CPUS", gt=0)
    timeout_s: float = Field(60, alias="ABACIST_TIMEOUT_S", gt=0)
    max_sandboxes: int = Field(4, alias="ABACIST_MAX_SANDBOXES", ge=1)
    runtime: str | None = Field(None, alias="ABACIST_RUNTIME")
    base_image: str | None = Field(None, alias="ABACIST_BASE_IMAGE")
    build_network: str | None = Field(None, alias="ABACIST_BUILD_NETWORK")
    docker_host: str | None = Field(None, alias="DOCKER_HOST")

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @classmethod
    def load(cls) -> "Settings":
        given = {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
        names = {field.alias for field in cls.model_fields.values()}
        try:
            return cls.model_validate({name: text for name, text in given.items() if name in names and text})
        except ValidationError as error:
            problem = error.errors()[0]
            raise SetupError(f"{problem['loc'][0]} is {problem['input']!r}. {problem['msg']}.") from None
