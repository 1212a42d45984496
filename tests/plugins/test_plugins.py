import pytest

from strands import tool
from strands.hooks import AfterInvocationEvent, BeforeInvocationEvent, BeforeToolCallEvent
from strands.plugins import Plugin, hook
from strands.testing import tool_call
from tests.tools.calls import scripted


class Diary(Plugin):
    name = "diary"

    def __init__(self):  # Without super().__init__(), as many plugins are written.
        self.entries = []

    async def init_agent(self, agent):
        self.entries.append(f"init {agent.name}")

    @hook
    def bracket(self, event: BeforeInvocationEvent | AfterInvocationEvent):
        self.entries.append(type(event).__name__)

    @hook()
    async def calling(self, event: BeforeToolCallEvent):
        self.entries.append("calling")

    @tool
    def note(self, text: str):
        self.entries.append(text)

    @property
    def not_ready(self):
        raise RuntimeError("a property that discovery has to survive")


def test_a_plugin_is_initialised_and_its_hooks_and_tools_run():
    diary = Diary()
    scripted(tool_call("note", text="hi"), plugins=[diary], name="clerk")("go")
    assert diary.entries == ["init clerk", "BeforeInvocationEvent", "calling", "hi", "AfterInvocationEvent"]


def test_hooks_keep_their_order_of_definition_and_an_override_replaces_one():
    class Longer(Diary):
        @hook
        def also(self, event: BeforeToolCallEvent): ...

        def bracket(self, event): ...

    assert [callback.__name__ for callback in Longer().hooks] == ["calling", "also"]


def test_hooks_and_tools_can_be_left_out():
    diary = Diary()
    diary.hooks.clear()
    diary.tools.clear()
    agent = scripted(plugins=[diary], name="clerk")
    agent("go")
    assert (diary.entries, agent.tool_names) == (["init clerk"], [])


def test_an_agent_takes_one_plugin_of_each_name():
    with pytest.raises(ValueError, match="'diary'.*already registered"):
        scripted(plugins=[Diary(), Diary()])


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(TypeError, match="instances of Plugin"):
        scripted(plugins=[Diary])


def test_a_hook_needs_an_event_annotation():
    with pytest.raises(ValueError, match="event"):
        hook(lambda self, event: None)
