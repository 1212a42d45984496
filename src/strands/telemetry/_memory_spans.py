"""The part of `Tracer` that describes memory operations."""

from collections.abc import Sequence
from typing import Any

from opentelemetry.trace import Span, SpanContext

from ._conventions import INPUT, OUTPUT
from ._json import serialize
from ._span_writer import Attributes, SpanWriter, live, merge


class MemorySpans(SpanWriter):
    def start_memory_search_span(
        self,
        query: str,
        store_names: list[str],
        max_search_results: int | None = None,
        parent_span: Span | None = None,
        custom_trace_attributes: Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.search`.

        Args:
            query: The text that is searched for.
            store_names: The stores that take part.
            max_search_results: The limit that the caller set, if any.
            parent_span: The span to nest it under. By default, the current one.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        own = {**_stores(store_names), "memory.max_search_results": max_search_results}
        span = self.open("memory.search", merge(own, custom_trace_attributes, kwargs), parent=parent_span)
        self._write_memory(span, "query", INPUT, query)
        return span

    def end_memory_search_span(
        self,
        span: Span,
        entries: Sequence[Any] | None = None,
        store_failure_count: int = 0,
        error: Exception | None = None,
    ) -> None:
        """Close a search with the entries that it found.

        Args:
            span: What the matching `start_*` method returned.
            entries: The `MemoryEntry` objects of all stores together.
            store_failure_count: How many of the stores raised an error.
            error: What the work raised. It is recorded, and marks the span as failed.
        """
        if not live(span):
            return
        with self._closing(span, error) as closing:
            found = [{key: getattr(hit, key) for key in ("content", "store_name", "metadata")} for hit in entries or ()]
            closing.update({"memory.store.failure_count": store_failure_count, "memory.result.count": len(found)})
            if error is None:
                self._write_memory(span, "results", OUTPUT, serialize(found))

    def start_memory_add_span(
        self,
        content: str,
        store_names: list[str],
        parent_span: Span | None = None,
        custom_trace_attributes: Attributes | None = None,
        force_root: bool = False,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.add`.

        Args:
            content: The fact that is being written.
            store_names: The stores that take part.
            parent_span: The span to nest it under. By default, the current one.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            force_root: Start a new trace, for a write that outlives its caller.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        attributes = merge(_stores(store_names), custom_trace_attributes, kwargs)
        span = self.open("memory.add", attributes, parent=parent_span, root=force_root)
        self._write_memory(span, "content", INPUT, content)
        return span

    def end_memory_add_span(self, span: Span, store_failure_count: int = 0, error: Exception | None = None) -> None:
        """Close a write.

        Args:
            span: What the matching `start_*` method returned.
            store_failure_count: How many of the stores raised an error.
            error: What the work raised. It is recorded, and marks the span as failed.
        """
        self.close(span, {"memory.store.failure_count": store_failure_count}, error)

    def start_memory_inject_span(
        self,
        max_entries: int | None = None,
        parent_span: Span | None = None,
        custom_trace_attributes: Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.inject`.

        Args:
            max_entries: The most entries that the model may be shown.
            parent_span: The span to nest it under. By default, the current one.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        attributes = merge({"memory.max_entries": max_entries}, custom_trace_attributes, kwargs)
        return self.open("memory.inject", attributes, parent=parent_span)

    def end_memory_inject_span(
        self, span: Span, injected: bool, entry_count: int = 0, format_error: bool = False
    ) -> None:
        """Close an injection. A formatter's failure is noted, and is no error: the run goes on without memory.

        Args:
            span: What the matching `start_*` method returned.
            injected: Whether any text was added to the model call.
            entry_count: How many entries that text holds.
            format_error: Whether the formatter raised.
        """
        outcome = {"memory.entry.count": entry_count, "memory.injected": injected}
        self.close(span, merge({**outcome, "memory.inject.format_error": format_error or None}))

    def start_memory_extract_span(
        self,
        store_name: str,
        message_count: int,
        filtered_count: int = 0,
        extractor: str | None = None,
        agent_span_context: SpanContext | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.extract` as a new trace, linked to the run whose messages it reads.

        Args:
            store_name: The store that is being written to.
            message_count: How many messages are handed on.
            filtered_count: How many the filter has taken out.
            extractor: The name of the extractor, if one is used.
            agent_span_context: Identifies the span of that run, for the link.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        facts = {"extractor": extractor, "store.name": store_name}
        counts = {"message.count": message_count, "message.filtered_count": filtered_count}
        origin = agent_span_context if agent_span_context and agent_span_context.is_valid else None
        if origin:
            facts |= {"parent.trace_id": f"{origin.trace_id:032x}", "parent.span_id": f"{origin.span_id:016x}"}
        own = {f"memory.{name}": value for name, value in {**facts, **counts}.items()}
        return self.open("memory.extract", merge(own, None, kwargs), root=True, link=origin)

    def end_memory_extract_span(
        self, span: Span, entry_count: int | None = None, error: Exception | None = None
    ) -> None:
        """Close an extraction.

        Args:
            span: What the matching `start_*` method returned.
            entry_count: How many facts were found, if that is known.
            error: What the work raised. It is recorded, and marks the span as failed.
        """
        self.close(span, merge({"memory.entry.count": entry_count}), error)

    def _write_memory(self, span: Span, what: str, kind: str, content: str) -> None:
        self._write.note(span, f"memory.{what}", {"content": self._options.mask(kind, content)})


def _stores(names: list[str]) -> dict[str, Any]:
    return {"memory.store.count": len(names), "memory.store.names": serialize(names)}
