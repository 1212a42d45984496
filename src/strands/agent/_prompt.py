"""Turning a prompt into messages."""

from typing import Any

from ..types._checkpoint import Checkpoint
from ..types.content import ContentBlock, Messages

_BLOCK_KINDS = frozenset(ContentBlock.__annotations__)
_CHECKPOINT = "checkpointResume"


def to_messages(prompt: Any) -> Messages:
    """Give what is to be added to the history, which for None or an empty list is nothing."""
    messages: Any
    if prompt is None or prompt == []:
        return []
    if isinstance(prompt, str):
        messages = [{"role": "user", "content": [{"text": prompt}]}]
    elif not isinstance(prompt, list) or not all(isinstance(item, dict) for item in prompt):
        raise _wrong_shape(prompt)
    elif all("role" in item and "content" in item for item in prompt):
        messages = [{**message} for message in prompt]
    elif all(_BLOCK_KINDS.intersection(item) for item in prompt):
        messages = [{"role": "user", "content": prompt.copy()}]
    else:
        raise _wrong_shape(prompt)
    if not all(isinstance(block, dict) for message in messages for block in message["content"]):
        raise ValueError('The content of a message must be a list of blocks, such as [{"text": "Hello"}].')
    if not any(_says_something(block) for message in messages for block in message["content"]):
        raise ValueError("Input prompt is blank. Pass some text or other content, or None to go on from the history.")
    if any(message["role"] == "user" and "toolUse" in block for message in messages for block in message["content"]):
        raise ValueError("User messages cannot contain 'toolUse' content blocks: only the model may ask for tools.")
    return messages  # type: ignore[no-any-return]


def checkpoint_in(prompt: Any, *, allowed: bool) -> Checkpoint | None:
    if not (isinstance(prompt, dict) and _CHECKPOINT in prompt):
        return None
    if not allowed:
        raise ValueError("Only an agent that was built with checkpointing=True can resume from a checkpoint.")
    return Checkpoint.from_dict(prompt[_CHECKPOINT]["checkpoint"])


def _says_something(block: Any) -> bool:
    return "text" not in block or bool(block["text"] and not block["text"].isspace())


def _wrong_shape(prompt: Any) -> ValueError:
    return ValueError(f"Input prompt must be of type: `str | list[ContentBlock] | Messages | None`; got {prompt!r:.80}")
