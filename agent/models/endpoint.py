"""Where a model is served, and under which name."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from agent.models.types import ModelError
from agent.settings import Settings, api_root

DEFAULT_MODELS = {
    "api.openai.com": "gpt-5.4-mini",
    "api.deepseek.com": "deepseek-flash",
    "dashscope.aliyuncs.com": "qwen-plus",
    "dashscope-intl.aliyuncs.com": "qwen-plus",
}


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str | None = field(repr=False)
    model: str | None  # None: whichever one it serves

    @classmethod
    def configured(cls, settings: Settings) -> "Endpoint":
        key = settings.api_key.get_secret_value().strip() if settings.api_key else None
        if key and not (key.isascii() and key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        if not key and not settings.base_url:
            raise ModelError(
                f"ABACIST_MODEL is {settings.model!r}, but nothing says where it is served. "
                "Set OPENAI_API_KEY or OPENAI_BASE_URL, or use 'local' for the embedded model."
            )
        url = api_root(settings.base_url)
        return cls(url, key, settings.model or DEFAULT_MODELS.get(_host(url)))

    @property
    def address(self) -> str:
        """The URL without the parts that may hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def loopback(self) -> bool:
        host = _host(self.url)
        try:
            return ip_address(host).is_loopback or ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost"


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise ModelError("OPENAI_BASE_URL is not a web address. It should look like http://localhost:11434/v1.")
