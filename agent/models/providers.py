"""The services that the app offers by name, and what each needs beyond OpenAI's protocol."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    name: str
    url: str = ""
    domains: tuple[str, ...] = ()  # that it is known by, besides the host and port of `url`
    default_model: str | None = None
    lists_models: bool = True
    key_header: str | None = None  # where it wants the key, besides Authorization
    headers: dict[str, str] = field(default_factory=dict, hash=False)
    lasting_errors: tuple[str, ...] = ()  # codes that it sends with HTTP 429, though waiting will not help


PROVIDERS = (
    # DashScope sends the same code, in the same words, for a limit that passes within a minute.
    Provider(
        "OpenAI",
        "https://api.openai.com/v1",
        default_model="gpt-5.4-mini",
        lasting_errors=("insufficient_quota",),
    ),
    # Its list holds every model that could be deployed, and a request must name a deployment.
    Provider(
        "Azure OpenAI",
        "https://YOUR-RESOURCE.openai.azure.com/openai/v1",
        domains=("azure.com", "azure.us", "azure.cn"),
        lists_models=False,
        key_header="api-key",
    ),
    # Its list of models belongs to its own protocol, which needs both headers.
    Provider(
        "Anthropic",
        "https://api.anthropic.com/v1",
        key_header="x-api-key",
        headers={"anthropic-version": "2023-06-01"},
    ),
    Provider("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    Provider("DeepSeek", "https://api.deepseek.com", default_model="deepseek-flash"),
    Provider(
        "DashScope",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        domains=("dashscope-intl.aliyuncs.com",),
        default_model="qwen-plus",
    ),
    Provider("OpenRouter", "https://openrouter.ai/api/v1"),
    Provider("Ollama", "http://localhost:11434/v1"),
    Provider("LM Studio", "http://localhost:1234/v1"),
)
OTHER = Provider("Another OpenAI-compatible server")


def provider_at(url: str) -> Provider:
    parts = urlsplit(url)
    for provider in PROVIDERS:
        in_domain = f".{parts.hostname}".endswith(tuple(f".{domain}" for domain in provider.domains))
        if in_domain or parts.netloc.lower() == urlsplit(provider.url).netloc:
            return provider
    return OTHER
