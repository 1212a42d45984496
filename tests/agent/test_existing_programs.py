"""Subclasses, mocks and patches that work on strands-agents 1.70.0."""

import asyncio
from unittest.mock import MagicMock, patch

import pytest

from strands import Agent, tool
from strands.agent import SlidingWindowConversationManager
from strands.multiagent import GraphBuilder, Swarm
from strands.testing import ScriptedModel, tool_call
from strands.tools import PythonAgentTool
from tests.tools.calls import results_in, scripted, text_of


def test_a_subclass_keeps_names_that_were_free():
    class Desk(Agent):
        def __init__(self):
            super().__init__(model=ScriptedModel(["hello"]), callback_handler=None)
            self._parts, self._invocation, self._tracer = ["bolt"], 7, "mine"
            self.pending_interrupts = {"mine": 1}

        def _add_tools(self): ...

        def _add_extensions(self): ...

    desk = Desk()
    assert str(desk("hi")) == "hello\n"
    assert (desk._parts, desk._invocation, desk.pending_interrupts) == (["bolt"], 7, {"mine": 1})
    assert desk.tracer != "mine"


@pytest.mark.parametrize("shadow", ["shown", property(lambda self: "shown")])
def test_a_subclass_may_shadow_the_system_prompt(shadow):
    model = ScriptedModel(["hello"])
    agent = type("Desk", (Agent,), {"system_prompt": shadow})(model=model, system_prompt="given", callback_handler=None)
    agent("hi")
    assert (agent.system_prompt, model.requests[0]["system_prompt"]) == ("shown", "given")


def test_overrides_are_passed_the_options_that_the_caller_left_out():
    seen = []

    class Desk(Agent):
        async def invoke_async(self, prompt, **options):
            seen.append((options["invocation_state"], options["limits"]))
            return await super().invoke_async(prompt, **options)

        def stream_async(self, prompt, *, structured_output_model, **options):
            seen.append((options["invocation_state"], structured_output_model))
            return super().stream_async(prompt, **options)

    state = {"user": "ada"}
    assert str(Desk(model=ScriptedModel(["hello"]), callback_handler=None)("hi", invocation_state=state)) == "hello\n"
    assert seen == [(state, None), (state, None)]


def test_parts_with_a_length_of_zero_are_still_used():
    class Recorder(list):
        def __call__(self, **event):
            self.append(event)

    class Window(SlidingWindowConversationManager):
        def __len__(self):
            return 0

        def register_hooks(self, registry, **kwargs):
            self.hooked = True

    events, window, once = Recorder(), Window(), Recorder()
    agent = Agent(model=ScriptedModel(["one", "two"]), callback_handler=events, conversation_manager=window)
    assert agent("hi") is events[-1]["result"]
    assert agent.conversation_manager is window and window.hooked
    with pytest.warns(UserWarning, match="kwargs"):
        assert agent("again", callback_handler=once) is once[-1]["result"]


@pytest.mark.parametrize("module", ["strands.agent.agent", "strands.models.bedrock"])
def test_the_default_model_can_be_patched(module):
    with patch(f"{module}.BedrockModel", return_value=ScriptedModel(["hello"])) as bedrock:
        assert str(Agent(model="some-id", callback_handler=None)("hi")) == "hello\n"
    bedrock.assert_called_once_with(model_id="some-id")


def test_a_mock_may_stand_for_tools():
    assert scripted(tools=[MagicMock()]).tool_names == []


def sync_stand_in(*_, **__):
    return {"status": "success", "content": [{"text": asyncio.run(asyncio.sleep(0, "own loop"))}]}


async def original(*_, **__):
    return {"status": "success", "content": [{"text": "original"}]}


@pytest.mark.parametrize(
    "make", [tool, lambda function: PythonAgentTool("original", tool(function).tool_spec, function)]
)
def test_a_sync_function_in_the_place_of_an_async_one_runs_off_the_loop(make):
    made = make(original)
    patched, restored = (scripted(tool_call("original"), tools=[made]) for _ in range(2))
    with patch.object(made, "_tool_func", sync_stand_in):
        patched("go")
    restored("go")
    assert [text_of(results_in(each)[0]) for each in (patched, restored)] == ["own loop", "original"]
    assert not made.blocking


@pytest.mark.parametrize(("content", "shown"), [(None, "null"), (404, "404")])
def test_an_error_with_no_blocks_reaches_the_model_as_text(content, shown):
    fetch = tool(name="fetch")(lambda: {"status": "error", "content": content, "why": "gone"})
    agent = scripted(tool_call("fetch"), tools=[fetch])
    agent("go")
    (result,) = results_in(agent)
    assert (result["status"], text_of(result)) == ("error", f'{{"status": "error", "content": {shown}, "why": "gone"}}')


@pytest.mark.parametrize("content", ["hi", ["hi"]])
def test_a_message_whose_content_is_not_blocks_is_refused(content):
    agent = scripted()
    with pytest.raises(ValueError, match="list of blocks"):
        agent([{"role": "user", "content": content}])
    assert agent.messages == []


def test_parameters_named_like_schema_keywords_keep_their_order_of_keys():
    @tool
    def made(default: int = 1, properties: int = 2): ...

    with_pydantic = made._metadata.input_model.model_json_schema()["properties"]
    for name, field in made.tool_spec["inputSchema"]["json"]["properties"].items():
        assert list(field) == [key for key in with_pydantic[name] if key != "title"]


@pytest.mark.parametrize("caller", ["graph", "swarm", "agent"])
def test_a_subclass_that_others_call_gets_only_its_stream_called_and_no_unused_option(caller):
    seen = []

    class Desk(Agent):
        async def invoke_async(self, prompt, **options):
            raise AssertionError("only the stream is to be called")

        def stream_async(self, prompt, **options):
            seen.append(set(options))
            return super().stream_async(prompt, **options)

    class Streaming(Desk):
        invoke_async = Agent.invoke_async

    for kind in (Desk, Streaming):
        desk = kind(model=ScriptedModel(["hello"]), name="desk", callback_handler=None)
        builder = GraphBuilder()
        builder.add_node(desk)
        if caller == "agent":
            Agent(ScriptedModel([tool_call("desk", input="hi"), "Done."]), tools=[desk], callback_handler=None)("go")
        else:
            (builder.build() if caller == "graph" else Swarm([desk]))("hi")
    assert len(seen) == 2 and seen[0] == seen[1] and "limits" not in seen[0]
