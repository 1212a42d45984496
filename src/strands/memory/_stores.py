"""A manager's stores: what each can do, and choosing among them by name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .extraction.model_extractor import ModelExtractor
from .extraction.triggers import IntervalTrigger
from .extraction.types import DEFAULT_MEMORY_MESSAGE_FILTER, ExtractionConfig, ExtractionTrigger, Extractor
from .types import MemoryStore

if TYPE_CHECKING:
    from ..types.content import Message


def offers(store: MemoryStore, method: str) -> bool:
    """Tell whether the store's class has an optional method, other than the protocol's own placeholder."""
    found = getattr(type(store), method, None)
    return callable(found) and found is not getattr(MemoryStore, method)


class Stores:
    """The stores by name, in the order given."""

    def __init__(self, stores: Iterable[MemoryStore]) -> None:
        self._by_name: dict[str, MemoryStore] = {}
        for store in stores:
            if not isinstance(getattr(store, "name", None), str) or not callable(getattr(store, "search", None)):
                raise TypeError(f"A memory store needs a `name` and an async `search`, and {store!r} lacks one")
            if store.name in self._by_name:
                raise ValueError(f"There is a duplicate store name, {store.name!r}: give each memory store its own")
            if _writable(store) and not (offers(store, "add") or offers(store, "add_messages")):
                raise ValueError(f"Memory store {store.name!r} is writable, yet has no add or add_messages method")
            self._by_name[store.name] = store
        if not self._by_name:
            raise ValueError("MemoryManager got an empty list: at least one store is required")

    def readers(self, names: Iterable[str] | None = None) -> list[MemoryStore]:
        """Give the named stores once each, or all of them."""
        try:
            return [self._by_name[name] for name in (self._by_name if names is None else dict.fromkeys(names))]
        except KeyError as unknown:
            raise ValueError(f"Memory store {unknown} not found among {list(self._by_name)}") from None

    def writers(self, names: Iterable[str] | None = None) -> list[MemoryStore]:
        """Like `readers`, for stores that take single facts."""
        if names is None:
            chosen = [store for store in self.readers() if _writable(store) and offers(store, "add")]
        else:
            chosen = self.readers(names)
        for store in chosen:
            if not _writable(store):
                raise ValueError(f"Memory store {store.name!r} is not writable: it is read-only")
            if not offers(store, "add"):
                raise ValueError(f"Memory store {store.name!r} has no add method, and takes only whole messages")
        if not chosen:
            raise ValueError("There is nowhere to add to: no writable store matched, of those that implement add")
        return chosen


@dataclass
class ExtractionPlan:
    """A store's `extraction` setting, with the defaults filled in."""

    store: MemoryStore
    triggers: list[ExtractionTrigger]
    extractor: Extractor | None
    excluded: frozenset[str]

    @property
    def name(self) -> str:
        return self.store.name

    def filtered(self, message: Message) -> Message | None:
        """Give what the store may see of a message, if anything. Injected text was said by nobody."""
        content = [block for block in message["content"] if self.excluded.isdisjoint(block)]
        kept: Message = {"role": message["role"], "content": content}
        if "metadata" in message:
            kept["metadata"] = message["metadata"]
        return kept if content else None


def extraction_plan(store: MemoryStore) -> ExtractionPlan | None:
    setting = getattr(store, "extraction", None)
    if setting is None or setting is False:
        return None
    config: ExtractionConfig = {} if setting is True else setting
    extractor = config.get("extractor")
    if extractor is None and not offers(store, "add_messages"):
        extractor = ModelExtractor()
    trigger = config.get("trigger")
    triggers = trigger if isinstance(trigger, list) else [trigger or IntervalTrigger(5)]

    problems = {
        "is not writable": not _writable(store),
        "lists no triggers": not triggers,
        "has no add method for the extractor's facts": extractor is not None and not offers(store, "add"),
    }
    if problem := next(filter(problems.get, problems), None):
        raise ValueError(f"Memory store {store.name!r} asks for extraction, but {problem}")
    excluded = (config.get("filter") or DEFAULT_MEMORY_MESSAGE_FILTER).exclude
    return ExtractionPlan(store, triggers, extractor, frozenset({*excluded, "injected"}))


def _writable(store: MemoryStore) -> bool:
    return bool(getattr(store, "writable", False))
