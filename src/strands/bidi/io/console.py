"""A conversation in the terminal."""

import asyncio
import re
from typing import TYPE_CHECKING

from typing_extensions import Unpack

from ..._base.extras import needs_extra
from ..types import events
from ..types.io import InputStream, OutputStream
from .configs import ConsoleIOConfig

with needs_extra("bidi-io"):
    from prompt_toolkit import PromptSession, print_formatted_text

if TYPE_CHECKING:
    from ..agent.agent import BidiAgent

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class ConsoleIO:
    """Sends each line that is typed, and prints each finished reply above the line being typed.

    Ctrl-C and Ctrl-D end the conversation.

    Args:
        **config: The fields of `ConsoleIOConfig`.

    Raises:
        TypeError: If an option does not exist.
    """

    def __init__(self, **config: Unpack[ConsoleIOConfig]) -> None:
        if unknown := config.keys() - ConsoleIOConfig.__annotations__.keys():
            raise TypeError(f"ConsoleIO has no option {min(unknown)!r}; it has {[*ConsoleIOConfig.__annotations__]}")
        self._config = config

    def input(self) -> InputStream:
        """Return the keyboard."""
        return _Keyboard(self._config.get("placeholder", ""))

    def output(self) -> OutputStream:
        """Return the screen."""
        return _Screen(self._config)


class _Keyboard(InputStream):
    def __init__(self, placeholder: str) -> None:
        self._placeholder = placeholder

    async def start(self, agent: "BidiAgent") -> None:
        self._agent = agent
        self._line = PromptSession[str]("> ", placeholder=self._placeholder)

    async def __call__(self) -> str:
        try:
            while not (text := (await self._line.prompt_async()).strip()):
                pass
        except (EOFError, KeyboardInterrupt):
            self._agent.cancel()
            return await asyncio.Future[str]()  # Until `run` ends, and cancels its inputs.
        return text


class _Screen(OutputStream):
    def __init__(self, config: ConsoleIOConfig) -> None:
        self._config = config

    async def __call__(self, event: events.BidiOutputEvent) -> None:
        option, text = _shown(event)
        if text and self._config.get(option, True):
            # A model's words must not be able to drive the terminal.
            print_formatted_text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n")))


def _shown(event: events.BidiOutputEvent) -> tuple[str, str]:
    """Give the option that governs an event, and its text."""
    if isinstance(event, events.BidiTextBlockEvent):
        return "show_text", event.text
    if isinstance(event, events.BidiReasoningBlockEvent):
        return "show_reasoning", event.text and f"(thinking) {event.text}"
    if isinstance(event, events.BidiTranscriptBlockEvent):
        return "show_transcript", event.transcript and f"({event.role}) {event.transcript}"
    if isinstance(event, events.BidiToolUseBlocksEvent):
        return "show_tools", "\n".join(f"(tool) {use['name']}" for use in event.tool_uses)
    return "", ""
