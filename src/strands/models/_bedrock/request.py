"""Builds a Converse request."""

import json
from collections.abc import Mapping
from itertools import dropwhile
from typing import Any

from ...types.tools import ToolChoice, ToolSpec
from .._mending import Rules, mend
from .._model_info import with_known_limits
from .._output_demands import forces_tool
from .._strict_schema import closed_schema
from .content import WireMessage
from .guardrails import guardrail_field

Request = dict[str, Any]

# Converse refuses a history with tool calls unless the request offers some tool.
_PLACEHOLDER_TOOL: ToolSpec = {
    "name": "noop",
    "description": "A placeholder with no effect. Never call it.",
    "inputSchema": {"json": {"type": "object", "properties": {}}},
}


def base_request(
    config: Mapping[str, Any],
    messages: list[WireMessage],
    tool_specs: list[ToolSpec] | None,
    system: list[Any] | None,
    tool_choice: ToolChoice | None,
) -> Request:
    """Build all but the cache points and the `additional_args`."""
    inference = {
        "maxTokens": with_known_limits(config, "max_tokens").get("max_tokens"),
        "temperature": config.get("temperature"),
        "topP": config.get("top_p"),
        "stopSequences": config.get("stop_sequences"),
    }
    optional = {
        "toolConfig": _tool_config(tool_specs or _placeholder(messages), tool_choice, bool(config.get("strict_tools"))),
        "guardrailConfig": guardrail_field(config),
        "additionalModelRequestFields": _model_fields(config, tool_choice),
        "additionalModelResponseFieldPaths": config.get("additional_response_field_paths"),
        "requestMetadata": config.get("request_metadata"),
        "serviceTier": config.get("service_tier") and {"type": config["service_tier"]},
    }
    return {
        "modelId": config["model_id"],
        "messages": messages,
        "system": list(system or ()),
        "inferenceConfig": {name: value for name, value in inference.items() if value is not None},
        **{name: value for name, value in optional.items() if value},
    }


def with_additional_args(request: Request, arguments: Mapping[str, Any] | None) -> Request:
    """Lay the user's fields over a request. Their `inferenceConfig` is laid over the request's, key by key."""
    if not arguments:
        return request
    inference = request["inferenceConfig"] | (arguments.get("inferenceConfig") or {})
    return {**request, **arguments, "inferenceConfig": inference}


def mended(request: Request, rules: Rules) -> Request:
    """Change what Bedrock is known to refuse. This is the last step, so it also covers what a subclass has built."""
    fields = {}
    if request.get("messages"):  # A request for a managed prompt may have none.
        fields["messages"] = mend(request["messages"], rules)
    if request.get("system"):
        system = [block for block in request["system"] if "text" not in block or (block["text"] or "").strip()]
        fields["system"] = list(dropwhile(lambda block: "cachePoint" in block, system))
    return {**request, **fields}


def constrained(request: Request, name: str, schema: Mapping[str, Any]) -> Request:
    """Have Bedrock hold the text of the answer to a schema."""
    text_format = {"type": "json_schema", "structure": {"jsonSchema": {"name": name, "schema": json.dumps(schema)}}}
    return {**request, "outputConfig": {**request.get("outputConfig", {}), "textFormat": text_format}}


def _placeholder(messages: list[WireMessage]) -> list[ToolSpec]:
    blocks = (block for message in messages for block in message["content"])
    return [_PLACEHOLDER_TOOL] if any("toolUse" in block or "toolResult" in block for block in blocks) else []


def _tool_config(specs: list[ToolSpec], choice: ToolChoice | None, strict: bool) -> dict[str, Any] | None:
    if not specs:
        return None
    return {"tools": [{"toolSpec": _tool(spec, strict)} for spec in specs], "toolChoice": choice or {"auto": {}}}


def _tool(spec: ToolSpec, strict: bool) -> dict[str, Any]:
    tool: dict[str, Any] = {
        "name": spec["name"],
        "description": spec["description"],
        "inputSchema": spec["inputSchema"],
    }
    if not spec["description"]:
        del tool["description"]  # Converse takes none, but not an empty one.
    if strict:
        tool |= {"strict": True, "inputSchema": {"json": closed_schema(spec["inputSchema"]["json"])}}
    return tool


def _model_fields(config: Mapping[str, Any], tool_choice: ToolChoice | None) -> dict[str, Any]:
    fields = dict(config.get("additional_request_fields") or {})
    if forces_tool(tool_choice):
        fields.pop("thinking", None)  # Claude cannot both think and be made to call a tool.
    return fields
