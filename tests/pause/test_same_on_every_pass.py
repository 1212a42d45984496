"""A tool that runs again after a pause sees what it saw before: results, errors and state. Or it gets a clear error."""

import datetime
import uuid
from contextlib import suppress

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field, field_validator

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.types.exceptions import EventLoopException, ReplayError
from tests.pause.kit import agent, answer, gate, pay, payer, session_in, texts, working

LARGE = RequireApproval("pay", when=lambda call: call["input"]["amount"] > 100)


class InCents(BaseModel):
    amount: int

    @field_validator("amount")
    @classmethod
    def from_dollars(cls, dollars):
        return dollars * 100


class Hidden(BaseModel):
    dry_run: bool = Field(False, exclude=True)
    iban: SecretStr


class Computed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    amount: int

    @computed_field
    def doubled(self) -> int:
        return self.amount * 2


class Line(InCents):
    number: uuid.UUID = Field(default_factory=uuid.uuid4)


class Invoice(BaseModel):
    lines: list[Line]


OUTPUTS = [
    (InCents, {"amount": 10}),
    (Hidden, {"dry_run": True, "iban": "DE1"}),
    (Computed, {"amount": 1}),
    (Invoice, {"lines": [{"amount": 1}, {"amount": 2}]}),
]


@pytest.mark.parametrize(("model", "written"), OUTPUTS)
def test_the_structured_output_of_a_finished_child(world, model, written):
    seen = []

    def work(tool_context):
        reader = agent("reader", tool_call(model.__name__, **written))
        seen.append(reader("read", structured_output_model=model).structured_output)
        tool_context.interrupt("sure?")

    world(answer(working(world, work)))
    assert seen[0] == seen[1]


@pytest.mark.parametrize(("model", "written"), OUTPUTS)
def test_the_structured_output_of_a_finished_node(stored, model, written):
    def build():
        builder = GraphBuilder()
        reader = agent("read", tool_call(model.__name__, **written), structured_output_model=model)
        builder.add_edge(builder.add_node(reader), builder.add_node(payer(stored, 1, 2)))
        return builder.set_session_manager(session_in(stored.store, stored.folder)).build()

    result = build()("go")
    first = result.results["read"].result.structured_output
    while result.interrupts:
        result = build()([result.interrupts[0].respond("yes")])
        assert result.results["read"].result.structured_output == first


def test_an_output_that_cannot_be_made_again_is_validated_anew_with_a_warning(stored, caplog):
    class Stamped(InCents):
        stamp: str = Field("", validate_default=True)
        restamp = field_validator("stamp")(lambda cls, _: uuid.uuid4().hex)

    def work(tool_context):
        reader = agent("reader", tool_call("Stamped", amount=10), structured_output_model=Stamped)
        amount = reader("read").structured_output.amount
        tool_context.interrupt("sure?")
        return str(amount)

    stored(answer(working(stored, work)))
    assert texts(stored.seen) == ["1000"] and "does not validate to the same values" in caplog.text


@pytest.mark.parametrize("given", [InCents(amount=10), Hidden(iban="DE1")])
def test_an_answer_that_the_session_would_change_is_refused(stored, given):
    got = []
    paused = working(stored, lambda tool_context: got.append(tool_context.interrupt("q", response_model=type(given))))
    with pytest.raises(ValueError, match="Answer with a dict"):
        stored(answer(paused, given))
    stored(answer(paused, {"amount": 10, "iban": "DE1"}))
    assert got == [given]


def test_a_strict_model_takes_an_answer_in_its_json_form(world):
    class Due(BaseModel):
        model_config = ConfigDict(strict=True)
        day: datetime.date

    got, due = [], Due(day=datetime.date(2030, 1, 2))
    paused = working(world, lambda tool_context: got.append(tool_context.interrupt("when?", response_model=Due)))
    world(answer(paused, due))
    assert got == [due]


def down_once(then):
    failures = [ConnectionError("the model is down")]

    def turn(messages):
        if failures:
            raise failures.pop()
        return then

    return turn


@pytest.mark.parametrize(("decision", "paid"), [(True, [1, 500]), (False, [1])])
def test_a_child_that_a_fallback_has_replaced_fails_again(world, decision, paid):
    flaky = down_once(pay(1))

    def work(tool_context):
        try:
            return str(agent("primary", flaky, tools=[world.pay])("go"))
        except ConnectionError as error:
            return f"{error}, so " + str(agent("fallback", pay(1), pay(500), tools=[world.pay])("go"))

    world(answer(working(world, work, hooks=[LARGE]), decision))
    assert (world.paid, texts(world.seen)) == (paid, ["the model is down, so fallback is done"])


def test_a_loop_that_has_retried_a_child_asks_once(world):
    flaky = down_once(pay(500))

    def work(tool_context):
        for _ in range(3):
            with suppress(ConnectionError):
                return str(agent("child", flaky, tools=[world.pay])("go"))

    assert (world(answer(working(world, work, hooks=[LARGE]), True)).stop_reason, world.paid) == ("end_turn", [500])


def test_an_error_that_the_tool_lets_out_after_all_is_not_repeated(world):
    flaky = down_once("paid")

    def work(tool_context):
        try:
            return str(agent("child", pay(500), flaky, tools=[world.pay])("go"))
        except Exception:
            agent("reporter")("Tell the team.")
            raise

    yes = answer(working(world, work, hooks=[LARGE]), True)
    with pytest.raises(EventLoopException, match="is down"):
        world(yes)
    assert (world(yes).stop_reason, world.paid, texts(world.seen)) == ("end_turn", [500], ["paid"])


@pytest.mark.parametrize(
    ("changing", "advice"),
    [("name", "same name and agent_id"), ("agent_id", "same name and agent_id"), ("session", "same session id")],
)
def test_a_child_that_is_another_one_on_each_pass_does_not_start_over(stored, changing, advice):
    passes = iter(["first", "second", "first"])

    def work(tool_context):
        ids = {"name": "child", "agent_id": "child", "session": None, changing: next(passes)}
        session = ids["session"] and session_in("snapshot", stored.folder / "own", ids["session"])
        options = {"agent_id": ids["agent_id"], "session_manager": session, "tools": [stored.pay]}
        return str(agent(ids["name"], pay(1), pay(500), **options)("go"))

    yes = answer(working(stored, work, hooks=[LARGE]), True)
    with pytest.raises(ReplayError, match=advice):
        stored(yes)
    assert stored.paid == [1]
    assert (stored(yes).stop_reason, stored.paid) == ("end_turn", [1, 500])


def test_what_a_team_as_a_tool_has_written_to_the_invocation_state(nested):
    @tool(context=True)
    def flag(tool_context):
        tool_context.invocation_state.update(fraud=True, connection=object())

    def team():
        builder = GraphBuilder()
        builder.add_node(agent("check", tool_call("flag"), tools=[flag]))
        builder.add_node(payer(nested, 1, name="fee"))
        builder.add_node(agent("payout", pay(9000), tools=[nested.pay]))
        builder.add_edge("check", "fee")
        builder.add_edge("fee", "payout", condition=lambda state, invocation_state: not invocation_state.get("fraud"))
        return builder.build().as_tool(name="team")

    paused = nested.run(lambda **options: agent("top", tool_call("team", input="go"), tools=[team()], **options))
    assert (nested(answer(paused)).stop_reason, nested.paid) == ("end_turn", [1])


def test_the_exception_that_a_hook_after_the_tool_sees(nested):
    tries = []

    def work(tool_context):
        tries.append(None)
        if len(tries) == 1:
            raise TimeoutError("the bank is slow")
        return "sent"

    def offer_retry(event: AfterToolCallEvent):
        event.retry = isinstance(event.exception, TimeoutError) and event.interrupt("retry?") == "yes"

    nested(answer(working(nested, work, hooks=[offer_retry])))
    assert texts(nested.seen) == ["sent"]


def test_an_object_that_a_hook_puts_into_the_input_does_not_cost_the_result(stored):
    def inject(event: BeforeToolCallEvent):
        event.tool_use = {**event.tool_use, "input": {**event.tool_use["input"], "database": object()}}

    def watch(event: AfterToolCallEvent):
        pass

    paused = stored.clerk(pay(1), hooks=[gate, inject, watch])
    assert (stored(answer(paused)).stop_reason, stored.paid) == ("end_turn", [1])


@pytest.mark.parametrize("shared_as", ["plain tool", "as_tool"])
def test_a_shared_child_serves_on_after_another_worker_has_resumed_its_pause(stored, shared_as):
    def worker():
        child = payer(stored, 1)
        plain = tool(name="payer", cascade=True)(lambda input: str(child(input)))
        delegate = plain if shared_as == "plain tool" else child.as_tool(preserve_context=True)

        def top(customer):
            session = session_in(stored.store, stored.folder, customer)
            return agent("top", tool_call("payer", input="go"), tools=[delegate], session_manager=session)

        return top

    one, other = worker(), worker()
    yes = answer(one("ann")("go"))
    other("ann")(yes)
    next_customer = one("bob")
    next_customer("go")
    assert (stored.paid, texts(next_customer.messages)) == ([1], ["payer is done"])
