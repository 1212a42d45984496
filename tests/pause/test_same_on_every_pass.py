"""A tool that runs again after a pause sees what it saw before: results, errors and state. Or it gets a clear error."""

import asyncio
import datetime
import json
import uuid
from contextlib import nullcontext, suppress

import pytest
from botocore.exceptions import ClientError
from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field, field_validator

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent, BeforeToolCallEvent
from strands.interrupt import Interrupt, InterruptException
from strands.multiagent import GraphBuilder
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import EventLoopException, ReplayError
from strands.vended_plugins.steering import Guide, LedgerProvider, Proceed, SteeringHandler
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


class SilentOnce(ScriptedModel):
    """Never answers its first request that follows `after` replies."""

    def __init__(self, turns, after=0):
        super().__init__(turns)
        self.after, self.silent = after, asyncio.Event()

    async def stream(self, messages, *args, **kwargs):
        if len(messages) > 2 * self.after and not self.silent.is_set():
            self.silent.set()
            await asyncio.Event().wait()
        async for chunk in super().stream(messages, *args, **kwargs):
            yield chunk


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


def test_a_child_stays_failed_once_the_tool_has_done_its_work_by_itself(world):
    flaky = down_once(pay(1))

    def work(tool_context):
        try:
            agent("primary", flaky, tools=[world.pay])("go")
        except ConnectionError:
            tool_context.once("by hand", lambda: world.paid.append("by hand"))
        tool_context.interrupt("send a receipt?")

    world(answer(working(world, work)))
    assert world.paid == ["by hand"]


def test_a_child_that_the_tool_stopped_waiting_for_stays_timed_out(world):
    model = SilentOnce([pay(1), "done"])

    async def work(tool_context):
        primary = Agent(model, name="primary", tools=[world.pay], callback_handler=None)
        try:
            await asyncio.wait_for(primary.invoke_async("go"), 0.05)
        except asyncio.TimeoutError:
            await agent("fallback", pay(1), pay(500), tools=[world.pay]).invoke_async("go")

    world(answer(working(world, work, hooks=[LARGE]), True))
    assert world.paid == [1, 500]


@pytest.mark.parametrize(
    "error",
    [
        KeyError("k"),
        OSError(5, "io"),
        json.JSONDecodeError("bad", "x", 0),
        ClientError({"Error": {"Code": "ServiceUnavailable", "Message": "later"}}, "Converse"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_comes_back_with_its_text_and_attributes(stored, error):
    seen = []

    def work(tool_context):
        try:
            agent("child", error if not seen else "up again")("go")
        except type(error) as caught:
            seen.append((str(caught), caught.args, vars(caught).copy(), getattr(caught, "errno", None)))
            tool_context.once("fallback", lambda: None)
        tool_context.interrupt("go on?")

    stored(answer(working(stored, work)))
    assert seen[0] == seen[1]


@pytest.mark.parametrize("kind", ["as_tool", "node"])
def test_a_generated_id_does_no_harm_where_there_is_only_one_child(stored, kind):
    def build(**options):
        child = payer(stored, 1, agent_id=uuid.uuid4().hex)
        if kind == "as_tool":
            return agent("top", tool_call("payer", input="go"), tools=[child], **options)
        builder = GraphBuilder()
        builder.add_node(child)
        return builder.set_session_manager(options["session_manager"]).build()

    assert (stored(answer(stored.run(build))).interrupts or [], stored.paid) == ([], [1])


@pytest.mark.parametrize("differing", ["name", "prompt"])
def test_a_tool_may_skip_the_children_that_it_knows_to_have_finished(world, differing):
    done = set()

    def work(tool_context):
        for amount in sorted({1, 500, 600} - done):
            call = {"name": "child", "prompt": "go", differing: f"for {amount}"}
            agent(call["name"], pay(amount), tools=[world.pay])(call["prompt"])
            done.add(amount)

    result = working(world, work, hooks=[LARGE])
    while result.interrupts:
        result = world(answer(result, True))
    assert world.paid == [1, 500, 600]


def test_a_hook_may_stamp_the_prompt_of_an_agent_as_a_tool(world):
    def stamp(event: BeforeToolCallEvent):
        event.tool_use["input"]["input"] += uuid.uuid4().hex

    def build(**options):
        return agent("top", tool_call("payer", input="go"), tools=[payer(world, 1)], hooks=[stamp], **options)

    assert (world(answer(world.run(build))).stop_reason, world.paid) == ("end_turn", [1])


async def test_cleaning_up_after_a_cancel_does_not_make_a_child_stay_failed(world):
    model = SilentOnce([pay(500), pay(2), "done"], after=1)

    async def work(tool_context):
        try:
            await Agent(model, name="child", tools=[world.pay], callback_handler=None).invoke_async("go")
        finally:
            if world.paid:
                tool_context.once("unlock", lambda: None)

    yes = answer(working(world, work, hooks=[LARGE]), True)
    resume = asyncio.ensure_future(world.top.invoke_async(yes))
    await model.silent.wait()
    resume.cancel()
    await asyncio.wait([resume])
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [500, 2])


def test_the_model_is_told_what_was_done_when_a_replayed_error_ends_the_tool(world):
    def work(tool_context):
        try:
            agent("child", pay(1), ConnectionError("down"), tools=[world.pay])("go")
        finally:
            agent("fine", pay(500), tools=[world.pay])("go")

    world(answer(working(world, work, hooks=[LARGE]), True))
    assert world.paid == [1, 500] and 'pay({"amount": 1}): success' in texts(world.seen)[0]


def test_a_hook_may_use_its_own_id_again_in_a_later_call(stored):
    asked = set()

    def ask(event: BeforeToolCallEvent):
        if event.tool_use["toolUseId"] not in asked:
            asked.add(event.tool_use["toolUseId"])
            raise InterruptException(Interrupt("mine", "sure?"))

    stored(answer(stored.clerk(pay(1), "Paid.", pay(2), hooks=[ask])))
    stored(answer(stored("More.")))
    assert stored.paid == [1, 2]


def test_a_wrapped_error_comes_back_with_its_cause(stored):
    def work(tool_context):
        try:
            agent("child", pay(1), ConnectionError("down"), tools=[stored.pay])("go")
        except EventLoopException as error:
            agent("fallback", pay(500), tools=[stored.pay])(repr(error.original_exception))

    stored(answer(working(stored, work, hooks=[LARGE]), True))
    assert stored.paid == [1, 500]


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
        return str(agent(ids["name"], pay(1), pay(500), system_prompt=f"You are {ids['name']}.", **options)("go"))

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


@pytest.mark.parametrize("cancels_again", [True, False])
def test_a_child_that_lost_a_race_runs_nothing_on_a_later_pass(live, cancels_again):
    model, passes = SilentOnce([pay(1), "late"]), []

    async def work(tool_context):
        passes.append(None)
        slow = Agent(model, name="slow", tools=[live.pay], callback_handler=None)
        racers = [asyncio.ensure_future(each.invoke_async("quote")) for each in (slow, agent("quick"))]
        first = await next(asyncio.as_completed(racers))
        if cancels_again or len(passes) == 1:
            racers[0].cancel()
        await asyncio.wait(racers)
        await agent("payer", pay(500), tools=[live.pay]).invoke_async(str(first))

    yes = answer(working(live, work, hooks=[LARGE]), True)
    with nullcontext() if cancels_again else pytest.raises(ReplayError, match="had cancelled"):
        live(yes)
    assert live.paid == [500]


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
