import gc

import pytest

from strands import tool
from strands.testing import tool_call
from strands.tools import PythonAgentTool, ToolProvider, normalize_schema
from strands.tools.registry import ToolRegistry
from strands.tools.tools import InvalidToolUseNameException, validate_tool_use
from tests.tools.calls import results_in, scripted, text_of


def named(name, answer=""):
    return tool(name=name)(lambda: answer)


def registry_of(*tools, **options):
    registry = ToolRegistry(**options)
    registry.process_tools(list(tools))
    return registry


def offered(registry):
    return [spec["name"] for spec in registry.get_all_tool_specs()]


class Toolbox(ToolProvider):
    def __init__(self, *tools):
        self.tools, self.consumers = tools, set()

    async def load_tools(self, **kwargs):
        if not self.tools:
            raise ConnectionError("it is down")
        return self.tools

    def add_consumer(self, consumer_id, **kwargs):
        self.consumers.add(consumer_id)

    def remove_consumer(self, consumer_id, **kwargs):
        self.consumers.discard(consumer_id)


def test_nested_sources_are_offered_in_order_or_sorted():
    sources = [named("c"), [named("a"), (Toolbox(named("d")), scripted(name="b"))]]
    assert offered(registry_of(*sources)) == ["c", "a", "d", "b"]
    assert offered(registry_of(*sources, sort_tool_specs=True)) == ["a", "b", "c", "d"]


def test_an_undecorated_function_is_skipped_with_the_fix(caplog):
    assert offered(registry_of(lambda: 1)) == []
    assert "decorate it with @tool" in caplog.text


def test_names_that_differ_only_by_dash_and_underscore_collide():
    with pytest.raises(ValueError, match="'a_b' already exists as 'a-b'"):
        registry_of(named("a-b"), named("a_b"))


def test_only_a_reloadable_tool_takes_a_used_name():
    second = named("a")
    assert registry_of(named("a"), second).registry == {"a": second}
    with pytest.raises(ValueError, match="already exists"):
        registry_of(named("a"), scripted(name="a"))


def test_replace_and_remove():
    registry, other = registry_of(named("a"), named("b")), named("a")
    registry.replace(other)
    registry.remove("b")
    assert registry.registry == {"a": other}
    with pytest.raises(ValueError, match="does not exist"):
        registry.replace(named("b"))


def test_direct_edits_of_the_registry_reach_the_loop():
    agent = scripted([tool_call("a"), tool_call("b")], tools=[named("gone")])
    registry = agent.tool_registry
    assert offered(registry) == ["gone"]
    del registry.registry["gone"]
    registry.registry["a"], registry.dynamic_tools["b"] = named("a", "A"), named("b", "B")
    agent("go")
    assert offered(registry) == ["a", "b"]
    assert [text_of(result) for result in results_in(agent)] == ["A", "B"]


def test_an_edit_of_a_tools_spec_shows_and_an_edit_of_an_offered_spec_does_not_stick():
    made = named("a")
    registry = registry_of(made)
    registry.get_all_tool_specs()[0]["inputSchema"]["json"]["properties"]["junk"] = {}
    assert registry.get_all_tool_specs()[0]["inputSchema"]["json"]["properties"] == {}
    made.tool_spec["description"] = "Edited."
    assert registry.get_all_tool_specs()[0]["description"] == "Edited."


def test_an_unusable_spec_is_hidden_with_a_warning(caplog):
    registry = registry_of(PythonAgentTool("bad", {"name": "bad"}, print), named("good"))
    assert offered(registry) == ["good"]
    assert "description, inputSchema" in caplog.text


def test_a_provider_knows_its_agents_until_they_are_cleaned_up_or_collected():
    box = Toolbox(named("a"))
    first, second = scripted(tools=[box]), scripted(tools=[box])
    assert len(box.consumers) == 2
    first.cleanup()
    assert len(box.consumers) == 1
    del second
    gc.collect()
    assert not box.consumers


def test_a_provider_that_fails_to_load_is_still_released():
    box, registry = Toolbox(), ToolRegistry()
    with pytest.raises(ValueError, match="it is down"):
        registry.process_tools([box])
    assert registry._tool_providers == [box]
    registry.cleanup()
    assert not box.consumers


def test_normalize_schema_fills_gaps_in_a_copy():
    given = {"properties": {"a": {}, "b": {"$ref": "#/x"}, "c": {"anyOf": []}}}
    assert normalize_schema(given) == {
        "type": "object",
        "required": [],
        "properties": {
            "a": {"type": "string", "description": "Property a"},
            "b": {"$ref": "#/x"},
            "c": {"anyOf": [], "description": "Property c"},
        },
    }
    assert given["properties"]["a"] == {}


@pytest.mark.parametrize("name", [None, "", "a b", "é", "a\n", "x" * 65])
def test_names_that_no_tool_can_have(name):
    with pytest.raises(InvalidToolUseNameException):
        validate_tool_use({"name": name, "toolUseId": "1", "input": {}})
