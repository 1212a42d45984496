"""Ways to end a run other than the model's last word: structured output, limits, checkpoints and delegation."""

import pytest
from pydantic import BaseModel

from strands.testing import tool_call
from strands.types.exceptions import StructuredOutputException
from tests.agent.models import add, kinds
from tests.pause.kit import agent, assert_valid, texts

ADD = tool_call("add", a=1, b=2)


class Total(BaseModel):
    value: int


async def test_structured_output_is_corrected_until_it_fits():
    worker = agent("worker", tool_call("Total", value="x"), tool_call("Total", value=3), structured_output_model=Total)
    events = [event async for event in worker.stream_async("go")]
    assert kinds(events)[-3:] == ["structured_output", "message", "result"]
    assert (events[-1]["result"].structured_output, str(events[-1]["result"])) == (Total(value=3), '{"value":3}')
    assert worker.tool_names == []


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("reply", [tool_call("Total", value=3), '{"value": 3}'])
def test_structured_output_is_forced_after_a_plain_reply(reply, native):
    worker = agent("worker", "Three.", reply, tools=[add])
    worker.model._supports_structured_output = native
    result = worker("go", structured_output_model=Total, structured_output_prompt="As data.")
    request = worker.model.requests[-1]
    assert (result.structured_output, request["tool_choice"]) == (Total(value=3), {"tool": {"name": "Total"}})
    assert request["messages"][-1]["content"] == [{"text": "As data."}]
    assert (len(request["tool_specs"]), request.get("structured_output_model")) == ((2, Total) if native else (1, None))
    assert_valid(worker.messages)


def test_a_model_that_will_not_be_forced():
    with pytest.raises(StructuredOutputException, match="structured_output_attempts"):
        agent("worker")("go", structured_output_model=Total)
    for second in ("No.", tool_call("Total")):
        result = agent("worker", "No.", second)(
            "go", structured_output_model=Total, limits={"structured_output_attempts": 1}
        )
        assert (result.stop_reason, result.message["role"]) == ("limit_structured_output_attempts", "assistant")


def test_the_deprecated_direct_form():
    worker = agent("worker", '{"value": 3}')
    with pytest.deprecated_call():
        assert worker.structured_output(Total, "go") == Total(value=3)
    assert worker.messages == []


@pytest.mark.parametrize(("limit", "value"), [("turns", 2), ("output_tokens", 2), ("total_tokens", 3)])
def test_limits(limit, value):
    worker = agent("worker", ADD, ADD, ADD, tools=[add])
    assert (worker("go", limits={limit: value}).stop_reason, len(worker.model.requests)) == (f"limit_{limit}", 2)
    assert_valid(worker.messages)


@pytest.mark.parametrize("options", [{"limits": {"turn": 1}}, {"limits": {"turns": 0}}, {"invocation_context": 1}])
def test_bad_limits(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        agent("worker")("go", **options)


def test_an_agent_tool_shares_its_callers_limits():
    top = agent("top", tool_call("worker", input="go"), tools=[agent("worker", ADD, ADD, tools=[add])])
    assert top("go", limits={"turns": 2}).stop_reason == "limit_turns"
    assert "stopped early (limit_turns)" in texts(top.messages)[0]


def test_checkpoints():
    worker, prompt, stops = agent("worker", ADD, ADD, tools=[add], checkpointing=True), "go", []
    while (checkpoint := worker(prompt).checkpoint) is not None:
        stops.append((checkpoint.position, checkpoint.cycle_index, len(texts(worker.messages))))
        prompt = {"checkpointResume": {"checkpoint": checkpoint.to_dict()}}
    assert stops == [("after_model", 0, 0), ("after_tools", 0, 1), ("after_model", 1, 1), ("after_tools", 1, 2)]


@pytest.mark.parametrize(("preserve", "second"), [(False, "worker is done"), (True, "worker again")])
def test_an_agent_tool_starts_afresh_unless_told_otherwise(preserve, second):
    call = tool_call("worker", input="go")
    top = agent("top", call, call, tools=[agent("worker").as_tool(preserve_context=preserve)])
    top("go")
    assert texts(top.messages) == ["worker is done", second]


@pytest.mark.parametrize(("turn", "reply"), [("Mine.", "Mine."), (tool_call("Total", value=3), '{"value": 3}')])
async def test_a_delegate_has_the_last_word(turn, reply):
    expert = agent("expert", turn, structured_output_model=None if turn == "Mine." else Total).as_tool(delegate=True)
    top = agent("top", [tool_call("expert", input="q"), ADD], tool_call("expert", input="q"), tools=[expert, add])
    events = [event async for event in top.stream_async("go")]
    assert (str(events[-1]["result"]).strip(), kinds(events).count("init_event_loop")) == (reply, 2)
    assert ["only call of its turn" in text for text in texts(top.messages)] == [True, True, False]


def test_an_agent_that_is_its_own_tool_gets_an_error_and_no_deadlock():
    top = agent("top", tool_call("top", input="go"))
    top.tool_registry.register_tool(top.as_tool())
    top("go")
    assert "would wait for itself" in texts(top.messages)[0]
