"""Where a model is served, and under which name."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from agent.models.providers import OTHER, Provider, provider_at
from agent.models.types import ModelError
from agent.settings import Settings, api_root

NO_KEY = "none"  # the client insists on one


@dataclass(frozen=True)
class FieldNames:
    """What the user knows these three as, so that an error can name the one to mend."""

    key: str
    url: str
    model: str


VARIABLES = FieldNames("OPENAI_API_KEY", "OPENAI_BASE_URL", "ABACIST_MODEL")
IN_APP = FieldNames(*(f"“{label}” in the app's Settings" for label in ("API key", "Base URL", "Model")))


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)
    model: str | None  # None: whichever one it serves
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # sent with every request
    provider: Provider = OTHER
    fields: FieldNames = VARIABLES
    given_url: str = field(default="", repr=False)  # as the settings have it, with its query

    @classmethod
    def configured(cls, settings: Settings) -> "Endpoint":
        fields = IN_APP if settings.is_chosen_in_app else VARIABLES
        key = settings.api_key.get_secret_value().strip() if settings.api_key else None
        if key and not (key.isascii() and key.isprintable()):
            raise ModelError(f"{fields.key} holds characters that no key has. Copy it again.")
        if not key and not settings.base_url:
            raise ModelError(
                f"ABACIST_MODEL is {settings.model!r}, but nothing says where it is served. "
                "Set OPENAI_API_KEY or OPENAI_BASE_URL, or use 'local' for the embedded model."
            )
        parts = _web_address(api_root(settings.base_url), fields)
        provider = provider_at(parts.geturl())
        path = parts.path or urlsplit(provider.url).path
        # Azure's portal gives an address that names the deployment.
        deployment = re.search(r"/deployments/([^/]+)$", path)
        return cls(
            f"{parts.scheme}://{parts.netloc}{path}",
            key,
            settings.model or (unquote(deployment[1]) if deployment else provider.default_model),
            tuple(parse_qsl(parts.query)),
            provider,
            fields,
            api_root(settings.base_url),
        )

    @property
    def address(self) -> str:
        """The URL without the parts that may hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback or ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost"


def _web_address(url: str, fields: FieldNames) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise ModelError(f"{fields.url} is not a web address. It should look like http://localhost:11434/v1.")
