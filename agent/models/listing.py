"""Asks a server which models it has."""

import openai

from agent.models.endpoint import NO_KEY, Endpoint
from agent.models.failures import explain, status_of
from agent.models.headers import request_headers
from agent.models.types import ModelError

TIMEOUT_S = 10


def list_models(endpoint: Endpoint) -> list[str] | None:
    """None if the server keeps no list."""
    if not endpoint.provider.lists_models:
        return None
    try:
        with openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or NO_KEY,
            default_query=dict(endpoint.query),
            http_client=openai.DefaultHttpxClient(trust_env=not endpoint.loopback, follow_redirects=False),
            timeout=TIMEOUT_S,
            max_retries=0,
        ) as client:
            listed = client.models.list(extra_headers=request_headers(endpoint))
            return sorted(model.id for model in listed.data or [])
    except Exception as error:
        if status_of(error) in (404, 405, 501):
            return None
        raise explain(error, endpoint) from None


def only_model(endpoint: Endpoint) -> str:
    if not endpoint.provider.lists_models:
        raise ModelError(f"Set {endpoint.fields.model} to the name of your deployment.")
    names = list_models(endpoint)
    if names is None:
        return "default"  # a server with no list mostly has one model, and ignores the name
    if len(names) != 1:
        served = ", ".join(names[:12]) + (" and more" if len(names) > 12 else "")
        raise ModelError(
            f"Set {endpoint.fields.model}. {endpoint.address} serves {served or 'no model yet'}."
        )
    return names[0]
