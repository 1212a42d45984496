"""strands-agents-evals. The judges are scripted too."""

import pytest
from pydantic import BaseModel
from strands_evals import Case, Experiment
from strands_evals.evaluators import OutputEvaluator, ToolSelectionAccuracyEvaluator
from strands_evals.extractors import graph_extractor, swarm_extractor, tools_use_extractor
from strands_evals.mappers import StrandsInMemorySessionMapper
from strands_evals.simulation.tool_simulator import ToolSimulator

from strands import Agent, tool
from strands.multiagent import GraphBuilder, Swarm
from strands.testing import ScriptedModel, tool_call


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def scripted(turns, **options):
    return Agent(ScriptedModel(turns), callback_handler=None, **options)


def adder():
    return scripted([tool_call("add", a=40, b=2), "It is 42."], tools=[add], trace_attributes={"session.id": "s1"})


def test_an_experiment_scores_an_agent():
    def verdict(messages):
        right = "<ExpectedOutput>It is 42." in str(messages) and "<Output>It is 42." in str(messages)
        return tool_call("EvaluationOutput", score=float(right), test_pass=right, reason="Compared.")

    cases = [Case(name=n, input="40 + 2?", expected_output=f"It is {n}.") for n in ("42", "43")]
    experiment = Experiment(cases, [OutputEvaluator("Is it right?", model=ScriptedModel([verdict]))])
    assert experiment.run_evaluations(lambda case: str(adder()(case.input))).scores == [1.0, 0.0]


def test_an_evaluator_reads_the_tool_call_from_our_spans(spans):
    def task(case):
        output = str(adder()(case.input))
        return {"output": output, "trajectory": StrandsInMemorySessionMapper().map_to_session(spans(), "s1")}

    judge = ScriptedModel([tool_call("ToolSelectionRating", reasoning="Fits.", score="Yes")])
    report = Experiment([Case(input="40 + 2?")], [ToolSelectionAccuracyEvaluator(model=judge)]).run_evaluations(task)
    assert report.scores == [1.0]
    shown = str(judge.requests[0]["messages"])
    assert "40 + 2?" in shown and "add(" in shown


def test_tool_use_is_extracted_from_messages_and_from_metrics():
    agent = adder()
    result = agent("40 + 2?")
    [use] = tools_use_extractor.extract_agent_tools_used_from_messages(agent.messages)
    assert (use["name"], use["input"], use["tool_result"]) == ("add", {"a": 40, "b": 2}, "42")
    [use] = tools_use_extractor.extract_agent_tools_used_from_metrics(result)
    assert (use["name"], use["call_count"]) == ("add", 1)
    assert tools_use_extractor.extract_tools_description(agent) == {"add": "Add two numbers."}


def test_a_graphs_and_a_swarms_steps_are_extracted():
    builder = GraphBuilder()
    builder.add_edge(builder.add_node(scripted(["Draft."]), "writer"), builder.add_node(scripted(["Fine."]), "editor"))
    steps = graph_extractor.extract_graph_interactions(builder.build()("Go."))
    assert [(step["node_name"], step["dependencies"]) for step in steps] == [("writer", []), ("editor", ["writer"])]

    writer = scripted([tool_call("handoff_to_agent", agent_name="editor", message="Check it."), "Over."], name="writer")
    handoff, *_ = swarm_extractor.extract_swarm_handoffs(Swarm([writer, scripted(["Fine."], name="editor")])("Go."))
    assert (handoff["from"], handoff["to"]) == ("writer", "editor")


class Weather(BaseModel):
    degrees: int


def test_a_simulated_tool_takes_the_real_ones_place():
    simulator = ToolSimulator(model=ScriptedModel([tool_call("Weather", degrees=21)]))

    @simulator.tool(output_schema=Weather)
    @tool
    def weather(city: str) -> dict:
        """Look the weather up."""
        pytest.fail("The real tool ran")

    agent = scripted([tool_call("weather", city="Oslo"), "Mild."], tools=[simulator.get_tool("weather")])
    agent("How warm is it?")
    assert "21" in str(agent.messages[2]["content"][0]["toolResult"]["content"])
