"""The Chat Completions form of a conversation, as methods that a subclass may override one by one."""

from typing import Any

from ...types.content import ContentBlock, Messages, SystemContentBlock
from ...types.tools import ToolResult, ToolUse
from .base import ChatModel
from .content import Converters, Json, file_part, flatten, image_part, result_parts, text_part, to_part
from .request import Dialect, function_call, system_message, tool_message, without_empty, written_messages


class OpenAIFormatModel(ChatModel):
    """Needs no SDK, so that SageMaker can use it without OpenAI's."""

    _label = "OpenAI"
    _converters: Converters = {"image": image_part, "document": file_part}

    @classmethod
    def format_request_message_content(cls, content: ContentBlock, **kwargs: Any) -> Json:
        """Write a block as a part of a message.

        Args:
            content: A block of text or media.
            **kwargs: Accepted for subclasses, and not used.

        Raises:
            TypeError: The API has no form for it.
        """
        return to_part(content, cls._converters, cls._label)

    @classmethod
    def format_request_message_tool_call(cls, tool_use: ToolUse, **kwargs: Any) -> Json:
        """Write a call as an item of an assistant message's `tool_calls`.

        Args:
            tool_use: The id, the name and the input of a call in the history.
            **kwargs: Accepted for subclasses, and not used.
        """
        return function_call(tool_use)

    @classmethod
    def format_request_tool_message(cls, tool_result: ToolResult, **kwargs: Any) -> Json:
        """Write a tool's result. Without media its content is one string, which every server takes.

        Args:
            tool_result: The outcome of a call in the history.
            **kwargs: Accepted for subclasses, and not used.
        """
        parts: list[Json] = []
        for part in result_parts(tool_result, cls.format_request_message_content, cls._label):
            if "text" in part and parts and "text" in parts[-1]:
                parts[-1] = text_part(f"{parts[-1]['text']}\n{part['text']}")
            else:
                parts.append(part)
        return tool_message(tool_result, flatten(parts, "\n"))

    @classmethod
    def format_request_messages(
        cls,
        messages: Messages,
        system_prompt: str | None = None,
        *,
        system_prompt_content: list[SystemContentBlock] | None = None,
        **kwargs: Any,
    ) -> list[Json]:
        """Write the system prompt and the conversation as the `messages` of a request.

        Args:
            messages: The conversation so far. It is not changed.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
            **kwargs: Accepted for subclasses, and not used.
        """
        if system_prompt_content is None:
            system_prompt_content = [{"text": system_prompt}] if system_prompt else []
        return cls._system_messages(system_prompt_content) + without_empty(cls._format_regular_messages(messages))

    @classmethod
    def _format_regular_messages(cls, messages: Messages, **kwargs: Any) -> list[Json]:
        """Write the conversation. Applications override this, most often to send reasoning back.

        They pair the results with `messages` by counting, so a message with nothing to send still gets an entry here.
        """
        return written_messages(messages, cls._dialect())

    @classmethod
    def _system_messages(cls, blocks: list[SystemContentBlock]) -> list[Json]:
        return [message for block in blocks for message in system_message(block.get("text"))]

    @classmethod
    def _dialect(cls) -> Dialect:
        return Dialect(
            cls._label,
            cls.format_request_message_content,
            cls.format_request_message_tool_call,
            cls.format_request_tool_message,
            moves_media=True,
        )
