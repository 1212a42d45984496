"""The spans of a live conversation."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from opentelemetry import trace

from ._json import serialize
from ._options import Options
from ._span_writer import merge
from .tracer import get_tracer

_INSTRUCTIONS = "gen_ai.system_instructions"


class ConversationSpans:
    """One `bidi_session` span, with a child for the connect, for each response and for each restart."""

    def __init__(self, agent_name: str, model_id: str | None, tools: list[str], system_prompt: str | None) -> None:
        self._tracer = get_tracer()
        self._model = merge({"gen_ai.request.model": model_id})
        attributes = {
            "gen_ai.agent.name": agent_name,
            "gen_ai.agent.tools": serialize(tools) if tools else None,
            _INSTRUCTIONS: Options.from_environment().mask(_INSTRUCTIONS, system_prompt) if system_prompt else None,
        }
        self._session = self._tracer.open("bidi_session", merge(attributes, self._model), subject=agent_name)
        self._tokens: Counter[str] = Counter()
        self._response: trace.Span | None = None
        self._awaiting_audio_since: float | None = None

    def as_parent(self) -> AbstractContextManager[object]:
        """Make the session current, so that tasks which are created meanwhile put their spans under it."""
        return trace.use_span(self._session, record_exception=False, set_status_on_exception=False)

    def connecting(self) -> AbstractContextManager[None]:
        return self._child("bidi_connect", self._model)

    def restarting(self, reason: str, timeout: Exception | None) -> AbstractContextManager[None]:
        self._end_response(timeout)
        attributes = {
            "gen_ai.bidi.restart_reason": reason,
            "gen_ai.bidi.restart_error_message": None if timeout is None else str(timeout),
        }
        return self._child("bidi_connection_restart", merge(attributes))

    def record(self, event: Mapping[str, Any]) -> None:
        """Take note of one event of the model."""
        match event.get("type"):
            case "bidi_response_start":
                self._end_response()
                attributes = {"gen_ai.response.id": event["response_id"]}
                self._response = self._tracer.open("bidi_response", attributes, parent=self._session)
                self._awaiting_audio_since = time.perf_counter()
            case "bidi_audio_delta" if self._response is not None and self._awaiting_audio_since is not None:
                milliseconds = int(1000 * (time.perf_counter() - self._awaiting_audio_since))
                self._response.set_attribute("gen_ai.server.time_to_first_audio", milliseconds)
                self._awaiting_audio_since = None
            case "bidi_response_stop":
                self._end_response()
            case "bidi_barge_in" if self._session.is_recording():
                self._session.add_event("bidi_barge_in")
            case "bidi_usage":
                self._count_tokens(event)

    def end(self, error: BaseException | None) -> None:
        """Close the session, and a response that is still open."""
        self._end_response(error)
        usage = {f"gen_ai.usage.{name}": count for name, count in self._tokens.items() if count}
        self._close(self._session, usage, error)

    def _count_tokens(self, usage: Mapping[str, Any]) -> None:
        for name in ("input_tokens", "output_tokens", "total_tokens"):
            self._tokens[name] += usage[name]
        cached = (usage.get("input_token_details") or {}).get("cache_read", 0)
        self._tokens["cache_read.input_tokens"] += cached
        if not self._tracer.use_latest_genai_conventions:
            self._tokens["cache_read_input_tokens"] += cached

    @contextmanager
    def _child(self, operation: str, attributes: Mapping[str, Any]) -> Iterator[None]:
        span = self._tracer.open(operation, attributes, parent=self._session)
        try:
            yield
        except BaseException as error:
            self._close(span, {}, error)
            raise
        self._close(span, {}, None)

    def _end_response(self, error: BaseException | None = None) -> None:
        if self._response is not None:
            self._close(self._response, {}, error)
            self._response = None

    def _close(self, span: trace.Span, attributes: Mapping[str, Any], error: BaseException | None) -> None:
        if error is None or isinstance(error, Exception):
            self._tracer.close(span, attributes, error)
        else:
            self._tracer.end_span_with_cancellation(span, error)
