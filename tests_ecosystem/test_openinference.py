"""openinference's span processor, which rewrites our spans into its own conventions."""

import json

from openinference.instrumentation.strands_agents import StrandsAgentsToOpenInferenceProcessor

from strands import Agent, tool
from strands.testing import ScriptedModel, tool_call


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def test_every_span_is_converted(spans):
    model = ScriptedModel([tool_call("add", a=40, b=2), "It is 42."])
    Agent(model, tools=[add], system_prompt="Be exact.", callback_handler=None)("40 + 2?")

    processor, by_kind = StrandsAgentsToOpenInferenceProcessor(), {}
    for span in spans():
        processor.on_end(span)
        by_kind.setdefault(span.attributes["openinference.span.kind"], []).append(span.attributes)

    assert {kind: len(found) for kind, found in by_kind.items()} == {"AGENT": 1, "CHAIN": 2, "LLM": 2, "TOOL": 1}
    [agent], [call], [asking, answering] = by_kind["AGENT"], by_kind["TOOL"], by_kind["LLM"]
    assert "40 + 2?" in agent["input.value"] and "It is 42." in agent["output.value"]
    assert (call["tool.name"], json.loads(call["input.value"]), call["output.value"]) == (
        "add",
        {"a": 40, "b": 2},
        "42",
    )
    assert asking["llm.output_messages.0.message.tool_calls.0.tool_call.function.name"] == "add"
    assert (answering["llm.model_name"], answering["llm.token_count.total"]) == ("scripted", 4)
