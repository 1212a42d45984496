"""Messages, tools and settings as the arguments of Gemini's `generate_content`."""

import base64
import itertools
import logging
import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from google.genai import types

from ...types._mime import MIME_TYPES, mime_type
from ...types.content import Messages
from ...types.tools import ToolSpec
from .._blocks import is_given_by_location, log_left_out
from .._chat.content import Block, Json, part_or_note, to_part

logger = logging.getLogger("strands.models.gemini")

_BY_LOCATION = "left out media given by location: Gemini needs the bytes"
_BLANK = "[blank text]"
_CHECKS_SIGNATURES = re.compile(r"gemini-([3-9]|\d\d)")
# Google's stand-in for a signature. The SDK encodes these bytes again, so the server gets the words.
_NOT_SIGNED = base64.urlsafe_b64decode("skip_thought_signature_validator")


def contents(messages: Messages, model_id: str) -> list[Json]:
    """Write a conversation as Gemini's turns."""
    writer = _PartWriter()
    turns: list[Json] = []
    for position, message in enumerate(messages, 1):
        role = "user" if message["role"] == "user" else "model"
        is_latest = position == len(messages)
        parts = [part for block in message["content"] if (part := writer.part(block, is_latest))]
        # Gemini wants the answers to its calls in a turn of their own, right after the calls.
        answers = [part for part in parts if "function_response" in part]
        others = [part for part in parts if "function_response" not in part]
        # It refuses a turn with no parts.
        groups = [group for group in (answers, others) if group] or [[{"text": _BLANK}]]
        turns += [{"role": role, "parts": group} for group in groups]
    if _CHECKS_SIGNATURES.search(model_id):
        _excuse_unsigned_calls(turns)
    log_left_out(logger, writer.skipped)
    return [types.Content(**turn).to_json_dict() for turn in turns]


def _excuse_unsigned_calls(turns: list[Json]) -> None:
    """Since the user's last words, each first call of a turn needs a signature, even if another model made it."""
    for turn in reversed(turns):
        if turn["role"] == "user" and "function_response" not in turn["parts"][0]:
            return
        calls = [part for part in turn["parts"] if "function_call" in part]
        if calls:
            calls[0].setdefault("thought_signature", _NOT_SIGNED)


def generation_config(
    config: Mapping[str, Any],
    tool_specs: list[ToolSpec] | None,
    system_prompt: str | None,
    tool_choice: Mapping[str, Any] | None = None,
    **overrides: Any,
) -> Json:
    """The user's `params` win over the agent's arguments, except that tools add up."""
    params = config.get("params") or {}
    tools = [{"function_declarations": [_declaration(spec) for spec in tool_specs]}] if tool_specs else []
    tools += [*(config.get("gemini_tools") or ()), *(params.get("tools") or ())]
    calling = _calling_config(tool_choice) if tool_specs and tool_choice else None
    fields = {"system_instruction": system_prompt, "tool_config": calling and {"function_calling_config": calling}}
    written: Json = types.GenerateContentConfig(
        **{**fields, **params, "tools": tools or None, **overrides}
    ).to_json_dict()
    return written


def with_mixed_tools_allowed(config: Json) -> Json:
    """The Developer API takes functions beside built-in tools only with this flag. Vertex AI refuses the flag."""
    if len({"function_declarations" in tool for tool in config.get("tools", ())}) < 2:
        return config
    return {**config, "tool_config": {"include_server_side_tool_invocations": True, **config.get("tool_config", {})}}


def _declaration(spec: ToolSpec) -> Json:
    schema = spec["inputSchema"]["json"]
    return {"name": spec["name"], "description": spec["description"], "parameters_json_schema": schema}


def _calling_config(choice: Mapping[str, Any]) -> Json | None:
    if "tool" in choice:
        return {"mode": "ANY", "allowed_function_names": [choice["tool"]["name"]]}
    return next(({"mode": mode.upper()} for mode in ("any", "auto") if mode in choice), None)


class _PartWriter:
    """Takes a conversation's blocks in order, because a result must carry the name of its call."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._tool_names: dict[str, str] = {}

    def part(self, block: Block, is_latest: bool) -> Json | None:
        if is_given_by_location(block):
            self.skipped[_BY_LOCATION] += 1
            return None
        match block:
            case {"text": ""}:
                return None
            case {"toolUse": call}:
                self._tool_names[call["toolUseId"]] = call["name"]
                function = {"id": call["toolUseId"], "name": call["name"], "args": call["input"]}
                return {"function_call": function, **_signed(call.get("reasoningSignature"))}
            case {"toolResult": result}:
                return {"function_response": self._response(result)}
            case {"reasoningContent": {"reasoningText": thought}}:
                return {"text": thought.get("text", ""), "thought": True, **_signed(thought.get("signature"))}
            case {"reasoningContent": _} | {"cachePoint": _}:
                return None  # Gemini cannot read another provider's encrypted thoughts, and caches by itself.
        if kind := _media_kind(block):
            return {"inline_data": _blob(kind, block[kind])}
        return part_or_note(block, _as_text, "Gemini", is_latest)

    def _response(self, result: Block) -> Json:
        """Media travel beside the output, which refers to each by name."""
        output: list[Any] = []
        attachments: dict[str, Json] = {}
        for item in result["content"]:
            kind = _media_kind(item)
            if kind is None:
                is_json = "json" in item
                output.append({"json": item["json"]} if is_json else part_or_note(item, _as_text, "Gemini", False))
            elif kind == "video" or is_given_by_location(item):
                self.skipped["left out a video in a tool result" if kind == "video" else _BY_LOCATION] += 1
            else:
                name = _free_name(item[kind].get("name") or f"{kind}.{item[kind]['format']}", attachments)
                attachments[name] = {"inline_data": {**_blob(kind, item[kind]), "display_name": name}}
                output.append({"$ref": name})
        call_id = result["toolUseId"]
        return {
            "id": call_id,
            "name": self._tool_names.get(call_id, call_id),
            "response": {"error" if result.get("status") == "error" else "output": output},
            "parts": list(attachments.values()) or None,
        }


def _as_text(block: Block) -> Json:
    return {"text": to_part(block, {}, "Gemini")["text"]}


def _media_kind(block: Block) -> str | None:
    return next((kind for kind in MIME_TYPES if kind in block), None)


def _blob(kind: str, media: Block) -> Json:
    media_format = media["format"]
    is_other_video = kind == "video" and media_format.lower() not in MIME_TYPES[kind]  # Such as AVI, which it reads.
    label = f"video/{media_format}" if is_other_video else mime_type(kind, media_format)
    return {"mime_type": label, "data": media["source"]["bytes"]}


def _signed(signature: str | None) -> Json:
    return {"thought_signature": base64.b64decode(signature)} if signature else {}


def _free_name(wanted: str, taken: Mapping[str, Any]) -> str:
    stem, extension = posixpath.splitext(wanted)
    numbered = (f"{stem}-{number}{extension}" for number in itertools.count(1))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken)
