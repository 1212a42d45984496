"""Carrying a plugin's record of one request across a pause."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..hooks.events import AfterInvocationEvent, BeforeInvocationEvent
    from ..types.agent import LocalAgent

PAUSES = ("interrupt", "checkpoint")
"""The stop reasons after which a later call goes on with the same request."""


class Carried:
    """One key of `agent.state`, which exists only from a pause until the end of its request.

    Every session manager stores that state, and so does the snapshot of a paused sub-agent. Call `begin` and `end`
    from hooks with the order `SDK_FIRST`: other hooks may edit the prompt, and the session must save after `end`.
    """

    def __init__(self, name: str) -> None:
        self._key = f"strands:paused:{name}"

    def begin(self, event: BeforeInvocationEvent) -> Any:
        """Give the record if this call goes on with its request. Answers and checkpoints bring no new message."""
        if event.messages:
            self.drop(event.agent)
        return self.read(event.agent)

    def read(self, agent: LocalAgent) -> Any:
        return agent.state.get(self._key)

    def write(self, agent: LocalAgent, record: Any) -> None:
        agent.state.set(self._key, record)

    def drop(self, agent: LocalAgent) -> None:
        if self.read(agent) is not None:  # A deletion counts as a change, for which a session would write again.
            agent.state.delete(self._key)

    def end(self, event: AfterInvocationEvent, record: Any) -> None:
        """Store the record if the request can go on, and otherwise drop it. None keeps the one that is stored."""
        if not self.goes_on(event):
            self.drop(event.agent)
        elif record is not None:
            self.write(event.agent, record)

    def goes_on(self, event: AfterInvocationEvent) -> bool:
        """Tell whether a later call can take this request up."""
        if event.result is None or event.result.stop_reason == "cancelled":
            # A resume that failed or was cancelled can be sent again.
            return self.read(event.agent) is not None
        # Questions stay open when a hook has turned their answers away.
        return event.result.stop_reason in PAUSES or bool(event.agent.pending_interrupts)
