"""What a user chose on the page. Only `KEPT` outlasts the server: a key is never written to disk."""

from dataclasses import dataclass

from pydantic import SecretStr

from agent.settings import Settings
from agent.types import Effort

KEPT = ("strict", "effort", "review")  # part of the stored format


@dataclass(frozen=True)
class ModelChoice:
    provider: str
    base_url: str | None = None
    model: str | None = None
    api_key: SecretStr | None = None

    def applied_to(self, settings: Settings) -> Settings:
        """All three are replaced together, so the environment's key reaches only its own endpoint."""
        chosen = {"base_url": self.base_url, "model": self.model, "api_key": self.api_key}
        return settings.model_copy(update=chosen)


@dataclass
class Preferences:
    model: ModelChoice | None = None  # None: as the environment says
    strict: bool = False
    effort: Effort = "quick"
    review: bool = False
    agreed_download: str | None = None

    def applied_to(self, settings: Settings) -> Settings:
        if self.model:
            settings = self.model.applied_to(settings)
        return settings.model_copy(update={"privacy": "strict"}) if self.strict else settings
