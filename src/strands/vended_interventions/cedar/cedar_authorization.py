"""The handler that puts each tool call before Cedar."""

from __future__ import annotations

import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from ...hooks.events import AfterToolCallEvent, BeforeToolCallEvent
from ...interventions._steps import tool_names
from ...interventions.actions import Deny, Proceed
from ...interventions.handler import InterventionHandler, OnError
from ...middleware.stages import ExecuteToolContext, ExecuteToolStage
from ...types.events import ToolResultEvent
from ._counts import CallCounts
from ._engine import Engine
from ._sources import entities_of, text_of
from ._tools import KnownTools, ToolDefinition

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...types.tools import ToolUse

TypeAndId = dict[str, str]
"""Names an entity, as in `{"type": "User", "id": "ada"}`."""

PrincipalResolver = Callable[[dict[str, Any]], TypeAndId | None]
"""Finds the principal in a call's invocation state."""

ContextEnricher = Callable[[dict[str, Any]], dict[str, Any]]
"""Gets a dict with `tool_name`, `tool_input` and `invocation_state`, and gives more fields for `context.session`."""


class CedarAuthorization(InterventionHandler):
    """Lets a tool run only if a Cedar policy permits it.

    The action is `Action::"<tool>"` and the resource `Resource::"agent"`. `context.input` has the tool's arguments, and
    `context.session` has `hour_utc` and `call_count`.

    Args:
        policies: Cedar text, or the path of a `.cedar` file.
        tools: The tools' definitions. Policies may then name only these, and a call's input has to fit its tool.
        entities: A list, its JSON text, or the path of a JSON file.
        schema: Schema text, or the path of a `.cedarschema` file. Policies and calls are checked against it.
        principal: Who makes every call. By default `User::"anonymous"`.
        principal_resolver: Finds the principal for each call, in place of `principal`. None denies the call.
        context_enricher: Adds fields to `context.session`.
        on_error: What an exception from those two functions counts as. "proceed" runs the tool unchecked.

    Raises:
        ValueError: A policy, an entity or the schema is invalid, or there are two sources of the principal.
        FileNotFoundError: A file is missing.
    """

    name = "cedar-authorization"

    def __init__(
        self,
        *,
        policies: str,
        tools: list[ToolDefinition] | None = None,
        entities: list[dict[str, Any]] | str | None = None,
        schema: str | None = None,
        principal: TypeAndId | None = None,
        principal_resolver: PrincipalResolver | None = None,
        context_enricher: ContextEnricher | None = None,
        on_error: OnError = "throw",
    ) -> None:
        if principal and principal_resolver:
            raise ValueError("A call has one principal: pass either principal or principal_resolver")
        fixed = principal or {"type": "User", "id": "anonymous"}
        self._find_principal: PrincipalResolver = principal_resolver or (lambda invocation_state: fixed)
        self._enrich = context_enricher
        self._error_policy = on_error
        self._policies = policies
        self._tools = KnownTools(tools) if tools else None
        self._entities = entities
        self._schema = schema
        self._counts = CallCounts()
        # For each agent, the tool and the input that were permitted, by the id of the unfinished call.
        self._permitted: WeakKeyDictionary[Agent, dict[str, tuple[str, str]]] = WeakKeyDictionary()
        self._counting = threading.Lock()  # Direct calls come from any thread.
        self.reload()

    @property
    def on_error(self) -> OnError:
        return self._error_policy

    def reload(self) -> None:
        """Read the files again. If one is missing or invalid this raises, and the rules in force stay as they are."""
        schema = text_of(self._schema, ".cedarschema") if self._schema else None
        policies = text_of(self._policies, ".cedar")
        self._engine = Engine(policies, entities_of(self._entities), schema, self._tools)

    def reset_call_counts(self, agent: Agent | None = None) -> None:
        """Start `call_count` afresh.

        Args:
            agent: Whose counts to reset. By default, those of every agent whose calls this object has seen.
        """
        with self._counting:
            self._counts.reset(agent)

    def before_tool_call(self, event: BeforeToolCallEvent, **kwargs: Any) -> Proceed | Deny:
        """Judge the call, and count it if it is permitted. After a pause it is judged again.

        Args:
            event: Its `tool_use` gives the action and the input, and its `invocation_state` the principal.
            **kwargs: Accepted, and not used.
        """
        with self._counting:
            if event.agent not in self._permitted:
                self._permitted[event.agent] = {}
                # A handler first meets its agent here. Middleware that is added this late is the closest to the tool.
                event.agent.add_middleware(ExecuteToolStage, self._judge_changes)
        _, tool_name = tool_names(event)
        refusal = self._judge(event.agent, tool_name, event.tool_use, event.invocation_state)
        return Proceed() if refusal is None else Deny(refusal)

    def after_tool_call(self, event: AfterToolCallEvent, **kwargs: Any) -> Proceed:
        """Note that the call has its result.

        Args:
            event: The call that has ended, which keeps its place in `call_count`.
            **kwargs: Accepted, and not used.
        """
        with self._counting:
            self._counts.finish(event.agent, event.tool_use["toolUseId"])
            self._permitted.get(event.agent, {}).pop(event.tool_use["toolUseId"], None)
        return Proceed()

    async def _judge_changes(self, call: ExecuteToolContext, proceed: Any) -> AsyncGenerator[Any, None]:
        """An approver's edit, a later hook or other middleware may have made another call of the permitted one."""
        if (refusal := self._refusal_of_change(call)) is not None:
            content: Any = [{"text": f"DENIED: {refusal}"}]
            yield ToolResultEvent({"toolUseId": call.tool_use["toolUseId"], "status": "error", "content": content})
            return
        async with aclosing(proceed(call)) as events:
            async for event in events:
                yield event

    def _refusal_of_change(self, call: ExecuteToolContext) -> str | None:
        agent: Any = call.agent
        if call.tool is None:
            return None
        tool_name = call.tool.tool_name
        judged = self._permitted[agent].get(call.tool_use["toolUseId"])
        if judged == (tool_name, repr(call.tool_use.get("input"))):
            return None
        is_counted = judged is None or judged[0] == tool_name
        try:
            return self._judge(agent, tool_name, call.tool_use, call.invocation_state, is_counted=is_counted)
        except Exception:
            if self.on_error != "proceed":
                raise
            return None

    def _judge(
        self,
        agent: Agent,
        tool_name: str,
        tool_use: ToolUse,
        invocation_state: dict[str, Any],
        *,
        is_counted: bool = False,
    ) -> str | None:
        """Say why the call must not run, or count it and give None."""
        principal = self._find_principal(invocation_state) or {}
        if not (principal.get("type") and principal.get("id")):
            return "No principal identity is known for this call"
        call_id = tool_use["toolUseId"]
        arguments = tool_use.get("input") or {}
        call = {"tool_name": tool_name, "tool_input": arguments, "invocation_state": invocation_state}
        session = {} if self._enrich is None else dict(self._enrich(call))
        session["hour_utc"] = datetime.now(timezone.utc).hour
        with self._counting:
            session["call_count"] = self._counts.number_of(agent, call_id, tool_name, is_counted=is_counted)
            refusal = self._engine.refusal(principal, tool_name, {"input": arguments, "session": session})
            if refusal is None:
                self._counts.admit(agent, call_id, tool_name, session["call_count"])
                self._permitted[agent][call_id] = (tool_name, repr(tool_use.get("input")))
        return refusal
