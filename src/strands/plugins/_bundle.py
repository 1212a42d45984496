"""What plugins for agents and for orchestrators have in common."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from ..hooks.registry import HookCallback
from .decorator import events_of


class HookBundle(ABC):
    """A named object whose `@hook` methods are registered for it."""

    _hooks: list[HookCallback[Any]]

    def __init__(self) -> None:
        self._collected("_hooks", events_of)

    @property
    @abstractmethod
    def name(self) -> str:
        """Identifies the plugin. An agent or orchestrator takes one plugin of each name."""

    @property
    def hooks(self) -> list[HookCallback[Any]]:
        """The `@hook` methods in order of definition, base classes first. Edit the list to leave some out."""
        return self._collected("_hooks", events_of)

    def _collected(self, attribute: str, wanted: Callable[[Any], object]) -> list[Any]:
        """Gather members on first use, so that a subclass works even if it skips `super().__init__()`."""
        found: list[Any] | None = getattr(self, attribute, None)
        if found is None:
            found = []
            setattr(self, attribute, found)  # Before the search, which runs properties that may read it.
            found.extend(filter(wanted, self._members()))
        return found

    def _members(self) -> Iterator[Any]:
        names = dict.fromkeys(name for cls in type(self).__mro__[-2::-1] for name in vars(cls))
        for name in names:
            if name not in ("hooks", "tools"):
                with contextlib.suppress(Exception):  # A property may need state that is not set yet.
                    yield getattr(self, name)
