"""From settings to a chat model. Importing this loads neither LangChain nor llama.cpp."""

from collections.abc import Callable
from functools import lru_cache

from agent.models.embedded import engine, server, weights
from agent.models.endpoint import Endpoint
from agent.models.profile import ProfileName
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.types import Progress


def connect(settings: Settings, progress: Progress | None = None) -> ChatModel:
    """The model that the settings name. The embedded one is downloaded and started if need be.

    An exception raised by `progress`, such as `Cancelled`, stops a download.
    """
    if name := _embedded_name(settings):
        running = server.serve(name, progress or (lambda text, fraction: None))
        return _client(running, settings.model_timeout_s, settings.model_profile)
    return _client(Endpoint.configured(settings), settings.model_timeout_s, settings.model_profile)


def pending_download(settings: Settings) -> str | None:
    """What `connect` would download, in a sentence. Uses no network."""
    name = _embedded_name(settings)
    return weights.pending(name) if name else None


def describe_model(settings: Settings) -> str:
    """Which model the settings name, and where it runs. Uses no network."""
    if name := _embedded_name(settings):
        return f"{weights.choose(name).title}, embedded"
    endpoint = Endpoint.configured(settings)
    return f"{endpoint.model or 'the model served'} at {endpoint.address}"


def check_model(settings: Settings, cancelled: Callable[[], bool] | None = None) -> str:
    """Says that the model works, or raises `ModelError`. Sends no data and downloads nothing."""
    if _embedded_name(settings):
        state = pending_download(settings) or f"{describe_model(settings)}, is downloaded."
        return f"{state} It runs on {engine.describe()}."
    from agent.models.chat import OpenAIChat

    endpoint = Endpoint.configured(settings)
    model = OpenAIChat(endpoint, settings.model_timeout_s, settings.model_profile, retry=False)
    model.complete(
        [{"role": "user", "content": "Reply with the word OK."}], max_tokens=8, cancelled=cancelled
    )
    return f"{model.name} at {endpoint.address} answers."


def models_served(settings: Settings) -> list[str] | None:
    """The server's own list, or None if it keeps none."""
    from agent.models.listing import list_models

    return list_models(Endpoint.configured(settings))


def is_embedded(settings: Settings) -> bool:
    return _embedded_name(settings) is not None


def _embedded_name(settings: Settings) -> str | None:
    if settings.model in weights.MODELS:
        return settings.model
    return None if settings.model or settings.api_key or settings.base_url else "local"


@lru_cache(maxsize=16)
def _client(where: Endpoint | server.Running, timeout_s: float, profile: ProfileName | None) -> ChatModel:
    from agent.models.chat import OpenAIChat
    from agent.models.embedded.saved_prompts import EmbeddedChat

    if isinstance(where, Endpoint):
        return OpenAIChat(where, timeout_s, profile)
    return EmbeddedChat(where, timeout_s, profile)
