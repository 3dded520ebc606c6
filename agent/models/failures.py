"""Explains a failed request in the provider's own words, and says whether to send it again."""

import re
from collections.abc import Sequence
from typing import Any

import httpx2
import openai

from agent.models.endpoint import VARIABLES, Endpoint
from agent.models.types import ContextOverflow, ModelError

# Seconds before each further try. Most rate limits are counted by the minute, so these add up to one.
BUSY_WAITS = (1, 2, 4, 8, 16, 32)
BROKEN_WAITS = (0.5, 1, 2, 4)
LONGEST_WAIT_S = 120
MOST_WORDS_CHARACTERS = 600

_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window)|(prompt|input) is too long|range of input length"
    r"|too many tokens(?! per)|request too large",
    re.IGNORECASE,
)


def explain(error: Exception, endpoint: Endpoint) -> ModelError:
    """The status says what to check. Providers mean different things by it, so their words always follow."""
    status, fields, where = status_of(error), endpoint.fields, endpoint.address
    words = provider_words(error, endpoint)
    if isinstance(error, openai.APIConnectionError):
        return ModelError(
            f"The connection to the model at {where} failed ({words}). "
            f"Check {fields.url}, and that the server is running."
        )
    said = f"It said: {words}"
    if status in (401, 403) and not endpoint.key:
        cure = f"Fill in {fields.key}."
        if fields == VARIABLES:
            cure = (
                "Set OPENAI_API_KEY in the same place as OPENAI_BASE_URL, both in the environment "
                "or both in .env: a key from elsewhere is not sent."
            )
        return ModelError(f"{where} needs an API key. {cure} {said}")
    if _is_overflow(error):
        return ContextOverflow(f"The prompt is longer than the model at {where} takes. {said}")
    problem = {
        401: f"refused the API key. Check {fields.key}.",
        402: "wants payment.",
        403: f"denied access. Check {fields.key}, and what it may use.",
        404: f"did not find what was asked for. Check {fields.model} and {fields.url}.",
        405: f"takes no such request. Check {fields.url}, which mostly ends in /v1.",
        429: "reached a limit (HTTP 429).",
        None: "did not complete its reply.",
    }.get(status) or f"{'failed' if (status or 0) >= 500 else 'refused the request'} (HTTP {status})."
    return ModelError(f"{where} {problem} {said}")


def wait_before_retry(error: Exception, endpoint: Endpoint, retries: int) -> float | None:
    """Seconds to wait when the request has been sent again `retries` times already, or None to give up."""
    headers = error.response.headers if isinstance(error, openai.APIStatusError) else httpx2.Headers()
    waits = _waits_for(error, endpoint)
    if retries >= len(waits) or headers.get("x-should-retry") == "false":
        return None
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", asked := headers.get(name, "")):
            return float(asked) * unit if float(asked) * unit <= LONGEST_WAIT_S else None
    return waits[retries]


def is_silence(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, httpx2.ReadTimeout) or is_silence(error.__cause__))


def status_of(error: Exception) -> int | None:
    """An error inside a stream comes after HTTP 200, and may give its status as its code."""
    code = str(getattr(error, "status_code", None) or _details(error).get("code"))
    return int(code) if re.fullmatch(r"[345]\d\d", code) else None


def provider_words(error: Exception, endpoint: Endpoint) -> str:
    details = _details(error)
    metadata = details.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # what OpenRouter was told
    own = details.get("message") or details.get("detail") or getattr(error, "body", None)
    text = f"{own or str(error.__cause__ or '') or error} {upstream or ''}"
    return _without_key(" ".join(text.split()), endpoint.key)[:MOST_WORDS_CHARACTERS] or type(error).__name__


def _waits_for(error: Exception, endpoint: Endpoint) -> Sequence[float]:
    status = status_of(error)
    if not isinstance(error, openai.APIError) or is_silence(error) or _is_overflow(error):
        return ()
    if status in (429, 503, 529):
        return () if _details(error).get("code") in endpoint.provider.lasting_errors else BUSY_WAITS
    if status is None or status in (408, 409) or status >= 500:
        return BROKEN_WAITS[:2] if endpoint.loopback else BROKEN_WAITS
    return ()


def _is_overflow(error: Exception) -> bool:
    return status_of(error) == 413 or bool(_OVERFLOW.search(str(getattr(error, "body", ""))))


def _details(error: Exception) -> dict[str, Any]:
    body = getattr(error, "body", None)
    if isinstance(body, list) and body and isinstance(body[0], dict):  # Gemini sends a list of one
        body = body[0].get("error")
    return body if isinstance(body, dict) else {}


def _without_key(text: str, key: str | None) -> str:
    """Servers quote a key whole, or by its ends. A stand-in such as "x" is also a part of ordinary words."""
    if not key:
        return text
    if len(key) < 8:
        return re.sub(rf"\b{re.escape(key)}\b", "[key]", text)
    start, end = re.escape(key[:8]), re.escape(key[-4:])
    return re.sub(rf"{start}[\w*-]*|[\w-]*[*.…]{{2,}}{end}\b", "[key]", text.replace(key, "[key]"))
