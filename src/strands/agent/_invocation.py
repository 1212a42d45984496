"""One call of an agent: the hooks around the loop, and the pause that it leaves or takes up."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from .._base.codec import json_form
from .._base.flow import HandlerRaised, hand_out
from .._history.manager import NullConversationManager, side_call_kwargs
from ..event_loop._asides import keep_aside
from ..event_loop._batch import Batch, add_results, is_through
from ..event_loop._driver import drive
from ..event_loop._owed_results import INTERRUPTED, put_back
from ..event_loop._session import store_of
from ..event_loop._steps import Loop, Stop
from ..event_loop._transcript import Copies, Transcript, calls_in
from ..hooks.events import AfterInvocationEvent, BeforeInvocationEvent
from ..interrupt._answers import holds_answers
from ..interrupt._child import Runnable
from ..interrupt._question import Halt, Interrupt
from ..interrupt._resume import Continue
from ..interrupt._run import REQUESTER
from ..interrupt._state import InterruptState
from ..telemetry._run_spans import start_run
from ..tools._call_site import CallSite
from ..types._agent_result import AgentResult, mark_stopped_itself, texts_of, was_cut_off
from ..types._invocation_context import has_any_limit
from ..types._stored_output import rebuild_output
from ..types.exceptions import ReplayError
from ._emitting import emitter
from ._parts import read_core
from ._prompt import checkpoint_in, to_messages
from ._resuming import explaining_conflicts, review_answer

if TYPE_CHECKING:
    from ..event_loop._output import OutputGoal
    from ..telemetry._run_spans import RunSpans
    from ..types.content import ContentBlock, Message, Messages
    from ._parts import Parts
    from ._request import Request
    from .agent import Agent

_ABANDONED = "The request for approval was abandoned, so this call did not finish."
_OUTPUT, _TRACE = "output", "traceparent"


class Invocation(Runnable["Agent", AgentResult]):
    _published: dict[str, Any] | None = None
    _spans: RunSpans | None = None

    def __init__(self, agent: Agent, parts: Parts, request: Request, handler: Any, *, streaming: bool) -> None:
        session = store_of(agent._session_manager)
        super().__init__(agent, agent.name, agent._interrupt_state, agent.hooks, parts.gate.signal, session)
        self.invocation_state = request.invocation_state
        self._said: list[ContentBlock] = []
        self._parts = parts
        self._transcript = Transcript(agent)
        self._copies = Copies(self._transcript)
        self._request = request
        self._streaming = streaming
        self._handler = handler
        self._emit = emitter(handler, streaming=streaming)

    async def call(self, prompt: Any) -> AgentResult:
        gate, request = self._parts.gate, self._request
        resumes = holds_answers(prompt) or (self.state.is_live and prompt in (None, []))
        resumes = resumes or (self.session is not None and self.session.is_durable)
        if (original := gate.enter(request.token, resumes=resumes)) is not None:
            return self._announce(await original)
        try:
            with explaining_conflicts(self):
                result = await self._call_inside_gate(prompt)
        except BaseException as error:
            gate.leave(error)
            raise
        gate.leave(result)
        return result

    async def _call_inside_gate(self, prompt: Any) -> AgentResult:
        if self._parts.gate.invocations > 1 and not self.state.activated:  # Reentrant calls must not share steps.
            self.state = InterruptState(self.state.ledger)
        given = self._request.cancel_signal
        unfollow = None if given is None or given is self.signal else self.signal.follow(given)
        try:
            return await self.execute(prompt)
        finally:
            if unfollow is not None:
                unfollow()

    async def abandon(self, message: str | None, by: str | None) -> None:
        with self._parts.gate.entered(resumes=True), explaining_conflicts(self):
            async with self._beside_tasks():
                await self.give_up(message, by)

    async def revoke_approvals(self, tool: str, by: str | None) -> None:
        with self._parts.gate.entered(resumes=True):
            async with self._beside_tasks():
                await self.revoke_grants(tool, by)

    def _beside_tasks(self) -> AbstractAsyncContextManager[None]:
        """Wrap work that takes the session's lease, which running background tasks may be holding."""
        return nullcontext() if self._parts.background is None else self._parts.background.lending_lease(self)

    async def work(self, prompt: Any) -> AgentResult:
        try:
            if self._parts.background is None:
                return await self._rounds(prompt)
            async with self._parts.background.serving(self, prompt):
                return await self._rounds(prompt)
        except HandlerRaised as carrier:
            failure = carrier.error
        raise failure

    async def _rounds(self, prompt: Any) -> AgentResult:
        result = None
        try:
            while result is None or prompt is not None:
                result, prompt = await self._round(prompt)
        except BaseException as error:
            if self._spans is not None:
                self._spans.end(None, error.error if isinstance(error, (Halt, HandlerRaised)) else error)
            raise
        if self._spans is not None:
            self._spans.end(result)
        return self._announce(result)

    async def _round(self, prompt: Any) -> tuple[AgentResult, Any]:
        """Run the loop between the two invocation hooks, and give any prompt with which a hook wants to go on."""
        agent, request = self.host, self._request
        checkpoint = checkpoint_in(prompt, allowed=request.checkpointing)
        only_talks = checkpoint is None and await self._meet_pause(prompt)
        goal = None if only_talks else self._goal(prompt)
        continuing = not only_talks and await self._accept_with_text(None if checkpoint else prompt)
        messages = [] if continuing or checkpoint else to_messages(prompt)
        if self._spans is None:
            agent.event_loop_metrics.reset_usage_metrics()
            self._spans = start_run(agent, messages, self.state.notes.get(_TRACE))
        cancel: bool | str = False
        if self.listens(BeforeInvocationEvent):
            cancel, messages = await self._ask_to_begin(messages)
        index = 0 if checkpoint is None else checkpoint.cycle_index + (checkpoint.position == "after_tools")
        loop = self._loop(goal, index if request.checkpointing else None)
        try:
            if prompt == [] and not continuing:  # Only None asks to run a call that the history left open.
                await self._close_batch(INTERRUPTED)
            if cancel:
                stop = await self._deny(loop, cancel, continuing or only_talks)
            elif only_talks:
                from ._while_paused import reply_during_pause

                stop = await reply_during_pause(loop, messages)
            else:
                stop = await self._drive(loop, messages, continuing)
        except BaseException:
            await self._wind_up(None)
            raise
        result, next_prompt = await self._conclude(stop)
        # A hook's `resume` cannot get round a denial, nor start a round that has no budget left.
        if cancel or (stop.reason != "interrupt" and request.context.exhausted() is not None):
            return result, None
        return result, next_prompt

    async def _meet_pause(self, prompt: Any) -> bool:
        """Apply `while_paused` to a new prompt. Tell whether the model is only to reply, and the pause to stay."""
        choice = self._request.while_paused
        if choice is None or not self.state.activated or prompt in (None, []) or isinstance(prompt, Continue):
            return False
        if holds_answers(prompt):
            return False
        to_messages(prompt)  # A prompt that is refused must not cost the pause.
        if choice == "abandon":
            await self._close_pause(None, self.invocation_state.get(REQUESTER))
            return False
        await self.acquire_for_a_change()
        self.invocation_state.setdefault("request_state", {})
        return True

    async def _accept_with_text(self, prompt: Any) -> bool:
        """Accept a prompt. Any text blocks among its answers are for the model, after the results."""
        self._said = []
        if holds_answers(prompt) and any(isinstance(block, dict) and "text" in block for block in prompt):
            from ._while_paused import split_off_text

            prompt, self._said = split_off_text(prompt)
        return await self.accept(prompt)

    async def _ask_to_begin(self, messages: Messages) -> tuple[bool | str, Messages]:
        request = self._request
        event = BeforeInvocationEvent(self.host, request.invocation_state, messages, invocation_context=request.context)
        try:
            await self.fire(event)
        except BaseException:
            self.take_back_answers()
            raise
        if event.cancel:
            self.take_back_answers()
        return event.cancel, messages if event.messages is None else event.messages

    def _goal(self, prompt: Any) -> OutputGoal | None:
        request, state = self._request, self.state
        if request.output_model is None and _OUTPUT in state.notes and not isinstance(prompt, str):
            request.output_model, request.output_prompt = state.process_local.get(
                _OUTPUT, (None, request.output_prompt)
            )
            if request.output_model is None and (state.activated or holds_answers(prompt)):
                raise ValueError(
                    f"The paused call was given structured_output_model={state.notes[_OUTPUT]}, and a class cannot "
                    "be stored. Pass it again together with the answers. The pause is intact."
                )
        model = request.output_model or request.default_output_model
        if model is None:
            return None
        from ..event_loop._output import OutputGoal

        return OutputGoal(model, request.output_prompt)

    def _loop(self, goal: OutputGoal | None, checkpoint_index: int | None) -> Loop:
        parts, request = self._parts, self._request
        return Loop(
            self,
            self.host,
            self._transcript,
            parts.middleware,
            request.invocation_state,
            request.context,
            parts.gate.stop_request,
            self._emit,
            self._streaming,
            self._spans,
            goal,
            checkpoint_index,
        )

    async def _deny(self, loop: Loop, cancel: bool | str, continuing: bool) -> Stop:
        text = cancel if isinstance(cancel, str) else "invocation denied by hook"
        if continuing:  # A reply in the middle of a batch would break the history.
            return Stop("end_turn", {"role": "assistant", "content": [{"text": text}]}, unfinished=True)
        await self._close_batch(INTERRUPTED)
        return Stop("end_turn", await loop.reply(text))

    async def _drive(self, loop: Loop, messages: Messages, continuing: bool) -> Stop:
        request, shared = self._request, self._request.invocation_state
        if self._emit is not None:
            await self._emit({**shared, "init_event_loop": True})
        if self._said and self.has_new_answers:  # Answers that are sent again bring the same text again.
            keep_aside(self.state, self._said)
        if not continuing:
            if messages and not any("toolResult" in block for block in messages[0]["content"]):
                await self._close_batch(INTERRUPTED)
            self.begin_afresh()
            for message in messages:
                await self._transcript.add(message, self, request.context)
            self.mark_begun()
            if self.lease is not None and self.caller is None:  # A durable turn can be continued from its prompt on.
                await self.commit()
        if request.output_model is not None and request.output_model is not request.default_output_model:
            self.state.notes[_OUTPUT] = request.output_model.__name__
            self.state.process_local[_OUTPUT] = (request.output_model, request.output_prompt)
        put_back(self.host)
        shared["agent"] = self.host
        shared.setdefault("request_state", {})
        run_loop = drive if self._parts.background is None else self._parts.background.drive
        return await run_loop(loop, continuing=continuing)

    async def _conclude(self, stop: Stop) -> tuple[AgentResult, Any]:
        agent, state, request = self.host, self.state, self._request
        answers = state.resume_answers
        if stop.reason == "interrupt":
            self.mark_paused()
            if self._spans is not None:
                state.notes[_TRACE] = self._spans.traceparent
        elif not stop.unfinished:
            state.deactivate()
        fields = (stop.interrupts, stop.output, stop.checkpoint, request.context)
        request_state = request.invocation_state.get("request_state", {})
        result = AgentResult(stop.reason, stop.message, agent.event_loop_metrics, request_state, *fields)
        if stop.reason == "cancelled" and not self.signal.is_set():
            mark_stopped_itself(result)
        try:
            again = await self._wind_up(result)
        except BaseException:
            state.resume_answers = answers  # The caller has seen no end, and may send them again.
            raise
        # A question from an inherited hook is not for this agent's own hooks to answer.
        ends = stop.reason.startswith("limit_") or any(
            question._origin.owner_distance for question in stop.interrupts or ()
        )
        return result, None if ends else again

    async def _wind_up(self, result: AgentResult | None) -> Any:
        agent, request = self.host, self._request
        if self.revoked:
            return None
        tidy = agent.conversation_manager.apply_management
        tidy(agent, **side_call_kwargs(tidy, request.context))
        if not self.state.is_live and self._model_keeps_history():
            agent.messages.clear()
        if not self.listens(AfterInvocationEvent):
            return None
        event = AfterInvocationEvent(agent, request.invocation_state, result, invocation_context=request.context)
        await self.fire(event)
        return event.resume

    def _model_keeps_history(self) -> bool:
        # Asking takes time, and the constructor has given such a model no manager.
        may = self.host._model_state or isinstance(self.host.conversation_manager, NullConversationManager)
        return bool(may) and getattr(self.host.model, "stateful", False) is True

    def _announce(self, result: AgentResult) -> AgentResult:
        self._handler(result=result)
        return result

    async def _close_batch(self, text: str, outcome: str = "cancelled") -> None:
        """Give each call that was left open an error result, and keep the results that there are."""
        transcript, pending = self._transcript, self.state.pending_tool_execution
        message: Message | None = transcript.last if pending is None else pending.assistant_message
        if message is None or not calls_in(message):
            return
        results = await Batch(CallSite(self, None, {}), message).close(text, outcome)
        await add_results(self, transcript, results, self._request.context)
        self.state.end_step()

    # What the pause mechanism asks of a runnable.

    @property
    def identity(self) -> list[str]:
        return [self.host.agent_id, self.name]

    def argument_names(self) -> list[str]:
        names = super().argument_names()
        return [*names, "limits"] if has_any_limit(self._request.context) else names

    def tool_names(self) -> list[str]:
        return sorted(self.host.tool_registry.registry)

    def instructions(self) -> Any:
        return self.host.system_prompt

    def remembers(self, snapshot: dict[str, Any]) -> bool:
        last = snapshot["messages"][-1:]
        return any(message is known for known in last for message in reversed(self._transcript.messages))

    async def review_answer(self, question: Interrupt, response: Any, by: str | None) -> str | None:
        return await review_answer(self, question, response, by)

    async def catch_up(self) -> None:
        await self._transcript.announce_again(self, self._request.context)
        if is_through(self.state, self._transcript.messages):
            self.state.resume_answers = self.state.resume_answers or self.state.answers()
            self.state.end_step()

    async def close_step(self, message: str | None) -> None:
        if self._parts.background is not None:
            await self._parts.background.close_step(self, message or _ABANDONED)
        await self._close_batch(message or _ABANDONED, "abandoned")

    def read_extensions(self) -> None:
        will_be_captured = self.caller is not None or self.lease is not None
        if will_be_captured and not self.threads_at_work:  # A sync tool may be changing what the user's code reads.
            self._published = self._parts.read_extensions(self.host)

    def capture(self) -> dict[str, Any]:
        return {**read_core(self.host), **(self._published or {})}

    def capture_at_work(self) -> dict[str, Any]:
        return {**self.capture(), "messages": self._copies.current()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._parts.restore(self.host, snapshot)

    def dump_result(self, result: AgentResult) -> dict[str, Any]:
        output = result.structured_output
        recorded = {
            "stop_reason": result.stop_reason,
            "message": result.message,
            "output": output and json_form(output),
        }
        if result.stop_reason == "cancelled" and not was_cut_off(result):
            recorded["stopped_itself"] = True
        try:
            return {**recorded, "state": json_form(result.state)}
        except TypeError:
            return {**recorded, "state": {}}

    async def replay(self, recorded: dict[str, Any], live: AgentResult | None) -> AgentResult:
        request, result = self._request, live
        if result is None:
            model, output = request.output_model or request.default_output_model, recorded["output"]
            output = None if model is None or output is None else rebuild_output(model, output, recorded["message"])
            fields = (recorded["stop_reason"], json_form(recorded["message"]), self.host.event_loop_metrics)
            result = AgentResult(*fields, json_form(recorded["state"]), None, output, None, request.context)
            if recorded.get("stopped_itself"):
                mark_stopped_itself(result)
        for text in texts_of(result.message) if self._streaming else ():
            await hand_out({"data": text, "delta": {"text": text}})
        return result

    def questions_in(self, result: AgentResult) -> list[Interrupt]:
        return list(result.interrupts or ())

    def replay_error(self, message: str) -> Exception:
        return ReplayError(message)
