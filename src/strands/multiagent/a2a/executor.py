"""Running an agent for the requests of an A2A server."""

import asyncio
import logging
import warnings
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from ..._base.extras import needs_extra
from ..._base.overrides import ChecksOverrides
from ...agent.agent import Agent
from ...interrupt._answers import check_answers, holds_answers, read_answers, signers_in
from ...interrupt._ledger import REFUSED
from ...types._agent_result import AgentResult
from ._contexts import AgentFactory, Contexts

with needs_extra("a2a"):
    from a2a.server.agent_execution import AgentExecutor, RequestContext
    from a2a.server.events import EventQueue
    from a2a.server.tasks import TaskUpdater
    from a2a.types import InvalidParamsError, Message, Role, Task, TaskNotFoundError, TaskState
    from a2a.utils import new_task
    from a2a.utils.errors import ServerError

    from ...agent._a2a.content import blocks_from
    from ...agent._a2a.wire import BUSY, answers_in, earlier_votes_in, questions_in
    from ._reply import Reply

__all__ = ["AgentFactory", "StrandsA2AExecutor"]

logger = logging.getLogger(__name__)


@dataclass
class _Job:
    agent: Agent | None = None
    cancelled: bool = False


class StrandsA2AExecutor(ChecksOverrides, AgentExecutor):
    """Gives each A2A context a conversation of its own, and turns a pause into a task that requires input.

    Args:
        agent: Deprecated. One agent that serves every context in turn.
        agent_factory: Builds the agent of a context, given its id.
        enable_a2a_compliant_streaming: Stream text as artifact chunks, and not as status messages.
        max_contexts: How many conversations stay in memory.

    Raises:
        ValueError: Both or neither of `agent` and `agent_factory` are given, `agent` has a session manager, or
            `max_contexts` is below 1.
    """

    DEFAULT_MAX_CONTEXTS = 1000

    def __init__(
        self,
        agent: Agent | None = None,
        *,
        agent_factory: AgentFactory | None = None,
        enable_a2a_compliant_streaming: bool = False,
        max_contexts: int = DEFAULT_MAX_CONTEXTS,
    ) -> None:
        source = agent_factory if agent is None else agent
        if source is None or (agent is not None and agent_factory is not None):
            raise ValueError("Pass exactly one of agent and agent_factory.")
        if max_contexts < 1:
            raise ValueError(f"max_contexts must be >= 1, got {max_contexts}")
        if agent is not None:
            _check_shareable(agent)
        self.agent = agent
        self.enable_a2a_compliant_streaming = enable_a2a_compliant_streaming
        self._contexts = Contexts(source, max_contexts)
        self._jobs: dict[str, _Job] = {}

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        """Work on one message. One that does not fit is refused with an error, and leaves its task as it was.

        Args:
            context: The client's message, and the task that it continues, if any.
            event_queue: Where the task's updates are put for the client.

        Raises:
            ServerError: The message does not fit, or its task is at work on another.
        """
        try:
            prompt = _prompt_in(context.message)
            if self.is_working_on(str(context.task_id)):
                raise busy_error()
            await self._serve(context, event_queue, prompt)
        except ServerError:
            _take_back(context)
            raise

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """Stop a task that is at work, or give up the pause of one that waits.

        Args:
            context: Its `current_task` is the one to stop.
            event_queue: Where the task's updates are put for the client.

        Raises:
            ServerError: There is no such task.
        """
        task = context.current_task
        if task is None:
            raise ServerError(TaskNotFoundError())
        if (job := self._jobs.get(task.id)) is not None:
            job.cancelled = True
            if job.agent is not None:
                job.agent.cancel()
        elif (asking := _last_question(task)) is not None:
            asked = {question.id for question in questions_in(asking.parts)}
            async with self._contexts.agent_for(task.context_id) as agent:
                if any(question.id in asked for question in agent._interrupt_state.interrupts.values()):
                    await agent.abandon_interrupts_async()
        await self._reply_to(task, event_queue).set_state(TaskState.canceled, "The client cancelled this task.")

    def is_working_on(self, task_id: str) -> bool:
        """Tell whether a request for a task is being served right now.

        Args:
            task_id: The A2A task's id. A paused task is not being served.
        """
        return task_id in self._jobs

    def _reply_to(self, task: Task, queue: EventQueue) -> Reply:
        return Reply(TaskUpdater(queue, task.id, task.context_id), as_artifact=self.enable_a2a_compliant_streaming)

    async def _serve(self, context: RequestContext, queue: EventQueue, prompt: list[Any]) -> None:
        assert context.message is not None
        task = context.current_task or new_task(context.message)
        reply = self._reply_to(task, queue)
        job = self._jobs[task.id] = _Job()
        try:
            async with self._contexts.agent_for(task.context_id) as agent:
                _check_fit(agent, prompt)
                await (reply.updater.start_work() if context.current_task else queue.enqueue_event(task))
                await self._run(job, agent, prompt, context, reply)
        except ServerError:
            raise
        except asyncio.CancelledError:
            if job.cancelled:  # Whoever sent the message is still listening.
                await reply.updater.cancel()
            raise
        except Exception:
            logger.exception("The agent failed on task %r", task.id)
            await reply.set_state(TaskState.failed, "Agent execution failed")  # The cause may hold secrets.
        finally:
            del self._jobs[task.id]

    async def _run(self, job: _Job, agent: Agent, prompt: list[Any], context: RequestContext, reply: Reply) -> None:
        job.agent = agent
        log_length = len(agent._interrupt_state.ledger.log)
        try:
            result = await (_resume if holds_answers(prompt) else _stream)(agent, prompt, context, reply)
        except Exception as error:
            new_entries = agent._interrupt_state.ledger.log[log_length:]
            if agent.pending_interrupts and any(entry["decision"] == REFUSED for entry in new_entries):
                await reply.refuse(str(error), agent.pending_interrupts)
                return
            asking = context.current_task and _last_question(context.current_task)
            if not (asking and agent._interrupt_state.is_live):
                raise
            # A failed task would invite the caller to order it all again, though an approved tool may have run.
            logger.exception("A resume of task %r failed. The same answers continue it.", context.task_id)
            await reply.updater.requires_input(asking)
            return
        finally:
            job.agent = None
            if job.cancelled:
                await agent.abandon_interrupts_async()
        await reply.finish(result)


async def _stream(agent: Agent, prompt: list[Any], context: RequestContext, reply: Reply) -> AgentResult:
    events: Any = agent.stream_async(prompt, invocation_state={"a2a_request_context": context})
    async with aclosing(events):
        async for event in events:
            if isinstance(event.get("data"), str) and event["data"]:
                await reply.add_text(event["data"])
    result: AgentResult = event["result"]
    return result


async def _resume(agent: Agent, answers: list[Any], context: RequestContext, reply: Reply) -> AgentResult:
    """Cast the votes that the client has collected one by one, so that each meets the rules, and then its answers."""
    for vote in earlier_votes_in(answers):
        name = vote["interruptResponse"]["interruptId"]
        if _is_open(agent, name):
            result = await _stream(agent, [vote], context, reply)
            if not _is_open(agent, name):  # With the votes that others have cast here, this one was enough.
                return result
    return await _stream(agent, answers, context, reply)


def _is_open(agent: Agent, question_id: str) -> bool:
    return any(question.id == question_id for question in agent.pending_interrupts)


def busy_error() -> ServerError:
    return ServerError(InvalidParamsError(message="The task is at work on an earlier message. Wait for it.", data=BUSY))


def _check_shareable(agent: Agent) -> None:
    if not isinstance(agent, Agent):
        raise TypeError(f"agent takes an Agent, not {agent!r}. A function that builds one goes in agent_factory.")
    if agent._session_manager is not None:
        raise ValueError("One session_manager cannot keep every client's conversation apart. Use agent_factory.")
    warnings.warn(
        "Passing a single 'agent' is deprecated, since clients then wait for each other. Pass agent_factory.",
        DeprecationWarning,
        stacklevel=3,
    )


def _refusal(error: Exception | str) -> ServerError:
    return ServerError(InvalidParamsError(message=str(error)))


def _prompt_in(message: Message | None) -> list[Any]:
    if message is None or not message.parts:
        raise _refusal("The message has no parts.")
    try:
        return answers_in(message.parts) or blocks_from(message.parts)
    except (ValueError, TypeError) as error:
        raise _refusal(error) from error


def _check_fit(agent: Agent, prompt: list[Any]) -> None:
    state = agent._interrupt_state
    if not holds_answers(prompt):
        if state.activated:
            raise _refusal("This context is waiting for answers. Send them, or cancel its task.")
        return
    if not state.is_live:
        raise _refusal("This context has no open question. It is finished, or the server no longer holds it.")
    try:
        check_answers(state, read_answers(prompt), stored=False)
        signers_in(prompt)
        earlier_votes_in(prompt)
    except (KeyError, TypeError, ValueError) as error:
        raise _refusal(error.args[0]) from error


def _last_question(task: Task) -> Message | None:
    messages = filter(None, [task.status.message, *reversed(task.history or ())])
    return next((each for each in messages if each.role == Role.agent and questions_in(each.parts)), None)


def _take_back(context: RequestContext) -> None:
    """The SDK has already filed the message, and the task's question with it, in a task that its store may share."""
    task = context.current_task
    if task is None or not task.history or task.history[-1] is not context.message:
        return
    task.history.pop()
    if task.status.state == TaskState.input_required and task.history and task.history[-1].role == Role.agent:
        task.status.message = task.history.pop()
