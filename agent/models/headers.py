"""The headers of a request to a model's server."""

import os

import openai

from agent.models.endpoint import NO_KEY, Endpoint
from agent.settings import api_root

Headers = dict[str, str | openai.Omit]


def request_headers(endpoint: Endpoint) -> Headers:
    # `api-version` is Azure's, whose gateways and private endpoints have addresses of their own.
    name = "api-key" if "api-version" in dict(endpoint.query) else endpoint.provider.key_header
    key = {name: endpoint.key} if name and endpoint.key else {}
    return {**_against_the_environment(endpoint), **endpoint.provider.headers, **key}


def _against_the_environment(endpoint: Endpoint) -> Headers:
    """The client adds headers from the environment. Like its key, they are for its own address alone."""
    if endpoint.given_url == api_root(os.environ.get("OPENAI_BASE_URL")):
        return {}
    custom = (line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines())
    names = map(str.lower, ["OpenAI-Organization", "OpenAI-Project", *custom])
    return {**dict.fromkeys(names, openai.omit), "authorization": f"Bearer {endpoint.key or NO_KEY}"}
