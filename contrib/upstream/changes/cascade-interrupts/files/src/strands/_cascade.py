"""Carry a sub-agent's interrupts up through the tool that invoked it, and the responses back down.

A tool runs from the top when it is resumed, and usually builds its sub-agents anew. So each call of a tool that takes
a ``ToolContext`` keeps a journal of the agents it invokes. Once the tool cascades, the journal is saved in the parent's
interrupt context, where session managers already persist it. On resume each invocation is matched to its journal
entry: a finished one gets its recorded result, and a paused one is restored and given its own responses.
"""

import asyncio
import contextlib
import functools
import hashlib
import json
import threading
import uuid
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from .interrupt import CascadedInterruptException, Interrupt, _InterruptState
from .types._events import ToolInterruptEvent, ToolResultEvent, TypedEvent
from .types._snapshot import Snapshot
from .types.interrupt import InterruptResponseContent

if TYPE_CHECKING:
    from .agent import Agent, AgentResult
    from .middleware.stages import ExecuteToolContext
    from .multiagent._agent_tool_streamer import _ChildAgentAdapter

T = TypeVar("T")
_RunTool = Callable[["ExecuteToolContext", dict[str, Any], Any], AsyncGenerator[TypedEvent, None]]

_CONTEXT_KEY = "cascaded_calls"
_SAVED_FIELDS = ("identity", "prompt_digest", "result", "structured_output", "snapshot", "routes")

_current_journal: ContextVar["_Journal | None"] = ContextVar("strands_cascade_journal", default=None)


class _Run:
    """A running invocation, whose end can be awaited from any event loop."""

    def __init__(self) -> None:
        """Start the run in the current task."""
        self.task = asyncio.current_task()
        self.ended: Future[None] = Future()
        if self.task is not None:
            # A task may abandon the agent's stream, and then the agent never reports an end.
            self.task.add_done_callback(self.end)

    def end(self, _task: object = None) -> None:
        """Wake whoever waits. Calls after the first do nothing."""
        with contextlib.suppress(InvalidStateError):
            self.ended.set_result(None)


@dataclass(eq=False)
class _ChildCall:
    """One invocation of a sub-agent by a tool.

    Attributes:
        identity: The sub-agent's id and name.
        prompt_digest: Hash of the prompt it was first given.
        result: Its latest result, serialized. None if it is running, has raised, or was cancelled.
        structured_output: The result's structured output.
        snapshot: Its state. None if it has a session, which then holds the state.
        routes: The parent's interrupt id for each of its own that was cascaded.
        agent: The object that was matched to this entry since the tool was last entered.
        run: Its latest run since the tool was last entered.
        interrupts: The interrupts it has just returned.
    """

    identity: list[str]
    prompt_digest: str
    result: dict[str, Any] | None = None
    structured_output: Any = None
    snapshot: dict[str, Any] | None = None
    routes: dict[str, str] = field(default_factory=dict)
    agent: "Agent | None" = None
    run: _Run | None = None
    interrupts: Sequence[Interrupt] = ()

    @property
    def paused(self) -> bool:
        """Whether the sub-agent waits for responses."""
        return self.result is not None and self.result["stop_reason"] == "interrupt"

    @property
    def finished(self) -> bool:
        """Whether the sub-agent has a result to replay."""
        return self.result is not None and not self.paused

    def record(self, result: "AgentResult") -> None:
        """Note how the invocation ended."""
        self.result = result.to_dict()
        self.interrupts = result.interrupts or ()
        self.structured_output = result.structured_output
        if self.paused:
            # Copy the state now, because the tool could reuse the agent before it cascades.
            self._capture()
        self.end_run()

    def end_run(self) -> None:
        """Note that the sub-agent no longer runs."""
        if self.run is not None:
            self.run.end()

    def replay(self, output_model: type[BaseModel] | None) -> "AgentResult":
        """Rebuild the recorded result."""
        from .agent import AgentResult

        result = AgentResult.from_dict(self.result or {})
        if output_model is not None and self.structured_output is not None:
            result.structured_output = output_model.model_validate_json(self.structured_output)
        return result

    def restore(self, agent: "Agent") -> None:
        """Put an agent in the state that this invocation had reached."""
        if self.result is None:
            raise RuntimeError(f"agent=<{agent.name}> | failed or was cancelled before the pause, and is not run again")
        snapshot = None
        if self.snapshot is not None and agent._session_manager is None:
            snapshot = Snapshot.from_dict(self.snapshot)
        awaits_responses = _adapter(agent).restore(agent, snapshot)
        if self.paused and not awaits_responses:
            raise RuntimeError(f"agent=<{agent.name}> | its session no longer holds the interrupt being answered")

    def to_dict(self) -> dict[str, Any]:
        """Serialize the entry. Finished agents are copied only now, since most tools never cascade."""
        if self.finished:
            self._capture()
        if isinstance(self.structured_output, BaseModel):
            self.structured_output = self.structured_output.model_dump_json(by_alias=True)
        return {name: getattr(self, name) for name in _SAVED_FIELDS}

    def _capture(self) -> None:
        if self.agent is not None and self.agent._session_manager is None:
            self.snapshot = _adapter(self.agent).take_snapshot(self.agent).to_dict()


class _Journal:
    """The sub-agent invocations of one tool call."""

    def __init__(self, state: _InterruptState, tool_use_id: str) -> None:
        """Load what the call saved when it last paused, if anything."""
        saved = state.context.get(_CONTEXT_KEY, {}).get(tool_use_id, [])
        self.state = state
        self.resuming = bool(saved)
        self.cascaded: list[tuple[_ChildCall, Interrupt]] = []
        self._tool_use_id = tool_use_id
        self._calls = [_ChildCall(**{**data, "routes": dict(data["routes"])}) for data in saved]
        self._lock = threading.Lock()  # Sub-agents may run on several threads.
        self._closed = False

    def enter(self, agent: "Agent", prompt: Any) -> tuple[_ChildCall, Any]:
        """Put an agent in the state its entry calls for, and return the entry and the prompt to run with."""
        given = _responses_in(prompt)
        with self._lock:
            if self._closed:
                raise RuntimeError(f"agent=<{agent.name}> | the tool call that invokes this agent has already paused")
            # A tool may answer its sub-agent by itself, which continues the same entry.
            call = next((each for each in self._calls if given and each.agent is agent and each.paused), None)
            if call is None and (call := self._match(agent, prompt, bool(given))) is not None:
                call.agent = agent
                call.restore(agent)
                prompt = self._responses_for(call, given)
            if call is None:
                call = _ChildCall([agent.agent_id, agent.name], _digest(prompt), agent=agent)
                self._calls.append(call)
            if not call.finished:
                call.result = None
                call.interrupts = ()
                call.run = _Run()
        return call, prompt

    def responses(self) -> list[InterruptResponseContent] | None:
        """Return the responses for sub-agents that are yet to be resumed, or None on a first run."""
        if not self.resuming:
            return None
        waiting = [call for call in self._calls if call.agent is None and call.paused]
        return [content for call in waiting for content in _to_contents(self._answers(call))]

    def cascade(self, interrupts: Sequence[Interrupt]) -> None:
        """Mark interrupts to be raised by the parent. Sub-agents can share ids, so they are matched as objects."""
        if not interrupts:
            raise ValueError("interrupts=<[]> | nothing to cascade, check that stop_reason is 'interrupt' first")
        raised = [(call, interrupt) for call in self._calls for interrupt in call.interrupts]
        found = []
        for wanted in interrupts:
            matches = [pair for pair in raised if pair[1] is wanted]
            matches = matches or [pair for pair in raised if pair[1].id == wanted.id]
            if len(matches) != 1:
                raise ValueError(
                    f"interrupt_id=<{wanted.id}> | not raised by an agent that this tool call invoked | "
                    "a raw thread loses the call's context, use asyncio.to_thread"
                )
            found += matches
        self.cascaded += found

    async def save(self) -> list[Interrupt]:
        """Store the journal in the parent's interrupt state, and return the cascaded interrupts that are open."""
        await self._close()
        for call in self._calls:
            self._drop_spent_routes(call)
        known = self.state.interrupts
        for call, inner in self.cascaded:
            if inner.id not in call.routes:
                # Never derived from the inner id: a model may reuse a toolUseId, and an old response must not fit.
                outer = Interrupt(f"v1:cascade:{self._tool_use_id}:{uuid.uuid4()}", inner.name, inner.reason)
                known[outer.id] = outer
                call.routes[inner.id] = outer.id

        self.state.context.setdefault(_CONTEXT_KEY, {})[self._tool_use_id] = [call.to_dict() for call in self._calls]
        outers = [known[outer_id] for call in self._calls for outer_id in call.routes.values()]
        return [outer for outer in outers if outer.response is None]

    def discard(self) -> None:
        """Forget a call that has its result, so that a retry starts afresh."""
        self.state.context.get(_CONTEXT_KEY, {}).pop(self._tool_use_id, None)

    async def _close(self) -> None:
        """Wait until every sub-agent has finished or paused, and refuse new ones from then on."""
        current = asyncio.current_task()
        while True:
            with self._lock:
                # A run in this task belongs to a stream that the tool has left, so it will not go on.
                runs = [call.run for call in self._calls if call.run is not None and call.run.task is not current]
                running = [run.ended for run in runs if not run.ended.done()]
                if not running:
                    self._closed = True
                    return
            await asyncio.wrap_future(running[0])

    def _match(self, agent: "Agent", prompt: Any, has_responses: bool) -> _ChildCall | None:
        """Find the entry from before the pause that an invocation repeats."""
        free = [call for call in self._calls if call.agent is None and call.identity == [agent.agent_id, agent.name]]
        if not free:
            return None
        if not has_responses:
            digest = _digest(prompt)
            fitting = [call for call in free if call.prompt_digest == digest]
        else:
            fitting = free if len(free) == 1 or all(call.paused for call in free) else []
        if not fitting:
            raise RuntimeError(
                f"agent=<{agent.name}> | cannot tell which invocation from before the pause this one repeats | "
                "pass each sub-agent its first prompt again, or give each a name of its own"
            )
        return fitting[0]

    def _responses_for(self, call: _ChildCall, given: dict[str, Any]) -> list[InterruptResponseContent]:
        """Return the responses to resume an entry with, given those that the tool passed as the prompt."""
        answers = self._answers(call)
        if not given:
            return _to_contents(answers)
        # Under an id that a sibling uses too, the given value may be the sibling's. Only the routed one is safe.
        shared = {inner_id for other in self._calls if other is not call for inner_id in other.routes}
        routed = {inner_id: answers[inner_id] for inner_id in given if inner_id in answers}
        chosen = {inner_id: value for inner_id, value in given.items() if inner_id not in shared}
        return _to_contents(routed | chosen)

    def _answers(self, call: _ChildCall) -> dict[str, Any]:
        outers = {inner_id: self.state.interrupts[outer_id] for inner_id, outer_id in call.routes.items()}
        return {inner_id: outer.response for inner_id, outer in outers.items() if outer.response is not None}

    def _drop_spent_routes(self, call: _ChildCall) -> None:
        """Use each response once, because a resumed sub-agent may ask something new under the same id."""
        if call.agent is None:
            return
        # An answered interrupt stays known to the parent, so that sending its response again is harmless.
        for inner_id in self._answers(call):
            del call.routes[inner_id]
        still_asked = {interrupt.id for interrupt in call.interrupts}
        for inner_id in call.routes.keys() - still_asked:
            del self.state.interrupts[call.routes.pop(inner_id)]


def _adapter(agent: "Agent") -> "_ChildAgentAdapter":
    """Return what stores and restores a child for ``as_tool()``, so that both kinds of child keep the same state."""
    # The multiagent package needs the Agent class, which needs this module.
    from .multiagent._agent_tool_streamer import _ChildAgentAdapter

    return _ChildAgentAdapter(label=agent.name, agent_name=agent.name)


def _journal_of(agent: Any) -> _Journal | None:
    """Return the journal of the agent's tool call that the caller runs in."""
    journal = _current_journal.get()
    return journal if journal is not None and journal.state is getattr(agent, "_interrupt_state", None) else None


def _enter_child(agent: "Agent", prompt: Any) -> tuple[_ChildCall | None, Any]:
    """Journal an invocation if a tool makes it, and return its entry and the prompt to run with."""
    journal = _current_journal.get()
    return (None, prompt) if journal is None else journal.enter(agent, prompt)


async def _with_journal(journal: _Journal | None, events: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
    """Make a journal current while a generator runs, but not while its consumer does."""
    async with contextlib.aclosing(events):
        while True:
            token = _current_journal.set(journal)
            try:
                event = await anext(events)
            except StopAsyncIteration:
                return
            finally:
                with contextlib.suppress(ValueError):  # Garbage collection closes it in another context.
                    _current_journal.reset(token)
            yield event


def _cascading(run_tool: _RunTool) -> _RunTool:
    """Give a journal to each foreground call of a tool that takes a ``ToolContext``. Other calls are untouched."""

    @functools.wraps(run_tool)
    def wrapper(ctx: "ExecuteToolContext", kwargs: dict[str, Any], background: Any) -> AsyncGenerator[TypedEvent, None]:
        events = run_tool(ctx, kwargs, background)
        state = getattr(ctx.agent, "_interrupt_state", None)
        takes_context = getattr(getattr(ctx.tool, "_metadata", None), "_context_param", None)
        if background is not None or not takes_context or not isinstance(state, _InterruptState):
            return events
        return _pause_on_cascade(ctx, _Journal(state, ctx.tool_use["toolUseId"]), events)

    return wrapper


async def _pause_on_cascade(
    ctx: "ExecuteToolContext", journal: _Journal, events: AsyncGenerator[TypedEvent, None]
) -> AsyncGenerator[TypedEvent, None]:
    """Stream a tool, and end on an interrupt event if it cascaded, even if it then swallowed the exception."""
    last: TypedEvent | None = None
    try:
        async with contextlib.aclosing(_with_journal(journal, events)) as stream:
            async for event in stream:
                if isinstance(event, (ToolResultEvent, ToolInterruptEvent)):
                    last = event
                else:
                    yield event
    except CascadedInterruptException as exception:
        journal.cascade(exception.interrupts)
    except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:
        if not journal.cascaded:  # Otherwise a task group has wrapped the cascade.
            raise

    own = last.interrupts if isinstance(last, ToolInterruptEvent) else []
    if journal.cascaded or (own and journal.resuming):
        yield ToolInterruptEvent(ctx.tool_use, [*own, *await journal.save()])
    elif last is not None:
        journal.discard()
        yield last


def _responses_in(prompt: Any) -> dict[str, Any]:
    blocks = prompt if isinstance(prompt, list) else []
    found = [block["interruptResponse"] for block in blocks if isinstance(block, dict) and "interruptResponse" in block]
    return {response["interruptId"]: response["response"] for response in found}


def _to_contents(answers: dict[str, Any]) -> list[InterruptResponseContent]:
    return [{"interruptResponse": {"interruptId": key, "response": value}} for key, value in answers.items()]


def _digest(prompt: Any) -> str:
    if isinstance(prompt, list):  # A message gains a tracking id when it is first used.
        prompt = [{**item, "tracking_id": None} if isinstance(item, dict) else item for item in prompt]
    return hashlib.sha256(json.dumps(prompt, default=repr, skipkeys=True).encode()).hexdigest()
