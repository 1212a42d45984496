"""The question `replay_diverged`: whether a child call that fits no record is the one from before the pause."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ._decisions import refusal_in
from ._question import REPLAY_DIVERGED, Interrupt
from ._unknown import origin_of_doubt

if TYPE_CHECKING:
    from ._attempt import Attempt
    from ._matching import ChildCall
    from ._records import ChildRecord

SAME = "same"
NEW = "new"

_WAYS_ON = (
    'The pause is intact. Answer the open question "replay_diverged" with "same", "new" or reject(); or mend the tool '
    "and send the same answers again; or call abandon_interrupts."
)


def question_about(attempt: Attempt, child: ChildRecord) -> Interrupt | None:
    return attempt.run.state.interrupts.get(child.doubt or "")


def take_verdict(attempt: Attempt, child: ChildRecord) -> Any:
    """Close the question about a record, and give its answer. None if there is no question, or it had no answer."""
    question = question_about(attempt, child)
    child.doubt = None
    if question is None:
        return None
    attempt.run.report(question.id, "continued")
    attempt.run.state.forget(attempt.record, [question])
    return question.response


def raise_doubt(attempt: Attempt, child: ChildRecord, call: ChildCall, problem: str, reruns: list[str]) -> Interrupt:
    """Put the question about a record among those that the attempt has run into."""
    question = question_about(attempt, child)
    if question is None:
        reason = {
            "agent": call.run.name,
            "prompt_before": child.prompt,
            "prompt_now": call.shown_prompt,
            "problem": problem,
            "question": 'Answer "same" to go on with the earlier call, "new" to run this as another one, or reject.',
        }
        origin = origin_of_doubt(attempt, REPLAY_DIVERGED, reason)._replace(schema={"enum": [SAME, NEW]}, reruns=reruns)
        subject = attempt.tool_use and attempt.tool_use["toolUseId"]
        question = attempt.new_question(REPLAY_DIVERGED, origin, subject or None)
        child.doubt = question.id
    if not any(question is known for known in attempt.raised):
        attempt.raised.append(question)
    if rejections := _rejections_alone(attempt):
        # Nothing is to run, so it does not matter which call is which. The question answers itself and ends the call.
        question.response = copy_tree(rejections[0].response)
        for rejected in rejections:
            attempt.run.report(rejected.id, "cancelled")
    else:
        attempt.run.top.divergence = f"{problem} {_WAYS_ON}"
    return question


def _rejections_alone(attempt: Attempt) -> list[Interrupt]:
    """Give the answers that are on their way down to the call's children, if all of them are rejections."""
    state = attempt.run.state
    # The answers for a dismissed child go nowhere, so they must not keep a rejection from ending the call.
    children = (child for child in attempt.record.journal if not child.dismissed)
    routed = (state.interrupts.get(name) for child in children for name in child.routes.values())
    answered = [question for question in routed if question is not None and question.response is not None]
    pending = [question for question in answered if (state.ledger.latest(question.id) or {}).get("outcome") is None]
    are_rejections = all(refusal_in(each.response, is_approval=each._origin.approval) for each in pending)
    return pending if are_rejections else []


def describe_mismatch(child: ChildRecord, call: ChildCall) -> str:
    name = call.run.name
    if child.identity not in (call.identity, None):
        return (
            f"A resumed tool called {name!r} for work that an agent with another name or agent_id had begun before the "
            "pause. Give a sub-agent the same name and agent_id every time, or call it inside `with step(key):`."
        )
    if call.has_answers:
        return (
            f"A resumed tool passed responses to {name!r}, but it had called several agents of that name, and some "
            "have finished. Pass each its first prompt again, or give each a name of its own."
        )
    return (
        f"A resumed tool called {name!r} with other prompts than before the pause. Build the same prompt every time, "
        "or call the agent inside `with strands.interrupt.step(key):`. The tool's other code runs again on each "
        "resume, also under a strict policy, so put its effects in `tool_context.once`."
    )
