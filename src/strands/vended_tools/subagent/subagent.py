"""The `subagent` tool."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from ...interrupt._attempt import current_attempt
from ...interrupt._call_state import users_part
from ...multiagent.spec import AgentBuilder, Choice, Fixed, Inherit, Open, Preset
from ...tools._call_site import error_result
from ...types._agent_result import AgentResult
from ...types._events import ToolInterruptEvent, ToolResultEvent, ToolStreamEvent
from ...types.tools import AgentTool, ToolGenerator, ToolResult, ToolSpec, ToolUse
from .._delegation.building import LEVELS_LEFT, build_agent, name_questions_after
from .._delegation.settings import AgentSettings, check_axis, property_for, values_of
from .._limits import check_limit
from ._history import MODES, prompt_for
from .types import DEFAULT_SUBAGENT_DESCRIPTION, DEFAULT_SUBAGENT_MAX_DEPTH, GENERALIST

logger = logging.getLogger(__name__)

_ABOUT_CONTEXT = (
    "What the agent is shown of your conversation: 'none', 'no_tools' for only what was said, or 'all' for your "
    "tool calls and their results too. Showing more takes more tokens."
)


def make_subagent(
    *,
    builder: AgentBuilder | None = None,
    presets: Mapping[str, Preset] | None = None,
    default_preset: str | None = None,
    instructions: Open | Choice | Fixed | None = None,
    tools: Choice | Fixed | Inherit | None = None,
    model: Inherit | Choice | Fixed | None = None,
    context: Fixed | Choice | None = None,
    max_depth: int = DEFAULT_SUBAGENT_MAX_DEPTH,
    name: str = "subagent",
    description: str = DEFAULT_SUBAGENT_DESCRIPTION,
) -> AgentTool:
    """Build a tool that runs each task in a new agent. That agent's questions reach whoever called the top agent.

    Args:
        builder: Makes the agent from an `AgentSpec`, sync or async, and is called again on each resume. The default
            gives it the calling agent's model, sandbox and tools, with the hooks and interventions that guard them.
        presets: Roles that the model picks by name. By default there is one, "generalist".
        default_preset: The role of an agent for which the model gives neither a role nor instructions. By default,
            the first.
        instructions: Who decides the system prompt. By default the model writes it.
        tools: Who decides the tools, by name. By default the agent gets all of the calling agent's.
        model: Who decides the model. By default it is the calling agent's.
        context: How much of the conversation the agent sees: "none" (the default), "no_tools" or "all".
        max_depth: How many levels of sub-agents there may be.
        name: The tool's name, which is also the name of each agent.
        description: What the model is told of the tool.

    Raises:
        ValueError: A text is empty, a limit is not positive, or a setting offers nothing or something unknown.
        TypeError: A setting is not one of the classes that it takes.
    """
    if not name or not description:
        raise ValueError("The tool needs a name and a description. Leave them out to get the defaults.")
    check_limit("max_depth", max_depth)
    roles = {"generalist": GENERALIST} if presets is None else presets
    settings = AgentSettings(roles, default_preset, instructions, tools, model)
    context = context or Fixed("none")
    properties = {
        "task": {"type": "string", "description": "What to do, with every fact that it takes. Nobody can ask you."},
        **settings.properties(),
        **_context_properties(context),
    }
    schema = {"type": "object", "properties": properties, "required": ["task"]}
    spec = ToolSpec(name=name, description=description, inputSchema={"json": schema})
    return _Subagent(spec, settings, builder, context, max_depth)


def _context_properties(context: Fixed | Choice) -> dict[str, Any]:
    check_axis("context", context, Fixed, Choice)
    modes = list(values_of(context).values()) if isinstance(context, Choice) else [context.value or "none"]
    if any(mode not in MODES for mode in modes):
        raise ValueError(f"context takes the values {list(MODES)}, not {modes}")
    if isinstance(context, Fixed):
        return {}
    properties = {"context": property_for(Choice(context.options), _ABOUT_CONTEXT)}
    if set(modes) != {"none"}:
        properties["last_messages"] = {"type": "integer", "description": "Show only this many of the latest messages."}
    return properties


class _Subagent(AgentTool):
    # All that the tool does is done by its one agent, whose steps are stored. So it may be entered any number of times.
    cascade = True
    idempotent = True

    def __init__(
        self,
        spec: ToolSpec,
        settings: AgentSettings,
        builder: AgentBuilder | None,
        context: Fixed | Choice,
        max_depth: int,
    ) -> None:
        super().__init__()
        self._spec = spec
        self._settings = settings
        self._builder = builder
        self._context = context
        self._max_depth = max_depth

    @property
    def tool_name(self) -> str:
        return self._spec["name"]

    @property
    def tool_spec(self) -> ToolSpec:
        return self._spec

    @property
    def tool_type(self) -> str:
        return "agent"

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        parent = invocation_state.get("agent")
        attempt = current_attempt.get()
        name_questions_after("subagent")
        result = None
        try:
            prompt = self._prompt(tool_use["input"] or {}, parent)
            agent = await self._build(tool_use["input"], parent)
            stream = agent.stream_async(
                prompt,
                invocation_state=users_part(invocation_state),
                invocation_context=None if attempt is None else attempt.context,
            )
            async with aclosing(stream) as events:
                async for event in events:
                    if "result" in event:
                        result = event["result"]
                    else:
                        yield ToolStreamEvent(tool_use, event)
        except Exception as error:
            logger.warning("The agent of %r failed: %s", self.tool_name, error)
            yield ToolResultEvent(error_result(tool_use["toolUseId"], f"Subagent error: {error}"), error)
            return
        if result is not None and result.interrupts:  # Only outside a tool call: within one, the pause was raised.
            yield ToolInterruptEvent(tool_use, list(result.interrupts))
        else:
            was_cancelled = attempt is not None and attempt.signal.is_set()
            yield ToolResultEvent(_tool_result(tool_use["toolUseId"], result, was_cancelled))

    def _prompt(self, request: Mapping[str, Any], parent: Any) -> Any:
        task = request.get("task")
        if not isinstance(task, str) or not task.strip():
            raise ValueError("'task' is missing or empty. Say in it what the agent is to do.")
        if isinstance(self._context, Fixed):
            mode = self._context.value or "none"
        else:
            mode = values_of(self._context).get(str(request.get("context")), "none")
        count = str(request.get("last_messages"))
        last = int(count) if count.isdecimal() else 0
        history = [] if parent is None or mode == "none" else parent.messages
        return prompt_for(task, history, mode, last or None)

    async def _build(self, request: Mapping[str, Any], parent: Any) -> Any:
        levels_left = None if parent is None else parent.state.get(LEVELS_LEFT)
        if levels_left is None:
            levels_left = self._max_depth
        if levels_left < 1:
            raise ValueError("Delegation depth limit reached. Do this task with your own tools.")
        agent = await build_agent(self._builder, parent, self._settings.read(self.tool_name, request))
        agent.state.set(LEVELS_LEFT, levels_left - 1)
        return agent


def _tool_result(call_id: str, result: AgentResult | None, was_cancelled: bool) -> ToolResult:
    if result is None:
        return error_result(call_id, "Subagent did not produce a result.")
    reason = result.stop_reason
    # An agent that ends its own run with the `stop` tool is "cancelled" too, and its message is its report.
    if reason == "cancelled" and was_cancelled:
        return error_result(call_id, "Subagent cancelled")
    if reason.startswith("limit_") or reason in ("content_filtered", "refusal"):
        return error_result(call_id, f"The agent stopped early ({reason}). This is its last message:\n{result}")
    return {"toolUseId": call_id, "status": "success", "content": [{"text": str(result)}]}


subagent = make_subagent()
