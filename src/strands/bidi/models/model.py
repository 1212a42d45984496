"""The interface of a model that listens and speaks over one lasting connection."""

import abc
from collections.abc import AsyncIterable
from typing import Any, NoReturn, Protocol, runtime_checkable

from ...models.model import Model
from ...types.content import Messages
from ...types.tools import ToolSpec
from ..types.content import BidiContentDelta, BidiMessage
from ..types.events import BidiOutputEvent
from .configs import AudioConfig, ConnectionConfig


class ConnectionTimeoutError(Exception):
    """Raised by `BidiModel.receive` when the connection has expired.

    Args:
        message: What the provider said.
        **restart_config: Keyword arguments for the `restart` or `start` that follows.
    """

    def __init__(self, message: str, **restart_config: Any) -> None:
        super().__init__(message)
        self.restart_config = restart_config


class BidiModel(Model, abc.ABC):
    """A model for a `BidiAgent`. Implement the four methods below, `get_config` and `update_config`."""

    @abc.abstractmethod
    async def start(
        self,
        system_prompt: str | None = None,
        tools: list[ToolSpec] | None = None,
        messages: Messages | None = None,
        **kwargs: Any,
    ) -> None:
        """Connect, and give the model the conversation so far.

        Args:
            system_prompt: The model's instructions.
            tools: The tools that it may call.
            messages: The history to go on from.
            **kwargs: After a timeout, the `restart_config` of the error.
        """

    @abc.abstractmethod
    async def send(self, content: BidiMessage | BidiContentDelta) -> None:
        """Pass on some audio, or a message that the model is to answer.

        Args:
            content: A piece of the user's speech, or a message of text, images or tool results.
        """

    @abc.abstractmethod
    def receive(self) -> AsyncIterable[BidiOutputEvent]:
        """Yield the events of the current connection."""

    @abc.abstractmethod
    async def stop(self) -> None:
        """Disconnect, if connected. `start` may follow."""

    @property
    def model_id(self) -> str:
        """The `model_id` of the config."""
        return str(self.get_config()["model_id"])

    def get_connection_config(self) -> ConnectionConfig:
        """Tell the agent when to replace the connection."""
        return (self.get_config() or {}).get("connection") or ConnectionConfig()

    def stream(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Not available on a model that needs a lasting connection.

        Args:
            *args: Not used.
            **kwargs: Not used.

        Raises:
            NotImplementedError: Always.
        """
        raise NotImplementedError(f"{type(self).__name__} does not take single requests; give it to a BidiAgent")

    def structured_output(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Not available on a model that needs a lasting connection.

        Args:
            *args: Not used.
            **kwargs: Not used.

        Raises:
            NotImplementedError: Always.
        """
        raise NotImplementedError(f"{type(self).__name__} has no structured output; use an Agent with another model")


@runtime_checkable
class Restartable(Protocol):
    """A model with its own way to replace a connection. Any other is stopped and started."""

    async def restart(
        self,
        system_prompt: str | None = None,
        tools: list[ToolSpec] | None = None,
        messages: Messages | None = None,
        **restart_kwargs: Any,
    ) -> None:
        """Carry the conversation over to a new connection.

        Args:
            system_prompt: The model's instructions.
            tools: The tools that it may call.
            messages: The history, which is sent again unless the provider can resume the session.
            **restart_kwargs: The `restart_config` of the `ConnectionTimeoutError` that caused the restart.
        """


@runtime_checkable
class AudioCapable(Protocol):
    """A model that a microphone and a speaker can be set up for."""

    def get_audio_config(self) -> AudioConfig:
        """Give the encodings in both directions."""
