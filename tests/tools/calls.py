"""Calling one tool, with and without an agent."""

from strands import Agent
from strands.testing import ScriptedModel


async def events_of(tool, given, **invocation_state):
    tool_use = {"toolUseId": "call-1", "name": tool.tool_name, "input": given}
    return [event async for event in tool.stream(tool_use, invocation_state)]


async def result_of(tool, given, **invocation_state):
    return (await events_of(tool, given, **invocation_state))[-1]["tool_result"]


def text_of(result):
    return result["content"][0]["text"]


def schema_of(tool):
    return tool.tool_spec["inputSchema"]["json"]


def scripted(*turns, **options):
    """An agent whose model takes these turns and then says "done"."""
    return Agent(model=ScriptedModel([*turns, "done"]), callback_handler=None, **options)


def results_in(agent):
    return [block["toolResult"] for message in agent.messages for block in message["content"] if "toolResult" in block]
