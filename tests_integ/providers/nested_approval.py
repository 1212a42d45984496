"""A parent delegates to a freshly built child, whose `delete_tool` needs approval. Every provider runs this.

A test server reads the tool names and tool results out of its vendor's request, asks `next_turn` what the model
says, and writes that in the vendor's format. The test then calls `check_nested_approval`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

ANSWERS = ("APPROVE", "REJECT")
MODEL_CALLS = 4  # Two by each agent. The resume repeats none.


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    input: dict[str, Any]


def next_turn(tool_names: Sequence[str], results: Sequence[str]) -> Call | str:
    """Play the model: call the one tool on offer, then report the text of its result."""
    is_parent = "delegate" in tool_names
    if results:
        return f"{'parent' if is_parent else 'child'} saw: {results[-1].strip()}"
    if is_parent:
        return Call("callouter", "delegate", {"query": "Delete notes.txt"})
    return Call("callinner", "delete_tool", {"path": "notes.txt"})


def build_parent(make_model: Callable[[], Any], deleted: list[str], **agent_options: Any) -> Any:
    """Build the top agent. `deleted` collects the paths for which the gated tool really ran."""
    from strands import Agent, ToolContext, tool
    from strands.hooks import BeforeToolCallEvent, HookProvider

    class CancelHook(HookProvider):
        def register_hooks(self, registry) -> None:
            registry.add_callback(BeforeToolCallEvent, self.cancel)

        def cancel(self, event: BeforeToolCallEvent) -> None:
            if event.tool_use["name"] == "delete_tool" and event.interrupt("Tool needs approval") == "REJECT":
                event.cancel_tool = "tool rejected"

    @tool
    def delete_tool(path: str) -> str:
        """Delete a file."""
        deleted.append(path)
        return f"deleted {path}"

    @tool(context=True)
    def delegate(query: str, tool_context: ToolContext) -> str:
        """Hand a task to the file clerk."""
        child = Agent(model=make_model(), tools=[delete_tool], hooks=[CancelHook()], callback_handler=None)
        responses = tool_context.get_cascaded_interrupt_responses()
        result = child(responses) if responses else child(query)
        if result.stop_reason == "interrupt":
            tool_context.cascade_interrupts(result.interrupts)
        return str(result)

    return Agent(model=make_model(), tools=[delegate], callback_handler=None, **agent_options)


def check_nested_approval(make_model: Callable[[], Any], answer: str) -> None:
    """Pause, answer and resume, each as a sync call on an event loop of its own."""
    deleted: list[str] = []
    parent = build_parent(make_model, deleted)

    paused = parent("Tidy up")
    assert paused.stop_reason == "interrupt"
    assert [question.name for question in paused.interrupts] == ["Tool needs approval"]
    assert deleted == []

    done = parent([{"interruptResponse": {"interruptId": paused.interrupts[0].id, "response": answer}}])
    approved = answer != "REJECT"
    assert done.stop_reason == "end_turn"
    assert deleted == (["notes.txt"] if approved else [])
    assert str(done).strip() == f"parent saw: child saw: {'deleted notes.txt' if approved else 'tool rejected'}"
