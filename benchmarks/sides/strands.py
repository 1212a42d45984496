"""The one program that both this project and strands-agents run."""

import os
from contextlib import asynccontextmanager

from strands import Agent, tool
from strands.models.model import Model

from ..script import PROMPT, expect


class InstantModel(Model):
    def __init__(self, script):
        self.script = script

    def get_config(self):
        return {"model_id": "instant"}

    def update_config(self, **model_config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, *args, **kwargs):
        words, calls = self.script.next_turn()
        yield {"messageStart": {"role": "assistant"}}
        if words:
            for word in words:
                yield {"contentBlockDelta": {"delta": {"text": word}}}
            yield {"contentBlockStop": {}}
        for call in calls:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": call, "name": self.script.tool}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": self.script.arguments_json}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}
        usage = {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}}


def new_agent(script, tools, **options):
    # The default handler prints, which no peer does.
    return Agent(model=InstantModel(script), tools=tools, callback_handler=None, **options)


def build(script, tools):
    return new_agent(script, [tool(function) for function in tools])


def text_of(result):
    return result.message["content"][0]["text"]


async def ask(agent):
    agent.messages = []
    return text_of(await agent.invoke_async(PROMPT))


def ask_sync(agent):
    agent.messages = []
    return text_of(agent(PROMPT))


async def stream(agent):
    agent.messages = []
    return [event["data"] async for event in agent.stream_async(PROMPT) if "data" in event]


def open_session(layout, key, folder):
    if layout == "records":
        from strands.session import FileSessionManager

        return FileSessionManager(key, storage_dir=folder)
    from strands.session import SnapshotSessionManager
    from strands.storage import LocalFileStorage

    return SnapshotSessionManager(key, storage=LocalFileStorage(folder))


def build_team(team, add, **top_options):
    from strands.hooks import BeforeToolCallEvent

    def gate(event):
        if event.interrupt("approval") != "yes":
            event.cancel_tool = True

    agent = new_agent(team.leaf, [add])
    agent.hooks.add_callback(BeforeToolCallEvent, gate)
    for script in team.callers:
        options = top_options if script is team.callers[-1] else {}
        agent = new_agent(script, [agent.as_tool(name=script.tool, description="Delegate.")], **options)
    return agent


def approvals(result):
    expect("stop reason", result.stop_reason, "interrupt")
    return [{"interruptResponse": {"interruptId": asked.id, "response": "yes"}} for asked in result.interrupts]


@asynccontextmanager
async def nest(team, folder, layout="snapshot"):
    add = tool(team.tools.add)
    kept = None if folder else build_team(team, add)

    def open_agent(key):
        # An agent loads its session when it is built, so on disk building is part of the work.
        return kept or build_team(team, add, session_manager=open_session(layout, key, folder))

    async def pause():
        if kept:
            kept.messages = []
        key = os.urandom(8).hex()
        return key, approvals(await open_agent(key).invoke_async(PROMPT))

    async def resume(paused):
        key, answers = paused
        return text_of(await open_agent(key).invoke_async(answers))

    yield pause, resume
