import pytest

from strands.hooks import BeforeToolCallEvent
from strands.interventions import Confirm, Deny, Guide, InterventionHandler, Proceed, Transform
from strands.session import FileSessionManager


def handler(decision, step="before_tool_call", name="policy", on_error="throw"):
    decide = decision if callable(decision) else lambda event: decision
    members = {"name": name, "on_error": on_error, step: lambda self, event: decide(event)}
    return type("Policy", (InterventionHandler,), members)()


def broken(event):
    raise RuntimeError("offline")


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        (Proceed(), Proceed(), "paid"),
        (Deny("no"), broken, "DENIED: no"),
        (Guide("less"), Deny("no"), "DENIED: no"),
        (Guide("less"), Guide("later"), "GUIDANCE: [a] less\n[b] later"),
        (Confirm("Sure?", response="n"), broken, "CONFIRMATION_FAILED: Sure?"),
        (Confirm("Sure?", response=False), broken, "CONFIRMATION_FAILED: Sure?"),
        (Confirm("Sure?", response=" YES "), Proceed(), "paid"),
    ],
)
def test_decisions_on_a_tool_call_combine(shop, first, second, told):
    agent = shop.agent(interventions=[handler(first, name="a"), handler(second, name="b")])
    agent("go")
    assert shop.told(agent) == told
    assert shop.paid == ([5] if told == "paid" else [])


@pytest.mark.parametrize("on_error", ["throw", "proceed", "deny"])
@pytest.mark.parametrize(("answer", "paid"), [("y", [5]), ("no", []), (1, [])])
def test_a_confirmation_pauses_whatever_the_error_policy(shop, on_error, answer, paid):
    agent = shop.agent(interventions=[handler(Confirm("Sure?"), on_error=on_error)])
    paused = agent("go")
    assert [(asked.name, asked.reason) for asked in paused.interrupts] == [("policy", "Sure?")] and not shop.paid
    shop.answer(agent, paused, answer)
    assert shop.paid == paid


def test_a_handler_may_ask_by_itself(shop):
    agent = shop.agent(interventions=[handler(lambda event: Deny(event.interrupt("why")), on_error="proceed")])
    shop.answer(agent, agent("go"), "too dear")
    assert shop.told(agent) == "DENIED: too dear"


def test_an_answer_that_cannot_be_judged_is_no_approval(shop):
    agent = shop.agent(interventions=[handler(Confirm("Sure?", evaluate=broken), on_error="proceed")])
    shop.answer(agent, agent("go"), "y")
    assert shop.paid == []


def test_handlers_see_the_call_after_hooks_and_transforms(shop):
    def double(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] *= 2

    ask = handler(lambda event: Confirm(str(event.tool_use["input"])), name="ask")
    agent = shop.agent(hooks=[double], interventions=[handler(Transform(double)), ask])
    paused = agent("go")
    shop.answer(agent, paused, True)
    assert paused.interrupts[0].reason == "{'amount': 20}" and shop.paid == [20]


def test_an_async_transform_replaces_a_result(shop):
    async def redact(event):
        event.result = {**event.result, "content": [{"text": "hidden"}]}

    agent = shop.agent(interventions=[handler(Transform(redact), "after_tool_call")])
    agent("go")
    assert shop.told(agent) == "hidden"


@pytest.mark.parametrize(("on_error", "told"), [("deny", "DENIED: Handler threw: offline"), ("proceed", "paid")])
def test_error_policies(shop, on_error, told):
    agent = shop.agent(interventions=[handler(broken, on_error=on_error)])
    agent("go")
    assert shop.told(agent) == told


@pytest.mark.parametrize(("decision", "cause"), [(broken, "offline"), (None, "returned None"), ("deny", "returned")])
def test_a_faulty_handler_ends_the_run_before_the_tool(shop, decision, cause):
    with pytest.raises(Exception, match=cause):
        shop.agent(interventions=[handler(decision)])("go")
    assert shop.paid == []


@pytest.mark.parametrize("step", ["before_invocation", "before_model_call"])
def test_a_denial_answers_without_the_model(shop, step):
    agent = shop.agent(interventions=[handler(Deny("closed"), step)])
    assert str(agent("go")).strip() == "DENIED: closed" and not agent.model.requests


@pytest.mark.parametrize("step", ["before_model_call", "after_model_call"])
def test_guidance_reaches_the_model_and_the_session(shop, step, tmp_path):
    def echo(messages):
        return messages[-1]["content"][-1]["text"]

    decisions = iter([Guide("in French"), Proceed()])
    policy = handler(lambda event: next(decisions), step)
    agent = shop.agent(echo, interventions=[policy], session_manager=FileSessionManager("s", str(tmp_path)))
    assert str(agent("go")).strip() == "[policy] in French"
    assert shop.agent(session_manager=FileSessionManager("s", str(tmp_path))).messages == agent.messages


def test_mistakes_in_the_list_are_refused(shop):
    with pytest.raises(ValueError, match="Duplicate"):
        shop.agent(interventions=[handler(Deny()), handler(Deny())])
    with pytest.raises(ValueError, match="on_error"):
        shop.agent(interventions=[handler(Deny(), on_error="block")])
    with pytest.raises(TypeError, match="InterventionHandler"):
        shop.agent(interventions=[broken])
