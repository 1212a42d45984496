"""What the client says to Gemini Live, as the dicts that the SDK takes."""

from ....types.content import Messages, TextBlock
from ....types.media import ImageBlock
from ....types.tools import ToolSpec
from .._content import Json, input_schema, media_bytes
from .._replay import text_turns
from .schema import reduced


def session_settings(
    system_prompt: str | None, tools: list[ToolSpec], voice: str | None, handle: str | None, announces_history: bool
) -> Json:
    """Build a `LiveConnectConfig`. A `handle` names the session to resume."""
    settings: Json = {
        "session_resumption": {"handle": handle},
        # Without compression, Google ends an audio session for good after about fifteen minutes.
        "context_window_compression": {"sliding_window": {}},
        "response_modalities": ["AUDIO"],
        "output_audio_transcription": {},
        "input_audio_transcription": {},
    }
    if system_prompt:
        settings["system_instruction"] = system_prompt
    if tools:
        settings["tools"] = [{"function_declarations": [_declaration(spec) for spec in tools]}]
    if voice:
        settings["speech_config"] = {"voice_config": {"prebuilt_voice_config": {"voice_name": voice}}}
    if announces_history:
        settings["history_config"] = {"initial_history_in_client_content": True}
    return settings


def history(messages: Messages) -> list[Json]:
    return [
        {"role": "user" if role == "user" else "model", "parts": [{"text": text}]}
        for role, text in text_turns(messages)
    ]


def part(block: TextBlock | ImageBlock) -> Json:
    if isinstance(block, TextBlock):
        return {"text": block.text}
    return {"inline_data": {"mime_type": f"image/{block.format}", "data": media_bytes(block.source)}}


def _declaration(spec: ToolSpec) -> Json:
    declaration: Json = {"name": spec["name"], "description": spec["description"]}
    parameters = reduced(input_schema(spec))
    if parameters.get("properties"):  # The service refuses an object that has none.
        declaration["parameters"] = parameters
    return declaration
