"""Tool calls before the real Cedar engine."""

import json

import pytest

from strands import Agent
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import ScriptedModel, tool_call
from tests.restarts import desk  # noqa: F401

pytest.importorskip("cedarpy", reason="needs the cedar extra")

from strands.vended_interventions import CedarAuthorization

ALL = "permit(principal, action, resource);"
PAY = {"name": "pay", "inputSchema": {"type": "object", "properties": {"amount": {"type": "integer"}}}}


def forbid(condition):
    return f"{ALL} forbid(principal, action, resource) when {{ {condition} }};"


def at_most(calls):
    return CedarAuthorization(policies=forbid(f"context.session.call_count > {calls}"))


def pay(amount, **options):
    return tool_call("pay", amount=amount, **options)


@pytest.mark.parametrize("amount", [900, "900", 900.0, [900], True, None, {"value": 900}, 2**70])
def test_no_form_of_a_large_amount_passes_a_limit(shop, amount):
    cedar = CedarAuthorization(policies=forbid("context.input.amount > 100"))
    agent = shop.agent(pay(amount), pay(100), interventions=[cedar])
    agent("Go.")
    assert shop.paid == [100]
    assert shop.told(agent).startswith("DENIED")


@pytest.mark.parametrize(
    "note", ["x", "record does not have the attribute `note`", "`a` does not have the attribute `b`"]
)
def test_a_value_cannot_pass_itself_off_as_absent(shop, note):
    cedar = CedarAuthorization(policies=forbid("ip(context.input.note).isLoopback()"))
    shop.agent(pay(5, note=note), interventions=[cedar])("Go.")
    assert shop.paid == []


@pytest.mark.parametrize(
    "policies",
    [
        forbid("context.input.force"),
        forbid("principal.suspended"),
        forbid("resource.locked"),
        forbid('principal.getTag("blocked")'),
        ALL + 'permit(principal, action, resource) when { context.input.amount like "*" };',
    ],
)
def test_an_absent_value_or_a_failing_permit_warns(shop, caplog, policies):
    user = {"uid": {"type": "User", "id": "anonymous"}, "attrs": {}, "parents": []}
    shop.agent(interventions=[CedarAuthorization(policies=policies, entities=[user])])("Go.")
    assert shop.paid == [5]
    assert "Cedar skipped a policy" in caplog.text


@pytest.mark.parametrize(("user", "paid"), [("ada", [5]), ("bob", []), ('x" || "\\', []), (None, [])])
def test_the_principal_and_the_session_come_from_the_call(shop, user, paid):
    cedar = CedarAuthorization(
        policies='permit(principal in Team::"tills", action == Action::"pay", resource) when { context.session.open };',
        entities=json.dumps(
            [{"uid": {"type": "User", "id": "ada"}, "attrs": {}, "parents": [{"type": "Team", "id": "tills"}]}]
        ),
        principal_resolver=lambda state: state["user"] and {"type": "User", "id": state["user"]},
        context_enricher=lambda call: {"open": call["tool_name"] == "pay" and call["tool_input"] == {"amount": 5}},
    )
    shop.agent(interventions=[cedar])("Go.", invocation_state={"user": user})
    assert shop.paid == paid


def test_the_tool_that_would_run_is_judged(shop):
    def swap(event: BeforeToolCallEvent):
        event.selected_tool = event.agent.tool_registry.registry["pay"]

    cedar = CedarAuthorization(policies='permit(principal, action == Action::"look", resource);')
    shop.agent(tool_call("look", amount=5), hooks=[swap], interventions=[cedar])("Go.")
    assert shop.paid == []


def test_tool_definitions_find_misspelt_actions_and_wrong_types(shop):
    with pytest.raises(ValueError, match="paay"):
        CedarAuthorization(policies='permit(principal, action == Action::"paay", resource);', tools=[PAY])
    cedar = CedarAuthorization(policies=forbid("context.input.amount == 13"), tools=[PAY])
    shop.agent(pay("13"), pay(13), pay(6, extra=1), pay(5), interventions=[cedar])("Go.")
    shop.agent(interventions=[CedarAuthorization(policies=ALL, tools=[{"name": "look-up"}])])("Go.")
    assert shop.paid == [5]


def test_a_tools_own_spec_serves_as_its_definition(shop):
    specs = shop.agent().tool_registry.get_all_tool_specs()
    shop.agent(pay("7"), pay(5), interventions=[CedarAuthorization(policies=ALL, tools=specs)])("Go.")
    assert shop.paid == [5]


def test_tool_definitions_leave_room_for_the_enricher_and_any_principal(shop):
    cedar = CedarAuthorization(
        policies=forbid("context.input.amount > context.session.limit"),
        tools=[PAY],
        principal={"type": "Service", "id": "billing"},
        context_enricher=lambda call: {"limit": 10},
    )
    shop.agent(pay(11), pay(10), interventions=[cedar])("Go.")
    assert shop.paid == [10]


def test_files_are_read_again_only_if_all_are_valid(shop, tmp_path):
    policies, schema = tmp_path / "rules.cedar", tmp_path / "rules.cedarschema"
    policies.write_text(ALL)
    schema.write_text(
        "entity User; entity Resource; action pay appliesTo { principal: User, resource: Resource, "
        "context: { input: { amount: Long }, session: { hour_utc: Long, call_count: Long } } };"
    )
    cedar = CedarAuthorization(policies=str(policies), schema=str(schema))
    for broken in ("permit(", forbid("context.input.amuont > 1")):
        policies.write_text(broken)
        with pytest.raises(ValueError, match="Cedar policy"):
            cedar.reload()
    shop.agent(interventions=[cedar])("Go.")
    policies.write_text(forbid("context.input.amount > 1"))
    cedar.reload()
    shop.agent(interventions=[cedar])("Go.")
    assert shop.paid == [5]
    with pytest.raises(FileNotFoundError):
        CedarAuthorization(policies=str(tmp_path / "missing.cedar"))


@pytest.mark.parametrize("call_id", [None, "same"])
@pytest.mark.parametrize("together", [False, True])
def test_the_count_holds_however_calls_are_sent(shop, call_id, together):
    calls = [pay(amount, tool_use_id=call_id) for amount in (1, 2, 3)]
    agent = shop.agent(*([calls] if together else calls), interventions=[at_most(2)])
    agent("Go.")
    assert sorted(shop.paid) == [1, 2]
    assert agent.state.get() == {"cedar-authorization": {"pay": 2}}


def test_a_call_that_a_hook_repeats_counts_again(shop):
    def again(event: AfterToolCallEvent):
        event.retry = event.result["status"] == "success"

    shop.agent(hooks=[again], interventions=[at_most(3)])("Go.")
    assert shop.paid == [5, 5, 5]


def test_a_sub_agents_allowance_is_not_renewed_until_it_is_reset(shop):
    cedar = at_most(1)
    clerk = shop.agent(interventions=[cedar], name="clerk")
    order = tool_call("clerk", input="Pay.")
    boss = Agent(ScriptedModel([order, order, "Done.", order, "Done."]), tools=[clerk.as_tool()], callback_handler=None)
    boss("Go.")
    assert shop.paid == [5]
    cedar.reset_call_counts()
    boss("Again.")
    assert shop.paid == [5, 5]


def test_a_call_counts_once_across_a_pause(desk):  # noqa: F811
    turns = [[pay(1), pay(2)], pay(3), pay(4), "Done."]
    result = desk.start(lambda: {"model": ScriptedModel(turns), "interventions": [at_most(3)]})
    while result.stop_reason == "interrupt":
        result = desk.approve()
    assert sorted(desk.paid) == [1, 2, 3]
    assert desk.restart().state.get() == {"cedar-authorization": {"pay": 3}}


def test_an_abandoned_call_lends_its_number_to_no_later_one(desk):  # noqa: F811
    turns = [pay(1, tool_use_id="same"), pay(2, tool_use_id="same"), "Done."]
    desk.start(lambda: {"model": ScriptedModel(turns), "interventions": [at_most(1)]})
    desk.restart().abandon_interrupts()
    assert desk.restart()("Again.").stop_reason == "end_turn"
    assert desk.paid == []


@pytest.mark.parametrize(("edited", "paid"), [(900, []), (50, [50])])
def test_an_approvers_edit_is_judged_too_and_is_no_further_call(desk, edited, paid):  # noqa: F811
    policies = forbid("context.input.amount > 100 || context.session.call_count > 1")
    desk.start(
        lambda: {"model": ScriptedModel([pay(5), "Done."]), "interventions": [CedarAuthorization(policies=policies)]}
    )
    agent = desk.restart()
    agent([agent.pending_interrupts[0].approve(input={"amount": edited})])
    assert desk.paid == paid
    assert agent.state.get() == {"cedar-authorization": {"pay": 1}}


def test_a_change_by_middleware_is_judged_too(shop):
    def in_cents(call):
        call.tool_use["input"]["amount"] *= 100
        return call

    agent = shop.agent(
        pay(5), pay(1), interventions=[CedarAuthorization(policies=forbid("context.input.amount > 100"))]
    )
    agent.add_middleware(ExecuteToolStage.Input, in_cents)
    agent("Go.")
    assert shop.paid == [100]
    assert shop.told(agent).startswith("DENIED")


def test_a_direct_call_is_judged_and_counted(shop):
    agent = shop.agent(interventions=[at_most(1)])
    assert [agent.tool.pay(amount=5)["status"] for _ in range(2)] == ["success", "error"]


@pytest.mark.parametrize(("on_error", "paid"), [("deny", []), ("proceed", [5])])
def test_a_resolver_that_raises_counts_as_on_error_says(shop, on_error, paid):
    cedar = CedarAuthorization(policies=ALL, principal_resolver=lambda state: state["user"], on_error=on_error)
    shop.agent(interventions=[cedar])("Go.")
    assert shop.paid == paid
