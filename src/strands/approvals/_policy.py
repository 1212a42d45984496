"""The hook that asks before a tool runs."""

from __future__ import annotations

from typing import Any

from ..event_loop._session import store_of
from ..hooks.events import BeforeInvocationEvent, BeforeMultiAgentInvocationEvent, BeforeToolCallEvent
from ..hooks.registry import HookProvider, HookRegistry
from ..interrupt._askable import bound_attempt, deadline, owner_distance_of
from ..tools._policy import Approvers, Condition, Policy, Quorum, check_people, names_tool


class RequireApproval(Policy, HookProvider):
    """Pauses before the matching tools run, and then runs exactly what was approved.

    It asks after every hook, so the question shows the final input. Several policies that match one call share one
    question, and each of them has to be met.

    Args:
        tools: Tool names, or patterns such as "delete_*".
        when: Given the call (its "name" and "input"), tells whether to ask. If it raises, or a value has
            another type than the tool's schema says, the call is asked about.
        expires_in: Seconds after which an open question counts as rejected.
        inherit: Also cover every agent that is called within this agent's tools, at any depth.
        strict: Refuse or ask wherever one yes might have another effect than was shown. Otherwise such a doubt only
            logs a warning. New programs should set it.
        allow_edit: Let an approver replace the input, with `approve(input=...)`.
        approvers: The names that may answer, or a function of the call that gives them. By default, anyone.
        quorum: How many different people have to approve, or a function of the call that says so.
        self_approval: Whether the requester's own approval counts. The requester is "requested_by" in the invocation
            state of the top call. With False, a call that has none is refused.
        allow_remember: Let `approve(remember=...)` cover later calls in the session.

    Raises:
        ValueError: There is no tool name, or an argument has a value that nobody could satisfy.
        TypeError: `when` is no function, or a flag is no bool.

    Example:
        agent = Agent(tools=[refund], hooks=[RequireApproval("refund", strict=True)])
        [question] = agent("Refund order A-1.").interrupts
        agent([question.approve(by="ana")])
    """

    def __init__(
        self,
        *tools: str,
        when: Condition | None = None,
        expires_in: float | None = None,
        inherit: bool = True,
        strict: bool = False,
        allow_edit: bool = True,
        approvers: Approvers = None,
        quorum: Quorum = 1,
        self_approval: bool = True,
        allow_remember: bool = False,
    ) -> None:
        if not tools or not all(isinstance(name, str) and name for name in tools):
            raise ValueError(
                f"RequireApproval takes tool names or patterns, as in ('refund', 'delete_*'); got {tools!r}"
            )
        if when is not None and not callable(when):
            raise TypeError(f"when takes a function of the tool call, not {when!r}")
        if not all(isinstance(flag, bool) for flag in (strict, allow_edit, self_approval, allow_remember)):
            raise TypeError("strict, allow_edit, self_approval and allow_remember each take True or False")
        deadline(expires_in)  # Refuses a bad value now.
        check_people(approvers, quorum)
        super().__init__(tools, when, strict=strict)
        self.expires_in = expires_in
        self.inherit = inherit
        self.allow_edit = allow_edit
        self.approvers = approvers
        self.quorum = quorum
        self.self_approval = self_approval
        self.allow_remember = allow_remember

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Cover the tool calls of the registry's owner.

        Args:
            registry: The hooks of an agent, Graph or Swarm.
            **kwargs: Accepted for the `HookProvider` protocol, which has none yet.
        """
        registry.add_callback(BeforeToolCallEvent, self._cover, inherit=self.inherit)
        if self.strict:
            registry.add_callback([BeforeInvocationEvent, BeforeMultiAgentInvocationEvent], _refuse_unsafe_store)

    def _cover(self, event: BeforeToolCallEvent[Any]) -> None:
        """Hand the policy to the call's gate, which comes after the last hook."""
        attempt = bound_attempt(event)
        if attempt is None:
            if names_tool(self, name := event.tool_use["name"]):
                event.cancel_tool = f"{name} needs approval, and there is no way to ask for it from here."
        elif (entry := (self, owner_distance_of(event))) not in attempt.policies:
            attempt.policies += (entry,)


def _refuse_unsafe_store(event: Any) -> None:
    """A strict policy does not start on a store that cannot keep two workers apart. No session at all is fine."""
    is_agent = isinstance(event, BeforeInvocationEvent)
    owner = event.agent if is_agent else event.source
    store = store_of(owner._session_manager if is_agent else getattr(owner, "session_manager", None))
    if store is not None:
        store.refuse_unless_exclusive(owner)
