"""What a user chose on the page. `KEPT` is stored in the home, and the model in `agent.saved_model`."""

from dataclasses import dataclass

from agent.settings import Settings
from agent.types import Effort

KEPT = ("strict", "effort", "review")  # part of the stored format


@dataclass
class Preferences:
    model: Settings | None = None  # the settings with the model that was chosen since the start
    strict: bool = False
    effort: Effort = "quick"
    review: bool = False
    agreed_download: str | None = None

    def applied_to(self, started_with: Settings) -> Settings:
        settings = started_with.with_model_of(self.model) if self.model else started_with
        return settings.model_copy(update={"privacy": "strict"}) if self.strict else settings
