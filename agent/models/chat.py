"""`ChatModel` for any OpenAI-compatible endpoint."""

import math
import time
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import openai
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from langsmith import tracing_context
from pydantic import SecretStr

from agent.errors import Cancelled
from agent.models.endpoint import Endpoint
from agent.models.failures import explain
from agent.models.profile import ProfileName, profile_of
from agent.models.stream import POLL_S, poll
from agent.models.streamed_reply import StreamedReply
from agent.models.types import ChatMessage, ContextOverflow, ModelError, Reply
from agent.types import Usage

CONNECT_TIMEOUT_S = 10
WHOLE_REPLY_TIMEOUTS = 3  # a reply that keeps coming may take this many times the time-out
NO_KEY = "none"  # the client insists on one


class _Refused(Exception):
    def __init__(self, names: set[str]) -> None:
        self.names = names


class _Client(ChatOpenAI):
    """Keeps two things that LangChain drops: that the model is thinking, and llama.cpp's running counts."""

    def _convert_chunk_to_generation_chunk(self, chunk: dict, *args: Any, **kwargs: Any) -> Any:
        converted: ChatGenerationChunk | None
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if converted:
            delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
            # LangChain merges these across chunks, which works for text and lists only.
            converted.message.additional_kwargs = {
                "thinking": str(delta.get("reasoning_content") or delta.get("reasoning") or ""),
                "timings": [chunk["timings"]] if chunk.get("timings") else [],
            }
        return converted


class OpenAIChat:
    def __init__(self, endpoint: Endpoint, timeout_s: float, profile: ProfileName | None = None) -> None:
        self.name = endpoint.model or _only_model(endpoint)
        self.profile = profile_of(self.name, profile)
        self._endpoint = replace(endpoint, model=self.name)
        self._timeout_s = timeout_s
        # What this endpoint has shown of itself so far.
        self._refused: set[str] = set()
        self._thinks = False
        self._starts_thinking = False
        self._llama_cpp = False
        self._client = _Client(
            model=self.name,
            base_url=endpoint.url,
            api_key=SecretStr(endpoint.key or NO_KEY),
            openai_proxy=None,
            http_async_client=openai.DefaultAsyncHttpxClient(trust_env=not endpoint.loopback),
            timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_S),
            stream_chunk_timeout=None,
            max_retries=2 if endpoint.loopback else 4,  # the only back-off there is; it heeds Retry-After
            use_responses_api=False,
            output_version="v0",
        )

    def complete(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        stop: Sequence[str] = (),
        on_text: Callable[[str], bool | None] | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Reply:
        spent = Usage()
        while True:
            wishes = self._wishes(max_tokens, temperature, stop)
            limited = "max_tokens" in wishes or "stop" in wishes
            reading = StreamedReply(max_tokens, stop, on_text, starts_thinking=self._starts_thinking)
            try:
                with closing(self._chunks(messages, wishes, cancelled or (lambda: False))) as chunks:
                    reading.read(chunks, leave_if_thinking=limited)
            except _Refused as refusal:
                self._refused |= refusal.names
                continue
            self._thinks |= reading.thought
            self._starts_thinking |= reading.visible.opened_unseen
            self._llama_cpp |= reading.timings is not None
            spent += reading.usage(messages)
            if limited and reading.thought and not reading.visible.text:
                continue  # the server would count the thinking against our limits, so ask without them
            if reading.finish_reason == "content_filter":
                raise ModelError(f"The content filter at {self._endpoint.address} withheld the reply.")
            return Reply(reading.visible.text, spent, reading.cut_off)

    def _wishes(self, max_tokens: int | None, temperature: float | None, stop: Sequence[str]) -> dict:
        wishes: dict[str, Any] = {"temperature": temperature, "stream_options": True}
        # A strong model may think unseen, so its limits are kept on this side.
        if self.profile.small and not self._thinks:
            wishes |= {"max_tokens": max_tokens, "stop": list(stop) or None}
        if self._llama_cpp:
            wishes["timings_per_token"] = True
        return {name: wish for name, wish in wishes.items() if wish is not None and name not in self._refused}

    def _chunks(
        self, messages: Sequence[ChatMessage], wishes: dict, cancelled: Callable[[], bool]
    ) -> Generator[AIMessageChunk | None]:
        """The reply as it comes, with None while nothing does."""
        started = heard = time.monotonic()
        asked = -math.inf
        with closing(poll(self._request(messages, wishes))) as chunks:
            while True:
                now = time.monotonic()
                if now - asked >= POLL_S:  # the flag may live in a database
                    asked = now
                    if cancelled():
                        raise Cancelled
                try:
                    chunk = next(chunks)
                except StopIteration:
                    return
                if chunk is not None:
                    heard = now
                if now - heard > self._timeout_s or now - started > self._timeout_s * WHOLE_REPLY_TIMEOUTS:
                    raise ModelError(
                        f"The model at {self._endpoint.address} timed out after {now - started:.0f} s. "
                        "If it is only slow, raise ABACIST_MODEL_TIMEOUT_S."
                    )
                yield chunk

    async def _request(self, messages: Sequence[ChatMessage], wishes: dict) -> AsyncIterator[AIMessageChunk]:
        # In the body itself, as LangChain would rename max_tokens to something that Ollama ignores.
        body = {name: wish for name, wish in wishes.items() if name != "stream_options"}
        try:
            with tracing_context(enabled=False):
                async for chunk in self._client.astream(
                    [(message["role"], message["content"]) for message in messages],
                    extra_body=body,
                    stream_usage="stream_options" in wishes,
                ):
                    yield chunk
        except Exception as error:
            failure = explain(error, self._endpoint)
            invalid = getattr(error, "status_code", None) in (400, 422)
            names = {name for name in wishes if name in str(error)}
            if invalid and names and not isinstance(failure, ContextOverflow):
                raise _Refused(names) from None
            raise failure from None


def _only_model(endpoint: Endpoint) -> str:
    try:
        with openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or NO_KEY,
            http_client=openai.DefaultHttpxClient(trust_env=not endpoint.loopback),
            timeout=CONNECT_TIMEOUT_S,
            max_retries=0,
        ) as client:
            names = sorted(model.id for model in client.models.list().data or [])
    except Exception as error:
        if getattr(error, "status_code", None) in (404, 405, 501):
            return "default"  # a server with no list mostly has one model, and ignores the name
        raise explain(error, endpoint) from None
    if len(names) != 1:
        served = ", ".join(names[:12]) + (" and more" if len(names) > 12 else "")
        raise ModelError(f"Set ABACIST_MODEL. {endpoint.address} serves {served or 'no model yet'}.")
    return names[0]
