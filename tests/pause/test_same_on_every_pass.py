"""A tool that runs again after a pause sees what it saw before: results, answers and state."""

import datetime
import uuid

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field, field_validator

from strands import tool
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent, BeforeToolCallEvent
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.vended_plugins.steering import Guide, LedgerProvider, Proceed, SteeringHandler
from tests.pause.kit import agent, answer, gate, pay, payer, session_in, texts, working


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


def test_the_structured_output_of_a_node_in_a_finished_inner_graph(stored):
    def build():
        inner, outer = GraphBuilder(), GraphBuilder()
        inner.add_node(agent("read", tool_call("InCents", amount=10), structured_output_model=InCents))
        outer.add_edge(outer.add_node(inner.build(), "inner"), outer.add_node(payer(stored, 1)))
        return outer.set_session_manager(session_in(stored.store, stored.folder)).build()

    yes = answer(build()("go"))
    assert build()(yes).results["inner"].result.results["read"].result.structured_output.amount == 1000


def test_the_notes_of_a_steering_handler_in_a_child_that_is_built_anew(world):
    class OnePayment(SteeringHandler):
        async def steer_before_tool(self, *, agent, tool_use, **kwargs):
            calls = self.steering_context.data.get("ledger")["tool_calls"]
            again = tool_use["name"] == "pay" and sum(call["tool_name"] == "pay" for call in calls) > 1
            return Guide(reason="One is enough.") if again else Proceed(reason="The first.")

    def work(tool_context):
        ask = tool(name="ask", context=True)(lambda tool_context: tool_context.interrupt("go on?"))
        options = {"tools": [world.pay, ask], "plugins": [OnePayment([LedgerProvider()])]}
        agent("child", pay(5), tool_call("ask"), pay(6), **options)("go")

    world(answer(working(world, work, cascade=True)))
    assert world.paid == [5]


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


@pytest.mark.parametrize(
    ("again", "seen"),
    [
        ({"voucher": "V-1", "role": "ADMIN"}, {"role": "admin"}),
        ({}, {"role": "admin"}),
        ({"voucher": "V-2", "role": "VIEWER"}, {"voucher": "V-2", "role": "VIEWER"}),
    ],
)
def test_a_teams_writes_give_way_only_to_what_the_resumer_says_anew(world, again, seen):
    states = []

    def spend(event):
        del event.invocation_state["voucher"]
        event.invocation_state["role"] = event.invocation_state["role"].lower()

    def build(**options):
        first, second, builder = agent("first"), payer(world, 1), GraphBuilder()
        first.add_hook(spend, AfterInvocationEvent)
        second.add_hook(lambda event: states.append(event.invocation_state.copy()), AfterToolCallEvent)
        builder.add_edge(builder.add_node(first), builder.add_node(second))
        return agent("top", tool_call("team", input="go"), tools=[builder.build().as_tool(name="team")], **options)

    world._build = build
    world(answer(world("go", invocation_state={"voucher": "V-1", "role": "ADMIN"})), invocation_state=again)
    assert {key: value for key, value in states[0].items() if key in ("voucher", "role")} == seen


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
