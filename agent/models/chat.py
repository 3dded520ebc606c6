"""`ChatModel` for any OpenAI-compatible endpoint."""

import math
import ssl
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
from agent.models.endpoint import NO_KEY, Endpoint
from agent.models.failures import explain, is_silence, provider_words, status_of, wait_before_retry
from agent.models.headers import request_headers
from agent.models.listing import only_model
from agent.models.profile import ProfileName, profile_of
from agent.models.stream import POLL_S, poll
from agent.models.streamed_reply import StreamedReply
from agent.models.types import ChatMessage, ContextOverflow, ModelError, Prefix, Reply
from agent.types import Usage

CONNECT_TIMEOUT_S = 10
WHOLE_REPLY_TIMEOUTS = 3  # a reply that keeps coming may take this many times the time-out


class _RequestFailed(Exception):
    """Tells the client's errors from those of the caller's own callbacks."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class _Client(ChatOpenAI):
    """Keeps what LangChain drops: thinking, a refusal, and llama.cpp's running counts."""

    def _convert_chunk_to_generation_chunk(self, chunk: dict, *args: Any, **kwargs: Any) -> Any:
        converted: ChatGenerationChunk | None
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if converted:
            delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
            # LangChain merges these across chunks, which works for text and lists only.
            converted.message.additional_kwargs = {
                "thinking": str(delta.get("reasoning_content") or delta.get("reasoning") or ""),
                "refusal": str(delta.get("refusal") or ""),
                "timings": [chunk["timings"]] if chunk.get("timings") else [],
            }
        return converted


def _trusting_none() -> ssl.SSLContext:
    """For a client that speaks no TLS: loading the system's certificates would delay every run."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _http_client(endpoint: Endpoint) -> openai.DefaultAsyncHttpxClient:
    # A redirect would take the prompt, and a key in the provider's own header, to another address.
    try:
        verify = _trusting_none() if endpoint.url.startswith("http://") else True
        return openai.DefaultAsyncHttpxClient(
            trust_env=not endpoint.loopback, follow_redirects=False, verify=verify
        )
    except ValueError:  # its words would quote the address, password and all
        raise ModelError(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a kind of proxy that cannot be used. "
            "Begin it with http://, https:// or socks5://."
        ) from None


class OpenAIChat:
    def __init__(
        self,
        endpoint: Endpoint,
        timeout_s: float,
        profile: ProfileName | None = None,
        *,
        retry: bool = True,
        extra_body: dict[str, Any] | None = None,
    ) -> None:
        self.name = endpoint.model or only_model(endpoint)
        self.profile = profile_of(self.name, profile)
        self._endpoint = replace(endpoint, model=self.name)
        self._timeout_s, self._retry = timeout_s, retry
        self._extra_body = extra_body or {}
        # What this endpoint has shown of itself so far.
        self._refused: set[str] = set()
        self._thinks = False
        self._starts_thinking = False
        self._llama_cpp = False
        self._client = _Client(
            model=self.name,
            base_url=endpoint.url,
            api_key=SecretStr(endpoint.key or NO_KEY),
            default_query=dict(endpoint.query),
            openai_proxy=None,
            # Unused, but built if it is not given.
            http_client=openai.DefaultHttpxClient(trust_env=False, verify=_trusting_none()),
            http_async_client=_http_client(endpoint),
            http_socket_options=(),  # they would not reach our own client, and bring a false warning
            # Any byte ends a silence, so the comments that keep a stream alive do too.
            timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_S, read=timeout_s),
            stream_chunk_timeout=None,
            max_retries=0,  # its own retries end within seconds, and miss errors inside a stream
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
        on_wait: Callable[[str], None] | None = None,
        prefix: Prefix | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Reply:
        spent, retries, cancelled = Usage(), 0, cancelled or (lambda: False)
        while True:
            wishes = self._wishes(max_tokens, temperature, stop)
            limited = "max_tokens" in wishes or "stop" in wishes
            reading = StreamedReply(max_tokens, stop, on_text, starts_thinking=self._starts_thinking)
            try:
                with closing(self._chunks(messages, wishes, cancelled)) as chunks:
                    reading.read(chunks, leave_if_thinking=limited)
            except _RequestFailed as failed:
                if self._learn_refusals(failed.error, wishes):
                    continue
                wait = wait_before_retry(failed.error, self._endpoint, retries) if self._retry else None
                if wait is None or (on_text and reading.visible.text):  # what was heard cannot be taken back
                    raise self._failure(failed.error) from None
                if on_wait:
                    words = provider_words(failed.error, self._endpoint)
                    on_wait(f"Asking the model again in {math.ceil(wait)} s: {words}")
                _sleep(wait, cancelled)
                retries += 1
                continue
            self._thinks |= reading.thought
            self._starts_thinking |= reading.visible.opened_unseen
            self._llama_cpp |= reading.timings is not None
            spent += reading.usage(messages)
            if limited and reading.thought and not reading.visible.text:
                continue  # the server would count the thinking against our limits, so ask without them
            if reading.finish_reason == "content_filter":
                raise ModelError(f"The content filter at {self._endpoint.address} withheld the reply.")
            if reading.refusal:
                raise ModelError(
                    f"The model at {self._endpoint.address} declined. It said: {reading.refusal}"
                )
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
        started, asked = time.monotonic(), -math.inf
        with closing(poll(self._request(messages, wishes))) as chunks:
            while True:
                now = time.monotonic()
                if now - asked >= POLL_S:  # the flag may live in a database
                    asked = now
                    if cancelled():
                        raise Cancelled
                if now - started > self._timeout_s * WHOLE_REPLY_TIMEOUTS:
                    raise self._timed_out(now - started)
                try:
                    yield next(chunks)
                except StopIteration:
                    return

    async def _request(self, messages: Sequence[ChatMessage], wishes: dict) -> AsyncIterator[AIMessageChunk]:
        # In the body itself, as LangChain would rename max_tokens to something that Ollama ignores.
        body = {name: wish for name, wish in wishes.items() if name != "stream_options"}
        try:
            with tracing_context(enabled=False):
                async for chunk in self._client.astream(
                    [(message["role"], message["content"]) for message in messages],
                    extra_body=body | self._extra_body,
                    extra_headers=request_headers(self._endpoint),
                    stream_usage="stream_options" in wishes,
                ):
                    yield chunk
        except Exception as error:
            raise _RequestFailed(error) from None

    def _learn_refusals(self, error: Exception, wishes: dict) -> bool:
        """Whether the server named a parameter that can be left out from now on."""
        overflowed = isinstance(explain(error, self._endpoint), ContextOverflow)
        names = {name for name in wishes if name in str(error)}
        if status_of(error) in (400, 422) and names and not overflowed:
            self._refused |= names
            return True
        return False

    def _failure(self, error: Exception) -> ModelError:
        return self._timed_out(self._timeout_s) if is_silence(error) else explain(error, self._endpoint)

    def _timed_out(self, seconds: float) -> ModelError:
        return ModelError(
            f"The model at {self._endpoint.address} timed out after {seconds:.0f} s. "
            "If it is only slow, raise ABACIST_MODEL_TIMEOUT_S."
        )


def _sleep(seconds: float, cancelled: Callable[[], bool]) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        if cancelled():
            raise Cancelled
        time.sleep(min(left, POLL_S))
