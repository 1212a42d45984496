"""The arguments of `messages.stream`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...types.content import Messages
from ...types.tools import ToolSpec
from .._cache_points import Section
from .._chat.content import Block, Json, text_part
from .._model_info import ModelCapabilities
from .caching import Point, cache_plan, mark_latest, mark_tools, unmark_surplus
from .conversation import ConversationWriter
from .headers import COMPACTION_BETA, TURN_SCOPED_SYSTEM_BETA, strict_version, with_beta

_SAMPLING = frozenset({"temperature", "top_k", "top_p"})


def build_request(
    config: Mapping[str, Any],
    able: ModelCapabilities,
    client: Any,
    messages: Messages,
    tool_specs: list[ToolSpec] | None,
    system: str | Sequence[Block] | None,
    tool_choice: Mapping[Any, Any] | None,
    dynamic_trailing_blocks: int,
) -> Json:
    """The user's `params` win over the agent's arguments, except that tools add up."""
    params = config.get("params") or {}
    version, plan = strict_version(params, client), cache_plan(config, able)

    tools = _tools(config, tool_specs, tool_choice)
    mark_tools(tools, plan.tools)
    system_field = _system(system, plan.system)
    writer = ConversationWriter(able, plan.messages, dynamic_trailing_blocks, assistant_documents=version is None)
    conversation = writer.write(messages)
    unmark_surplus(tools, system_field if isinstance(system_field, list) else [], conversation, plan)

    optional = {"system": system_field, "tool_choice": _choice(tool_choice or {})}
    request = {
        "model": config["model_id"],
        "messages": conversation,
        **{name: value for name, value in optional.items() if value},
        **_with_sampling_in_body(params, version),
        "max_tokens": config["max_tokens"],
        "tools": tools,
    }
    if conversation and conversation[0]["content"][0]["type"] == "compaction":
        request = with_beta(request, COMPACTION_BETA, client)
    if any(message["role"] == "system" for message in conversation):
        request = with_beta(request, TURN_SCOPED_SYSTEM_BETA, client)
    return request


def _tools(config: Mapping[str, Any], specs: list[ToolSpec] | None, choice: Mapping[str, Any] | None) -> list[Json]:
    tools = [
        {"name": spec["name"], "description": spec["description"], "input_schema": spec["inputSchema"]["json"]}
        for spec in specs or ()
    ]
    if choice is not None and "auto" not in choice:
        return tools  # A server tool would satisfy a demand that is meant for the agent's own.
    server_tools = [*(config.get("anthropic_tools") or ()), *((config.get("params") or {}).get("tools") or ())]
    return tools + [dict(tool) for tool in server_tools]


def _choice(choice: Mapping[str, Any]) -> Json | None:
    if "tool" in choice:
        return {"type": "tool", "name": choice["tool"]["name"]}
    return next(({"type": kind} for kind in ("any", "auto") if kind in choice), None)


def _system(system: str | Sequence[Block] | None, section: Section) -> str | list[Json] | None:
    if not system or (isinstance(system, str) and system.isspace()):
        return None
    if isinstance(system, str):
        return _system([{"text": system}], section) if section.enabled else system
    blocks: list[Json] = []
    points: dict[int, Point] = {}  # By position: of neighbouring points, the first counts.
    for block in system:
        if "cachePoint" in block:
            points.setdefault(len(blocks), Point(len(blocks), block["cachePoint"].get("ttl")))
        elif block.get("text", "").strip():
            blocks.append(text_part(block["text"]))
    mark_latest(blocks, list(points.values()), section)
    return blocks


def _with_sampling_in_body(params: Mapping[str, Any], refusing_version: str | None) -> Json:
    """Newer SDKs have no arguments for sampling, though the older API version still takes it."""
    body = params.get("extra_body") or {}
    if refusing_version and (names := sorted(_SAMPLING.intersection([*params, *body]))):
        raise ValueError(
            f"anthropic_version=<{refusing_version}> has no {', '.join(names)}. Leave that out of params, or choose "
            'the older API with client_args={"default_headers": {"anthropic-version": "2023-06-01"}}.'
        )
    sampling = {name: value for name, value in params.items() if name in _SAMPLING}
    if twice := sorted(sampling.keys() & body.keys()):
        raise ValueError(f"{', '.join(twice)} is set both in params and in its extra_body. Keep one.")
    rest = {name: value for name, value in params.items() if name not in _SAMPLING}
    return {**rest, "extra_body": {**sampling, **body}} if sampling else rest
