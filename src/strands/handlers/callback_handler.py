"""The built-in callback handlers."""

import sys
from collections.abc import Callable
from typing import Any

from ..types._agent_result import AgentResult


class PrintingCallbackHandler:
    """The default handler: prints the model's text as it streams, and a numbered line for each tool call.

    Args:
        verbose_tool_use: Print the line for each tool call. `tool_count` counts them either way.
    """

    def __init__(self, verbose_tool_use: bool = True) -> None:
        self.tool_count = 0
        self._verbose_tool_use = verbose_tool_use

    def __call__(self, **kwargs: Any) -> None:
        """Print the text, the reasoning or the start of a tool call that an event holds.

        Args:
            **kwargs: The keys of one stream event, such as "data" for text.
        """
        if thought := kwargs.get("reasoningText"):
            _show(thought, end="")

        text = kwargs.get("data")
        finished = text and kwargs.get("complete")
        if text:
            _show(text, end="\n" if finished else "")
        if "contentBlockStart" in kwargs.get("event", ()):
            self._announce(kwargs["event"]["contentBlockStart"].get("start", {}))
        if finished:
            print("\n")
        if "result" in kwargs and isinstance(kwargs["result"], AgentResult):
            print()

    def _announce(self, block: dict[str, Any]) -> None:
        if call := block.get("toolUse"):
            self.tool_count += 1
            if self._verbose_tool_use:
                _show(f"\nTool #{self.tool_count}: {call['name']}")


def _show(text: str, **options: Any) -> None:
    """Print, with escapes for what the output cannot encode: an emoji in a Windows pipe must not end the run."""
    try:
        print(text, **options)
    except UnicodeEncodeError:
        encoding = getattr(sys.stdout, "encoding", None) or "ascii"
        print(text.encode(encoding, "backslashreplace").decode(encoding), **options)


class CompositeCallbackHandler:
    """Passes each event to several handlers, in the order given.

    Args:
        *handlers: Functions that take an event as keyword arguments. One that raises keeps the rest from running.
    """

    def __init__(self, *handlers: Callable[..., Any]) -> None:
        self.handlers = handlers

    def __call__(self, **kwargs: Any) -> None:
        """Pass one event on.

        Args:
            **kwargs: The keys of one stream event, such as "data" for text.
        """
        for handler in self.handlers:
            handler(**kwargs)


def null_callback_handler(**_kwargs: Any) -> None:
    """Ignore the event. An agent uses this when it is given `callback_handler=None`.

    Args:
        **_kwargs: The keys of the event, none of which is read.
    """
