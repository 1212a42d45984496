"""Running a Graph or Swarm that a tool has built for one call."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Container
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from ...interrupt._attempt import current_attempt
from ...interrupt._call_state import users_part
from ...multiagent.base import MultiAgentResult, Status
from .building import name_questions_after

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...types.tools import ToolContext


def remove_tools(agent: Agent, unwanted: Container[Any]) -> None:
    """Take the tools that build such teams away from a member, so that teams cannot nest without end."""
    for name, tool in agent.tool_registry.registry.copy().items():
        if tool in unwanted:
            agent.tool_registry.remove(name)


async def run_team(kind: str, team: Any, task: str, tool_context: ToolContext) -> AsyncGenerator[Any, None]:
    """Yield the team's events, and last the text of its result. `kind` is "graph" or "swarm".

    Raises:
        RuntimeError: The team did not complete. The message has the output of the agents that did.
    """
    name_questions_after(kind)
    # As for any team that is a tool, what its agents write into the invocation state outlives a pause.
    state = users_part(tool_context.invocation_state)
    state = team.as_tool(name=kind)._state_for(state, current_attempt.get())  # noqa: SLF001
    result: Any = None
    try:
        stream = team.stream_async(task, state, invocation_context=tool_context.invocation_context)
        async with aclosing(stream) as events:
            async for event in events:
                if isinstance(event.get("result"), MultiAgentResult):
                    result = event["result"]
                else:
                    yield event
    except Exception as error:
        raise RuntimeError(_describe_failure(kind, team.state.results, error)) from error
    if result.status is not Status.COMPLETED:
        raise RuntimeError(f"The {kind} ended as {result.status.value}. Partial output:\n{result}")
    yield str(result)


def _describe_failure(kind: str, results: dict[str, Any], error: Exception) -> str:
    failed = sorted(name for name, result in results.items() if result.status is Status.FAILED)
    finished = {name: result for name, result in results.items() if result.status is Status.COMPLETED}
    culprit = f"{kind.title()} node(s) {', '.join(failed)}" if failed else f"The {kind}"
    return f"{culprit} failed: {error}. Partial output:\n{MultiAgentResult(results=finished)}"
