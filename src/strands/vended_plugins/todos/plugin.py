"""The to-do list plugin."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from typing_extensions import TypedDict

from ...injection.types import InjectionContext
from ...plugins.plugin import Plugin
from ...tools.decorator import tool
from ...types.content import Message
from ...types.tools import ToolContext
from ..context_injector.plugin import ContextInjector

if TYPE_CHECKING:
    from ...agent.agent import Agent


class TodoItem(TypedDict):
    """One step: `content` names it ("Run the tests"), and `activeForm` shows it under way ("Running the tests")."""

    content: str
    """What is to be done, as an order."""
    activeForm: str
    """Shown in place of `content` while the step is in progress."""
    status: Literal["pending", "in_progress", "completed"]
    """Steps that are not "completed" count as remaining."""


class Todos(Plugin):
    """Gives the agent a `todo_write` tool, and shows the model its list again when it has not seen it for a while.

    Args:
        name: The plugin's name.
        state_key: Where the list is kept in `agent.state`.
        reminder_interval: How many model calls may pass after the list was last shown.

    Raises:
        ValueError: `reminder_interval` is not a positive int.
    """

    name = "strands:todos"

    def __init__(self, *, name: str = name, state_key: str = "todos", reminder_interval: int = 10) -> None:
        if type(reminder_interval) is not int or reminder_interval < 1:
            raise ValueError(f"reminder_interval=<{reminder_interval}> is not a number of model calls: give 1 or more")
        self.name = name
        self._state_key = state_key
        self._reminder_interval = reminder_interval
        super().__init__()

    def init_agent(self, agent: "Agent") -> None:
        """Set up the reminder. The agent calls this.

        Args:
            agent: The agent that is being built with this plugin.

        Raises:
            ValueError: It has a `todo_write` tool already.
        """
        if "todo_write" in agent.tool_registry.registry:
            raise ValueError("tool_name=<todo_write> is taken: an agent has one list, so give it one Todos plugin")
        ContextInjector(self._reminder, name=self.name, trigger="everyTurn").init_agent(agent)

    @tool(context=True, idempotent=True)
    def todo_write(self, todos: list[TodoItem], tool_context: ToolContext) -> str:
        """Record your plan for a job of several steps, and call again whenever a step starts or ends.

        Have one step in progress at a time, and call a step completed only when it has really worked.

        Args:
            todos: Every step, since this replaces the list before it. An empty list clears it.
        """
        state = tool_context.agent.state
        if not todos:
            state.delete(self._state_key)
            return "Todo list cleared"
        state.set(self._state_key, todos)
        return f"{sum(todo['status'] != 'completed' for todo in todos)} todos remaining\n{_listing(todos)}"

    def _reminder(self, context: InjectionContext) -> str | None:
        todos = context.state.get(self._state_key)
        if not todos:
            return None
        listing = _listing(todos)
        if any(listing in text for text in _recently_shown(context.agent.messages, self._reminder_interval)):
            return None
        advice = "Call todo_write if that is no longer true."
        return f"<system-reminder>\nYour current todo list:\n{listing}\n{advice}\n</system-reminder>"


def _listing(todos: list[TodoItem]) -> str:
    labels = (todo["activeForm"] if todo["status"] == "in_progress" else todo["content"] for todo in todos)
    return "\n".join(f"  [{todo['status']}] {label}" for todo, label in zip(todos, labels, strict=True))


def _recently_shown(messages: list[Message], turns: int) -> Iterator[str]:
    """Yield tool results and injected texts of the last turns. Going by the history holds across cuts and restarts."""
    for message in reversed(messages):
        turns -= message["role"] == "assistant"
        if not turns:
            return
        for block in message["content"]:
            if "injected" in block:
                yield block["injected"]["text"]
            elif "toolResult" in block:
                yield from (part.get("text", "") for part in block["toolResult"]["content"])
