"""The inside of an agent, which its invocations and direct calls work on."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..event_loop._transcript import Transcript
from ..interrupt._ledger import Ledger
from ..interrupt._records import records_lock
from ..interrupt._revision import KEY
from ..interrupt._seams import captured
from ..types._snapshot import ALL_SNAPSHOT_FIELDS
from .state import AgentState

if TYPE_CHECKING:
    from ..background_tasks._plugin import BackgroundTasks
    from ..middleware._registry import MiddlewareRegistry
    from ._gate import Gate
    from .agent import Agent


@dataclass
class Parts:
    """Holds no reference to its agent, so that dropping the agent frees it at once.

    Attributes:
        snapshot_parts: How to dump and load the state of each subsystem that has some, by its key in a snapshot.
    """

    gate: Gate
    middleware: MiddlewareRegistry
    snapshot_parts: dict[str, tuple[Callable[[], Any], Callable[[Any], None]]] = field(default_factory=dict)
    background: BackgroundTasks | None = None

    def capture(self, agent: Agent, fields: Collection[str] = ALL_SNAPSHOT_FIELDS) -> dict[str, Any]:
        """Give the data of a snapshot. It shares the messages themselves with the agent."""
        data = captured(agent)
        if data is None:
            for run in agent._interrupt_state.running_descendants():
                run.read_extensions()
            return {**read_core(agent, fields), **self.read_extensions(agent, fields)}
        return {name: value for name, value in data.items() if _field_of(name) in fields}

    def read_extensions(self, agent: Agent, fields: Collection[str] = ALL_SNAPSHOT_FIELDS) -> dict[str, Any]:
        """Give the fields that the user's code supplies or may be changing."""
        data = {name: copy_tree(read(agent)) for name, read in _EXTENSION_READERS.items() if name in fields}
        for name, (dump, _) in self.snapshot_parts.items() if "messages" in fields else ():
            if (part := dump()) is not None:
                data[name] = copy_tree(part)
        return data

    def restore(self, agent: Agent, data: dict[str, Any]) -> None:
        """Load the fields that the data has. Those that can refuse come first, so that a refusal changes little."""
        state = AgentState(data["state"]) if "state" in data else agent.state
        if "conversation_manager_state" in data:
            agent.conversation_manager.restore_from_session(copy_tree(data["conversation_manager_state"]))
        if "interrupt_state" in data:
            agent._interrupt_state.load(data)
        agent.state = state
        if "messages" in data:
            agent.messages = copy_tree(data["messages"])
        if "system_prompt" in data:
            agent.system_prompt = copy_tree(data["system_prompt"])
        if "model_state" in data:
            agent._model_state = copy_tree(data["model_state"])
        for name in self.snapshot_parts.keys() & data.keys():
            self.snapshot_parts[name][1](data[name])

    def _reset_point(self, agent: Agent) -> Callable[[], None]:
        data = copy_tree(self.capture(agent, ("messages", "state", "model_state")))

        def reset() -> None:
            self.restore(agent, data)
            agent._interrupt_state.deactivate()
            if agent._session_manager is None:  # Ids count anew: a caller's own ledger keeps them apart.
                agent._interrupt_state.ledger = Ledger()

        return reset


_EXTENSION_READERS: dict[str, Callable[[Agent], Any]] = {
    "conversation_manager_state": lambda agent: agent.conversation_manager.get_state(),
    "system_prompt": lambda agent: agent.system_prompt_content,
    "model_state": lambda agent: agent._model_state,
}


def read_core(agent: Agent, fields: Collection[str] = ALL_SNAPSHOT_FIELDS) -> dict[str, Any]:
    """Give the fields that are in containers of our own, which any thread may copy."""
    with records_lock:
        data = agent._interrupt_state.stored() if "interrupt_state" in fields else {}
        if "messages" in fields:
            data["messages"] = Transcript(agent).messages.copy()
        if "state" in fields:
            data["state"] = agent.state.get()
    return data


def _field_of(key: str) -> str:
    """Name the snapshot field that a key of the data belongs to. The parts of extensions go with the messages."""
    if key == KEY:
        return "interrupt_state"
    return key if key in ALL_SNAPSHOT_FIELDS else "messages"
