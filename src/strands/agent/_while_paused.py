"""A reply to the user while the run is paused. The model can only talk, and the pause stays as it is."""

from __future__ import annotations

import copy
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree, dumps, storable_part
from ..event_loop._asides import asides_of, keep_aside
from ..event_loop._driver import drive
from ..event_loop._steps import Loop, Stop
from ..event_loop._transcript import Transcript, calls_in
from ..interrupt._run import ORDINARY
from ..interrupt._state import InterruptState
from ..types._agent_result import texts_of

if TYPE_CHECKING:
    from ..types.content import ContentBlock, Message, Messages


class _Scratch(Transcript):
    """A history of which no hook and no session hears."""

    async def announce(self, *_: Any) -> None:
        pass


def split_off_text(prompt: Any) -> tuple[Any, list[ContentBlock]]:
    """Separate a list of answers from the text blocks that go with them."""
    said: list[Any] = [block for block in prompt if isinstance(block, dict) and block.keys() == {"text"}]
    return [block for block in prompt if block not in said], [block for block in said if block["text"].strip()]


async def reply_during_pause(loop: Loop, messages: Messages) -> Stop:
    """Let the model answer the messages, knowing what is waiting, and keep the exchange for when the run goes on."""
    if getattr(loop.agent.model, "stateful", False) is True:
        raise ValueError(
            'A stateful model takes no message before the results of its calls. Use while_paused="abandon".'
        )
    state = loop.run.state
    said = [block for message in messages for block in message["content"]]
    now: Message = {"role": "user", "content": [*_results_so_far(state), _waiting(state), *asides_of(state), *said]}
    history = SimpleNamespace(messages=[*loop.transcript.messages, copy_tree(now)])
    # The run that talks has a blank state, so that nothing it does can touch the pause.
    talker = copy.copy(loop.run)
    talker.state = InterruptState()
    talker.policy = ORDINARY
    talk = replace(loop, run=talker, transcript=_Scratch(history), goal=None, checkpoint_index=None, offers_tools=False)
    stop = await drive(talk, continuing=False)
    if stop.reason == "interrupt":
        raise RuntimeError("A hook has asked a question during a reply to a paused run. Settle the pause first.")
    if stop.reason == "end_turn":  # What a guardrail or a cancel has stopped is not kept.
        keep_aside(state, said, "\n".join(texts_of(stop.message)))
    return Stop(stop.reason, stop.message, unfinished=True)


def _results_so_far(state: InterruptState) -> list[Any]:
    batch = state.pending_tool_execution
    if batch is None:
        return []
    finished = dict(zip(state.finished, batch.completed_tool_results, strict=False))
    unfinished = {"status": "error", "content": [{"text": "This call is waiting for a person, and has not finished."}]}
    calls = enumerate(calls_in(batch.assistant_message))
    return [{"toolResult": finished.get(at) or {"toolUseId": call["toolUseId"], **unfinished}} for at, call in calls]


def _waiting(state: InterruptState) -> ContentBlock:
    questions = [storable_part({"name": each.name, "reason": each.reason}) for each in state.open_questions()]
    return {
        "text": f"The run is paused until a person answers these questions: {dumps(questions)}. You cannot use tools "
        "now. Reply to the user's message below, and do not claim that anything which is waiting has been done."
    }
