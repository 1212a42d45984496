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
        """Open `memory.search`."""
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
        """Close a search with the entries that it found."""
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
        """Open `memory.add`. `force_root` gives a write that outlives its caller a trace of its own."""
        attributes = merge(_stores(store_names), custom_trace_attributes, kwargs)
        span = self.open("memory.add", attributes, parent=parent_span, root=force_root)
        self._write_memory(span, "content", INPUT, content)
        return span

    def end_memory_add_span(self, span: Span, store_failure_count: int = 0, error: Exception | None = None) -> None:
        """Close a write."""
        self.close(span, {"memory.store.failure_count": store_failure_count}, error)

    def start_memory_inject_span(
        self,
        max_entries: int | None = None,
        parent_span: Span | None = None,
        custom_trace_attributes: Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.inject`."""
        attributes = merge({"memory.max_entries": max_entries}, custom_trace_attributes, kwargs)
        return self.open("memory.inject", attributes, parent=parent_span)

    def end_memory_inject_span(
        self, span: Span, injected: bool, entry_count: int = 0, format_error: bool = False
    ) -> None:
        """Close an injection. A formatter's failure is noted, and is no error: the run goes on without memory."""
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
        """Open `memory.extract` as a new trace, linked to the run whose messages it reads."""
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
        """Close an extraction."""
        self.close(span, merge({"memory.entry.count": entry_count}), error)

    def _write_memory(self, span: Span, what: str, kind: str, content: str) -> None:
        self._write.note(span, f"memory.{what}", {"content": self._options.mask(kind, content)})


def _stores(names: list[str]) -> dict[str, Any]:
    return {"memory.store.count": len(names), "memory.store.names": serialize(names)}
