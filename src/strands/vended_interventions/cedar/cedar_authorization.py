"""The handler that puts each tool call before Cedar."""

from __future__ import annotations

import threading
from collections.abc import Callable
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from ...hooks.events import AfterToolCallEvent, BeforeToolCallEvent
from ...interventions._steps import tool_names
from ...interventions.actions import Deny, Proceed
from ...interventions.handler import InterventionHandler, OnError
from ._counts import CallCounts
from ._engine import Engine
from ._sources import entities_of, text_of
from ._tools import KnownTools, ToolDefinition

if TYPE_CHECKING:
    from ...agent.agent import Agent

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
        """Judge the call, and count it if it is permitted. After a pause it is judged again."""
        principal = self._find_principal(event.invocation_state) or {}
        if not (principal.get("type") and principal.get("id")):
            return Deny("No principal identity is known for this call")
        _, tool_name = tool_names(event)
        arguments = event.tool_use.get("input") or {}
        call = {"tool_name": tool_name, "tool_input": arguments, "invocation_state": event.invocation_state}
        session = {} if self._enrich is None else dict(self._enrich(call))
        session["hour_utc"] = datetime.now(timezone.utc).hour
        with self._counting:
            session["call_count"] = self._counts.number_of(event, tool_name)
            refusal = self._engine.refusal(principal, tool_name, {"input": arguments, "session": session})
            if refusal is not None:
                return Deny(refusal)
            self._counts.admit(event, tool_name, session["call_count"])
        return Proceed()

    def after_tool_call(self, event: AfterToolCallEvent, **kwargs: Any) -> Proceed:
        """Note that the call has its result."""
        with self._counting:
            self._counts.finish(event)
        return Proceed()
