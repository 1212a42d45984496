"""The many forms that `send` takes, as the two that models take."""

from typing import Any

from ...types.content import TextBlock
from ...types.media import ImageBlock
from ..types.content import BidiContentBlock, BidiMessage
from ..types.media import AudioDelta


def as_content(given: object) -> BidiMessage | AudioDelta:
    if not isinstance(given, list):
        part = _as_object(given)
        return part if isinstance(part, AudioDelta) else BidiMessage([part])
    if not given:
        raise ValueError("input list cannot be empty: give it text or images")
    blocks = [part for part in map(_as_object, given) if not isinstance(part, AudioDelta)]
    if len(blocks) < len(given):
        raise TypeError("A list is one message, of text and images; send each piece of audio by itself")
    return BidiMessage(blocks)


def _as_object(given: Any) -> BidiContentBlock | AudioDelta:
    if isinstance(given, (TextBlock, ImageBlock, AudioDelta)):
        return given
    if isinstance(given, str):
        return TextBlock(given)
    if not isinstance(given, dict):
        raise TypeError(f"Cannot send {type(given).__name__}: use a str, TextBlock, ImageBlock or AudioDelta")
    match [*given]:
        case ["text"]:
            return TextBlock(given["text"])
        case ["image"]:
            return ImageBlock(**given["image"])
        case ["audio_delta"]:
            return AudioDelta(**given["audio_delta"])
    raise ValueError(f"A dict must have exactly one of the keys text, image and audio_delta, not {[*given]}")
