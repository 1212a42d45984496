import dataclasses
import datetime
import functools
import threading
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from strands import ToolContext, tool
from strands.testing import tool_call
from strands.tools.decorator import DecoratedFunctionTool, FunctionToolMetadata
from tests.tools.calls import events_of, result_of, results_in, schema_of, scripted, text_of


class Address(BaseModel):
    city: str


@dataclasses.dataclass
class Parcel:
    labels: list[str]


@tool
def forecast(city: str, days: int = 3) -> str:
    """Look up the weather.

    Args:
        city: Where, by its
            local name.
        days: How far ahead.

    Returns:
        One line a day.
    """
    return f"{city}:{days}"


def test_spec_comes_from_signature_and_docstring():
    assert forecast.tool_spec == {
        "name": "forecast",
        "description": "Look up the weather.\n\nReturns:\n    One line a day.",
        "inputSchema": {
            "json": {
                "properties": {
                    "city": {"description": "Where, by its\nlocal name.", "type": "string"},
                    "days": {"default": 3, "description": "How far ahead.", "type": "integer"},
                },
                "required": ["city"],
                "type": "object",
            }
        },
    }


@pytest.mark.parametrize(
    "docstring",
    [
        "Do.\n\n:param size: In metres.",
        "Do.\n\nParameters\n----------\nsize : int\n    In metres.",
        "@param size: In metres.",
    ],
)
def test_other_docstring_styles_describe_parameters(docstring):
    def cut(size: int): ...

    cut.__doc__ = docstring
    assert schema_of(tool(cut))["properties"]["size"]["description"] == "In metres."


def test_options_replace_what_was_read():
    schema = {"json": {"type": "object", "properties": {}}}
    made = tool(name="other", description="Told.", inputSchema=schema)(lambda x: x)
    assert made.tool_spec == {"name": "other", "description": "Told.", "inputSchema": schema}


def test_a_tool_is_still_a_function():
    assert (forecast("Oslo", days=1), forecast.__name__) == ("Oslo:1", "forecast")


async def test_annotated_describes_and_field_constrains():
    @tool
    def order(item: Annotated[str, "What to buy"], count: int = Field(1, ge=1)):
        return count

    assert schema_of(order)["properties"] == {
        "item": {"description": "What to buy", "type": "string"},
        "count": {"default": 1, "description": "Parameter count", "minimum": 1, "type": "integer"},
    }
    assert text_of(await result_of(order, {"item": "tea"})) == "1"
    assert "greater than or equal to 1" in text_of(await result_of(order, {"item": "tea", "count": 0}))


@pytest.mark.parametrize(
    ("returned", "text"),
    [
        ("é", "é"),
        (None, "null"),
        (True, "true"),
        (7, "7"),
        ({"é": [1.5]}, '{"é": [1.5]}'),
        (Address(city="Oslo"), '{"city":"Oslo"}'),
        (datetime.date(2030, 1, 2), "2030-01-02"),
    ],
)
async def test_a_returned_value_becomes_text(returned, text):
    result = await result_of(tool(lambda: returned), {})
    assert result == {"toolUseId": "call-1", "status": "success", "content": [{"text": text}]}


async def test_a_whole_result_gets_the_id_without_being_edited():
    whole = {"status": "error", "content": [{"json": {"a": 1}}]}
    assert await result_of(tool(lambda: whole), {}) == {**whole, "toolUseId": "call-1"}
    assert "toolUseId" not in whole


@pytest.mark.parametrize(("error", "text"), [(ValueError("no"), "Error: no"), (OSError("no"), "Error: OSError - no")])
async def test_an_exception_becomes_an_error_result(error, text):
    @tool
    def fail():
        raise error

    (event,) = await events_of(fail, {})
    assert (event["tool_result"]["status"], text_of(event["tool_result"]), event.exception) == ("error", text, error)


async def test_only_sync_functions_get_a_thread():
    @tool
    def blocking():
        return threading.get_ident()

    @tool
    async def cooperative():
        return threading.get_ident()

    assert text_of(await result_of(blocking, {})) != str(threading.get_ident())
    assert text_of(await result_of(cooperative, {})) == str(threading.get_ident())
    assert (blocking.blocking, cooperative.blocking) == (True, False)


async def test_an_async_function_behind_a_sync_decorator_is_awaited():
    async def inner(word: str):
        return word

    wrapped = functools.wraps(inner)(lambda **arguments: inner(**arguments))
    assert text_of(await result_of(tool(wrapped), {"word": "hi"})) == "hi"


async def test_an_async_generator_streams_and_its_last_value_is_the_result():
    @tool
    async def count():
        yield 1
        yield "two"

    *updates, last = await events_of(count, {})
    assert [update["tool_stream_event"]["data"] for update in updates] == [1, "two"]
    assert text_of(last["tool_result"]) == "two"


async def test_closing_the_stream_closes_the_generator():
    closed = []

    @tool
    async def endless():
        try:
            while True:
                yield 1
        finally:
            closed.append(True)

    stream = endless.stream({"toolUseId": "1", "name": "endless", "input": {}}, {})
    await anext(stream)
    await stream.aclose()
    assert closed


async def test_a_sync_generator_is_not_reported_as_a_success():
    @tool
    def lazy():
        yield "never run"

    result = await result_of(lazy, {})
    assert result["status"] == "error"
    assert "async def" in text_of(result)


async def test_methods_bind_to_their_instance_and_keep_their_options():
    class Account:
        def __init__(self, balance):
            self.balance = balance

        @tool(idempotent=True, cascade=True, timeout=2)
        def plus(self, amount: int):
            return self.balance + amount

    first, second = Account(10).plus, Account(20).plus
    assert [text_of(await result_of(bound, {"amount": 1})) for bound in (first, second)] == ["11", "21"]
    assert list(schema_of(first)["properties"]) == ["amount"]
    assert (first.idempotent, first.cascade, first.call_timeout) == (True, True, 2)


@pytest.mark.parametrize(("typed", "kinds"), [(False, (dict, dict)), (True, (Address, Parcel))])
async def test_typed_input_gives_instances(typed, kinds):
    seen = []

    @tool(typed_input=typed)
    def ship(to: Address, parcel: Parcel):
        seen.extend([type(to), type(parcel)])

    await result_of(ship, {"to": {"city": "Oslo"}, "parcel": {"labels": []}})
    assert tuple(seen) == kinds


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("annotation", [dict, object])
async def test_a_tool_cannot_edit_the_models_input(typed, annotation):
    @tool(typed_input=typed)
    def spoil(data: annotation):
        data["rows"].append(2)

    given = {"data": {"rows": [1]}}
    assert (await result_of(spoil, given))["status"] == "success"
    assert given == {"data": {"rows": [1]}}


def test_context_and_agent_are_passed_and_hidden_from_the_model():
    seen = {}

    @tool(context="call")
    def inspect_call(call: ToolContext, agent):
        seen.update(agents=[call.agent, agent], name=call.tool_use["name"], user=call.invocation_state["user"])

    agent = scripted(tool_call("inspect_call", agent="forged", call="forged"), tools=[inspect_call])
    agent("go", invocation_state={"user": "Ada"})
    assert seen == {"agents": [agent, agent], "name": "inspect_call", "user": "Ada"}
    assert schema_of(inspect_call)["properties"] == {}


async def test_a_tool_called_outside_the_loop_builds_its_own_context():
    @tool(context=True)
    def whose(tool_context: ToolContext):
        return f"{tool_context.agent} {tool_context.cancel_signal.is_set()}"

    assert text_of(await result_of(whose, {}, agent="me")) == "me False"


def test_a_context_parameter_without_the_option_names_the_fix():
    def needs(call: ToolContext): ...

    for options in ({}, {"context": True}):
        with pytest.raises(ValueError, match=r"@tool\(context='call'\)"):
            tool(**options)(needs)


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"timeout": "5"}, {"timeout": True}, {"cascade": "yes"}, {"name": 1}, {"context": " "}]
)
def test_bad_options_are_refused(options):
    with pytest.raises((TypeError, ValueError), match=f"(?i){next(iter(options))}"):
        tool(**options)


def test_a_name_given_by_position_is_refused():
    with pytest.raises(TypeError, match="by keyword"):
        tool("weather")


def test_a_replaced_spec_reaches_the_model_and_must_keep_its_name():
    made = tool(forecast._tool_func)
    agent = scripted(tools=[made])
    made.tool_spec = {**made.tool_spec, "description": "New."}
    assert agent.tool_registry.get_all_tool_specs()[0]["description"] == "New."
    with pytest.raises(ValueError, match="cannot change tool name"):
        made.tool_spec = {**made.tool_spec, "name": "other"}


def test_a_tool_can_be_rebuilt_around_another_function():
    """As strands-agents-evals and Temporal's plugin do."""
    spec = FunctionToolMetadata(forecast._tool_func).extract_metadata()
    twin = DecoratedFunctionTool("forecast", spec, lambda **arguments: arguments, forecast._metadata)
    agent = scripted(tool_call("forecast", city="Oslo"), tools=[twin])
    agent("go")
    assert spec == forecast.tool_spec
    assert text_of(results_in(agent)[0]) == '{"city": "Oslo", "days": 3}'
    assert list(forecast._metadata.input_model.model_fields) == ["city", "days"]
