"""What the built-in models share: their settings, and the life cycle of a connection."""

import abc
from collections.abc import AsyncGenerator, Mapping
from typing import Any, ClassVar, Generic, TypeVar, cast

from typing_extensions import Unpack

from ...models._ignored import review_settings
from ...types.content import Messages, TextBlock
from ...types.tools import ToolResultBlock, ToolSpec, ToolUse
from ..types.content import BidiContentBlock, BidiContentDelta, BidiMessage
from ..types.events import BidiConnectionStartEvent, BidiOutputEvent, BidiToolUseBlocksEvent
from ..types.media import AudioDelta
from ._content import call_note, media_bytes
from .configs import AudioConfig, AudioStreamConfig, ConnectionConfig, ModelConfig, ModelUpdateConfig
from .model import AudioCapable, BidiModel


class Connection(abc.ABC):
    """One connection to a provider. It holds all the state that a restart forgets."""

    id: str

    @abc.abstractmethod
    async def send_audio(self, audio: bytes) -> None:
        """Send a piece of the user's speech, as 16-bit PCM."""

    @abc.abstractmethod
    async def send_message(self, blocks: list[BidiContentBlock]) -> None:
        """Send the user's text and images, or results that `expects_result` accepts, and ask for a response."""

    @abc.abstractmethod
    def events(self) -> AsyncGenerator[BidiOutputEvent, None]:
        """Yield what the server says. A lost connection raises."""

    @abc.abstractmethod
    async def close(self) -> None:
        """End the session and disconnect, also if the connection is already lost."""

    def expects_result(self, tool_use_id: str) -> bool:
        """Tell whether the server knows this tool call and still waits for its result."""
        return True

    @property
    def interruptible(self) -> bool:
        """Whether a message sent now would cut a response short."""
        return False


C = TypeVar("C", bound=Connection)


class ProviderModel(BidiModel, AudioCapable, Generic[C]):
    """A model that has at most one connection. A subclass says how to open it.

    Args:
        config: The user's settings, as `ModelConfig` lists them.
        timing: When this provider's connections are replaced, unless the settings say otherwise.
        input_rate: Samples per second of the user's speech.
        output_rate: Samples per second of the model's speech.
    """

    _provider: ClassVar[str]
    # Whether an empty message is a way to ask for a response.
    _answers_empty_message: ClassVar[bool] = False

    def __init__(
        self, config: Mapping[str, Any], timing: ConnectionConfig, *, input_rate: int, output_rate: int
    ) -> None:
        self._audio = AudioConfig(input=_mono_pcm(input_rate), output=_mono_pcm(output_rate))
        self._connection: C | None = None
        self._running_calls: dict[str, ToolUse] = {}
        self._late_results: list[str] = []
        self._config = ModelConfig(model_id="", params={})
        settings = {**config, "connection": {**timing, **(config.get("connection") or {})}}
        self.update_config(**cast(ModelUpdateConfig, settings))

    def get_config(self) -> ModelConfig:
        """Return the current settings."""
        return self._config

    def update_config(self, **model_config: Unpack[ModelUpdateConfig]) -> None:  # type: ignore[override]
        """Change settings, from the next connection on.

        Args:
            **model_config: Any of `model_id`, `params` and `connection`. Each replaces its old value whole.

        Raises:
            ValueError: If `model_id` is empty, or `params` ask for something that this model cannot do.
        """
        review_settings(model_config, ModelUpdateConfig)
        review_settings(model_config.get("connection") or {}, ConnectionConfig)
        changed: dict[str, Any] = {**self._config, **model_config}
        if not (isinstance(changed["model_id"], str) and changed["model_id"]):
            raise ValueError(f"model_id must be a non-empty string that names a model of {self._provider}")
        self._check_params(changed["params"] or {})
        self._config.update(model_config)

    def get_audio_config(self) -> AudioConfig:
        """Return the encoding that the model takes, and the one that it makes."""
        return self._audio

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
            **kwargs: The `restart_config` of a `ConnectionTimeoutError` that this model raised.

        Raises:
            RuntimeError: If the model is already connected.
        """
        if self._connection is not None:
            raise RuntimeError("model already started: stop it first, or give each agent a model of its own")
        self._connection = await self._connect(system_prompt, tools or [], messages or [], kwargs)

    async def send(self, content: BidiMessage | BidiContentDelta) -> None:
        """Pass on some audio, or a message that the model is to answer.

        Args:
            content: An `AudioDelta` in the format of `get_audio_config()["input"]`, or a message.

        Raises:
            ValueError: If the provider cannot take this content.
            RuntimeError: If the model is not started.
        """
        connection = self._connected()
        if isinstance(content, AudioDelta):
            if content.format != "pcm":
                raise ValueError(f"{self._provider} takes pcm audio, not {content.format}; decode it first")
            await connection.send_audio(media_bytes(content.source))
        elif isinstance(content, BidiMessage):
            await self._send_message(connection, content)
        else:
            raise ValueError(
                f"content not supported: send a BidiMessage or an AudioDelta, not {type(content).__name__}"
            )

    async def receive(self) -> AsyncGenerator[BidiOutputEvent, None]:
        """Yield the events of the current connection, until it is stopped.

        Raises:
            ConnectionTimeoutError: If the provider has ended the connection because of its age.
            RuntimeError: If the model is not started.
        """
        connection = self._connected()
        yield BidiConnectionStartEvent(connection.id, self.model_id)
        try:
            await self._send_late_results(connection)
            async for event in connection.events():
                if isinstance(event, BidiToolUseBlocksEvent):
                    self._running_calls.update((use["toolUseId"], use) for use in event.tool_uses)
                yield event
                await self._send_late_results(connection)
        except Exception:
            # Closing a connection makes its pending read fail, and that is no error.
            if self._connection is connection:
                raise

    async def stop(self) -> None:
        """Disconnect, if connected. `start` may follow."""
        self._running_calls.clear()
        self._late_results.clear()
        await self._disconnect()

    async def restart(
        self,
        system_prompt: str | None = None,
        tools: list[ToolSpec] | None = None,
        messages: Messages | None = None,
        **restart_kwargs: Any,
    ) -> None:
        """Carry the conversation over to a new connection. The results of running tools can still be sent.

        Args:
            system_prompt: The model's instructions.
            tools: The tools that it may call.
            messages: The history, which is sent again unless the provider can resume the session.
            **restart_kwargs: The `restart_config` of the `ConnectionTimeoutError` that caused the restart.
        """
        previous = await self._disconnect()
        if previous is not None:
            self._connection = await self._resume(previous, system_prompt, tools or [], restart_kwargs)
        if self._connection is None:
            await self.start(system_prompt, tools, messages)

    @abc.abstractmethod
    async def _connect(
        self, system_prompt: str | None, tools: list[ToolSpec], messages: Messages, options: dict[str, Any]
    ) -> C:
        """Open a connection. On failure, leave nothing open."""

    async def _resume(
        self, previous: C, system_prompt: str | None, tools: list[ToolSpec], options: dict[str, Any]
    ) -> C | None:
        """Open a connection to the session of a closed one, or return None if the provider cannot."""
        return None

    def _check_params(self, params: dict[str, Any]) -> None:
        """Raise ValueError for `params` that would break the conversation."""

    @property
    def _params(self) -> dict[str, Any]:
        return self._config.get("params") or {}

    def _connected(self) -> C:
        if self._connection is None:
            raise RuntimeError("model not started: call start() first")
        return self._connection

    async def _disconnect(self) -> C | None:
        connection = self._connection
        self._connection = None
        if connection is not None:
            await connection.close()
        return connection

    async def _send_message(self, connection: C, message: BidiMessage) -> None:
        if not message.content and not self._answers_empty_message:
            raise ValueError("A message cannot be empty: give it text, images or tool results")
        blocks: list[BidiContentBlock] = []
        for block in message.content:
            if not isinstance(block, ToolResultBlock):
                blocks.append(block)
                continue
            use = self._running_calls.pop(block.tool_use_id, None)
            if connection.expects_result(block.tool_use_id):
                blocks.append(block)
            elif use is not None:
                self._late_results.append(call_note(use, block.status, block.content))
            else:
                raise ValueError(f"{self._provider} is not waiting for a tool call with the id {block.tool_use_id!r}")
        if blocks or not message.content:
            await connection.send_message(blocks)
        await self._send_late_results(connection)

    async def _send_late_results(self, connection: C) -> None:
        """Tell the model, as text, the outcome of calls that the server has forgotten.

        The tool did run, so the model must hear of it. The text waits for a pause between responses.
        """
        if self._late_results and not connection.interruptible:
            text = "\n".join(self._late_results)
            self._late_results.clear()
            await connection.send_message([TextBlock(text)])


def _mono_pcm(sample_rate: int) -> AudioStreamConfig:
    return AudioStreamConfig(format="pcm", sample_rate=sample_rate, channels=1)
