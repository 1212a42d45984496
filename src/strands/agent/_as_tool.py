"""An agent, Graph or Swarm as a tool. It is an ordinary cascading tool."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from .._base.patching import is_unpatched
from ..interrupt._attempt import Attempt, current_attempt
from ..interrupt._call_state import users_part
from ..interrupt._question import CascadedInterruptException
from ..tools._call_body import PassedThroughEvent
from ..tools._call_site import error_result
from ..types._agent_result import AgentResult, texts_of, was_cut_off
from ..types._events import AgentAsToolStreamEvent, ToolInterruptEvent, ToolResultEvent
from ..types.tools import AgentTool, ToolGenerator, ToolResult, ToolSpec, ToolUse

if TYPE_CHECKING:
    from .._base.waiting import Turns

_INPUT = {"type": "string", "description": "The input to send to the agent tool."}
_DELEGATES = " Its reply goes straight to the user as the final answer, so call no other tool in the same turn."


class AgentAsTool(AgentTool):
    """Calls wait their turn, since an agent serves one at a time."""

    cascade = idempotent = True

    def __init__(
        self,
        agent: Any,
        name: str,
        description: str | None,
        turns: Turns,
        reset: Callable[[], None] | None,
        delegate: bool = False,
    ) -> None:
        """`reset` takes the agent back to how it began. Without it, calls build on each other."""
        super().__init__()
        self.agent = agent
        self.delegate = delegate
        self._turns = turns
        self._reset = reset
        description = description or f"Use the {name} agent as a tool by providing a natural language input"
        schema = {"type": "object", "properties": {"input": {**_INPUT}}, "required": ["input"]}
        self._spec = ToolSpec(name=name, description=description + _DELEGATES * delegate, inputSchema={"json": schema})

    @property
    def tool_name(self) -> str:
        return self._spec["name"]

    @property
    def tool_spec(self) -> ToolSpec:
        return self._spec

    @property
    def tool_type(self) -> str:
        return "agent"

    def get_display_properties(self) -> dict[str, str]:
        return {**super().get_display_properties(), "Agent": getattr(self.agent, "name", self.tool_name)}

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        current, given = current_attempt.get(), tool_use["input"]
        prompt = given.get("input", "") if isinstance(given, dict) else str(given)
        result: Any = None
        try:
            self._refuse_recursion(current)
            async with self._turns:
                options = self._prepare(current)
                options["invocation_state"] = self._state_for(users_part(invocation_state), current)
                if current is not None and not current.wants_events and invokes_plainly(self.agent):
                    result = await self.agent.invoke_async(prompt, **options)
                else:
                    async with aclosing(self.agent.stream_async(prompt, **options)) as events:
                        async for event in events:
                            if "result" in event:
                                result = event["result"]
                            elif self.delegate:
                                yield PassedThroughEvent(event)
                            else:
                                yield AgentAsToolStreamEvent(tool_use, event, self)
        except Exception as error:
            yield ToolResultEvent(error_result(tool_use["toolUseId"], f"Agent error: {error}"), error)
            return
        if result.interrupts:  # Only outside a tool call: within one, the pause has been raised.
            yield ToolInterruptEvent(tool_use, list(result.interrupts))
        else:
            yield ToolResultEvent(self.result_for(tool_use["toolUseId"], result))

    def result_for(self, call_id: str, result: AgentResult) -> ToolResult:
        who = f"Agent {self.tool_name!r}"
        if was_cut_off(result):
            return error_result(call_id, f"{who} cancelled")
        if result.stop_reason.startswith("limit_"):
            return error_result(call_id, f"{who} stopped early ({result.stop_reason}), and its answer is incomplete")
        if result.stop_reason in ("content_filtered", "refusal"):
            return error_result(call_id, f"{who} was stopped by a safety filter ({result.stop_reason}). {result}")
        content: list[Any]
        if result.structured_output is not None:
            content = [{"json": result.structured_output.model_dump(mode="json")}]
        elif self.delegate:
            content = [{"text": text} for text in texts_of(result.message)]
        else:
            content = [{"text": str(result)}]
        return {"toolUseId": call_id, "status": "success", "content": content}

    def _state_for(self, given: dict[str, Any], current: Attempt | None) -> dict[str, Any]:
        """Give the invocation state of the call, from a copy of the caller's."""
        return given

    def _refuse_recursion(self, current: Attempt | None) -> None:
        while current is not None and not current.over:
            if current.run.host is self.agent:
                raise RecursionError(f"{self.tool_name!r} is already at work further up, and would wait for itself")
            current = current.run.parent

    def _prepare(self, current: Attempt | None) -> dict[str, Any]:
        if current is None:
            if self._reset is not None:
                self._reset()
            return {}
        current.prepare_child = self._reset
        if self._reset is None and not current.record.journal and self._is_held_by_sibling(current):
            raise CascadedInterruptException([])  # No question of its own: it is run once the sibling is through.
        return {"invocation_context": current.context}

    def _is_held_by_sibling(self, current: Attempt) -> bool:
        batch = current.run.state.pending_tool_execution
        requests = [] if batch is None else [b["toolUse"] for b in batch.assistant_message["content"] if "toolUse" in b]
        return any(
            key.isdigit() and int(key) < len(requests) and requests[int(key)]["name"] == self.tool_name
            for key, record in current.run.state.records.copy().items()
            if record is not current.record and record.has_unfinished_child
        )


def check_delegation(agent: Any) -> None:
    """Refuse a delegation tool beside a model that keeps the history itself."""
    if getattr(agent.model, "stateful", False) is not True:
        return
    for name, tool in agent.tool_registry.registry.items():
        if getattr(tool, "delegate", False) is True:
            raise ValueError(
                f"{name!r} was made with delegate=True, which is not supported with stateful models: the turn would "
                "end while the server still waits for the tool's result. Leave delegate out, or use another model."
            )


def invokes_plainly(agent: Any) -> bool:
    """Tell whether `invoke_async` may stand in for a stream that nobody reads. A subclass would notice."""
    return is_unpatched(agent, "invoke_async") and is_unpatched(agent, "stream_async")
