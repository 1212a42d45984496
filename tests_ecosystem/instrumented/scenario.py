"""The agent runs that each instrumentor watches. They use only what strands-agents 1.70.0 has too."""

import asyncio
import json
from contextlib import suppress

from tests_integ.servers.bedrock import answer, refusal
from tests_integ.servers.http import Server


def respond(request):
    """Call the tool that the prompt names, and say "Done." once it has a result."""
    [last] = request.json["messages"][-1]["content"]
    match last.get("text"):
        case None | "hello":
            return answer(request, "Done.")
        case "refuse":
            return refusal("AccessDeniedException", "Not for you.")
        case name:
            arguments = {"input": "hello"} if name == "clerk" else {"order": "A1"}
            return answer(request, {"toolUse": {"toolUseId": f"call-{name}", "name": name, "input": arguments}})


def build_desk(url):
    # Some instrumentors must be set up before `strands` is imported.
    from strands import Agent, tool
    from strands.models import BedrockModel

    @tool
    def look_up(order: str) -> str:
        """Find an order."""
        return f"{order} has shipped"

    @tool
    def broken(order: str) -> str:
        """Fail."""
        raise ValueError("no such order")

    @tool(context=True)
    def refund(order: str, tool_context) -> str:
        """Ask, and then refund."""
        return tool_context.interrupt("approve")

    model = BedrockModel(model_id="scripted", endpoint_url=url, region_name="us-west-2")
    clerk = Agent(model, name="clerk", description="Helps.", callback_handler=None)
    tools = [look_up, broken, refund, clerk.as_tool()]
    return Agent(model, name="desk", system_prompt="Be brief.", tools=tools, callback_handler=None)


def pause_and_resume(desk):
    [question] = desk("refund").interrupts
    desk([{"interruptResponse": {"interruptId": question.id, "response": "yes"}}])


def refused_by_the_model(desk):
    with suppress(Exception):
        desk("refuse")


async def read_the_stream(desk):
    async for _ in desk.stream_async("look_up"):
        pass


RUNS = {
    "called": lambda desk: desk("look_up"),
    "awaited": lambda desk: asyncio.run(desk.invoke_async("look_up")),
    "streamed": lambda desk: asyncio.run(read_the_stream(desk)),
    "tool fails": lambda desk: desk("broken"),
    "model fails": refused_by_the_model,
    "pause and resume": pause_and_resume,
    "sub-agent": lambda desk: desk("clerk"),
}


def print_records(record):
    """Print, as JSON, what `record(run)` gives for each run. It calls `run()` with its instrumentor watching."""
    records = {}
    with Server(respond) as server:
        for name, run in RUNS.items():
            desk = build_desk(server.url)
            records[name] = record(lambda run=run, desk=desk: run(desk))
    lines = [f"{json.dumps(name)}: [\n" + ",\n".join(map(as_line, rows)) + "\n]" for name, rows in records.items()]
    print("{\n" + ",\n".join(lines) + "\n}")


def as_line(row):
    return json.dumps(row, sort_keys=True)
