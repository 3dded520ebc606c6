"""Names what went wrong with a request, and what to do about it."""

import re

import openai

from agent.models.endpoint import Endpoint
from agent.models.types import ContextOverflow, ModelError

_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window)|(prompt|input) is too long|range of input length|too many tokens",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(r"(model|deployment).{0,200}(not.?found|not exist)|(unknown|invalid) model", re.I)


def explain(error: Exception, endpoint: Endpoint) -> ModelError:
    where, said = endpoint.address, _server_words(error, endpoint)
    status = getattr(error, "status_code", None)
    evidence = f"{said} {getattr(error, 'code', '')}"
    if status in (401, 403) and not endpoint.key:
        return ModelError(
            f"{where} needs an API key. Set OPENAI_API_KEY in the same place as OPENAI_BASE_URL, "
            f"both in the environment or both in .env: a key from elsewhere is not sent. It said: {said}"
        )
    if status == 401:
        # Servers quote the key, whole or in part, so their words are left out.
        return ModelError(f"{where} refused the API key. Check OPENAI_API_KEY.")
    if status == 403:
        return ModelError(f"{where} denied access. Check OPENAI_API_KEY and what it may use. It said: {said}")
    if status == 402 or "insufficient_quota" in evidence:
        return ModelError(f"The account at {where} has no credit or quota left.")
    if status == 429:
        return ModelError(
            f"The rate limit at {where} was reached, and waiting did not help. Try again later."
        )
    if status == 413 or _OVERFLOW.search(evidence):
        return ContextOverflow(f"The prompt is longer than the model's context. {where} said: {said}")
    if _UNKNOWN_MODEL.search(evidence):
        return ModelError(f"{where} has no model named {endpoint.model!r}. Check ABACIST_MODEL.")
    if status in (404, 405):
        return ModelError(f"{where} has no chat API. Check OPENAI_BASE_URL, which mostly ends in /v1.")
    if status:
        problem = "failed" if status >= 500 else "refused the request"
        return ModelError(f"The model at {where} {problem} (HTTP {status}): {said}")
    if isinstance(error, openai.APIConnectionError):
        return ModelError(
            f"The connection to the model at {where} failed ({said}). "
            "Check OPENAI_BASE_URL, and that the server is running."
        )
    return ModelError(f"The model at {where} did not complete its reply: {said}")


def _server_words(error: Exception, endpoint: Endpoint) -> str:
    body = getattr(error, "body", None)
    words = body.get("message", body) if isinstance(body, dict) else body
    text = " ".join(str(words or str(error.__cause__ or "") or error).split()) or type(error).__name__
    if endpoint.key:
        # A stand-in key such as "x" is also a part of ordinary words.
        edge = "" if len(endpoint.key) >= 8 else r"\b"
        text = re.sub(edge + re.escape(endpoint.key) + edge, "[key]", text)
    return text[:300]
