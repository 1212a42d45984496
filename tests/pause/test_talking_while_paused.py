"""Text that goes with answers, and new prompts that reach a paused agent."""

import pytest

from strands.approvals import RequireApproval
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent
from strands.testing import ScriptedModel
from tests.pause.kit import answer, assert_valid, log_of, pay, texts


def words(message):
    return [block["text"] for block in message["content"] if "text" in block]


def paused(world):
    return world.clerk(pay(1), hooks=[RequireApproval("pay", strict=True)])


def talk(world, text, *turns):
    top = world.top
    usual, top.model = top.model, ScriptedModel([turns[0]] * 3)
    talker = top.model
    result = top(text, while_paused="reply")
    top.model = usual
    return result, talker.requests


def test_text_with_answers_reaches_the_model_after_the_results(nested):
    nested([*answer(paused(nested), True), {"text": "And send me a receipt."}])
    messages = nested.top.messages
    assert (nested.paid, words(messages[2]), "toolResult" in messages[2]["content"][0]) == (
        [1],
        ["And send me a receipt."],
        True,
    )
    assert_valid(messages)


def test_text_with_the_answer_to_a_question_before_the_model_reaches_it(world):
    def ask(event: BeforeModelCallEvent):
        event.interrupt("go on?")

    world([*answer(world.clerk(hooks=[ask])), {"text": "Be brief."}])
    assert [text for message in world.seen for text in words(message)] == ["go", "Be brief."]


def test_a_reply_keeps_the_pause_and_the_exchange(nested):
    first = paused(nested)
    result, [request] = talk(nested, "Any news?", "It is waiting for approval.")
    assert (str(result), nested.paid) == ("It is waiting for approval.\n", [])
    assert not request["tool_specs"] and '"tool": "pay"' in str(words(request["messages"][-1]))
    assert_valid(request["messages"])
    assert nested.top.pending_interrupts == first.interrupts

    _, [request] = talk(nested, "And now?", "Still waiting.")
    assert "Any news?" in words(request["messages"][-1])
    nested(answer(first, True))
    said = " ".join(words(nested.top.messages[2]))
    assert nested.paid == [1] and all(text in said for text in ("Any news?", "for approval.", "Still waiting."))
    assert_valid(nested.top.messages)


def test_a_reply_runs_no_tool_even_if_the_model_asks_for_one(world):
    first = paused(world)
    result, _ = talk(world, "Pay now.", ["I will.", pay(2)])
    assert (result.stop_reason, world.paid, world.top.pending_interrupts) == ("end_turn", [], first.interrupts)


def test_a_hook_can_deny_a_reply(world):
    def deny(event: BeforeInvocationEvent):
        event.cancel = "Not now." if "news" in str(event.messages) else False

    first = world.clerk(pay(1), hooks=[deny, RequireApproval("pay")])
    result, requests = talk(world, "Any news?", "None.")
    assert (str(result), requests, world.top.pending_interrupts) == ("Not now.\n", [], first.interrupts)


def test_a_new_prompt_can_abandon_the_pause(nested):
    paused(nested)
    result = nested("Forget it.", while_paused="abandon", invocation_state={"requested_by": "cy"})
    assert (result.stop_reason, nested.paid, nested.top.pending_interrupts) == ("end_turn", [], [])
    assert [(entry["decision"], entry["by"]) for entry in log_of(nested)] == [("abandon", "cy")]
    assert "abandoned" in texts(nested.top.messages)[0]
    assert_valid(nested.top.messages)


@pytest.mark.parametrize(
    ("prompt", "choice", "error"), [("Hi", None, TypeError), ("Hi", "wait", ValueError), (" ", "abandon", ValueError)]
)
def test_any_other_prompt_is_refused_and_the_pause_stays(world, prompt, choice, error):
    first = paused(world)
    with pytest.raises(error, match="while_paused|blank"):
        world(prompt, while_paused=choice)
    assert world.top.pending_interrupts == first.interrupts


def test_while_paused_changes_nothing_when_there_is_no_pause(world):
    world.clerk()
    assert (world("Hello.", while_paused="reply").stop_reason, len(world.top.messages)) == ("end_turn", 4)
