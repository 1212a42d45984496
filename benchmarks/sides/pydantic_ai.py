"""Pydantic AI. A delegating tool passes its child's pause up in the metadata of its own, and a file holds the JSON."""

import os
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext, Tool, UsageLimits
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import Model, StreamedResponse

from ..script import PROMPT, expect

NO_LIMIT = UsageLimits(request_limit=None)  # The default of 50 would end the long runs.


@dataclass
class InstantStream(StreamedResponse):
    words: list[str] = field(default_factory=list)
    model_name = provider_name = "instant"
    provider_url = None
    timestamp = datetime.now(timezone.utc)

    async def _get_event_iterator(self):
        for word in self.words:
            for event in self._parts_manager.handle_text_delta(vendor_part_id=0, content=word):
                yield event


class InstantModel(Model):
    """Stands in for FunctionModel, which reads the whole history on each call."""

    model_name = system = "instant"

    def __init__(self, script):
        super().__init__()
        self.script = script

    async def request(self, *args, **kwargs):
        words, calls = self.script.next_turn()
        parts = [ToolCallPart(self.script.tool, self.script.arguments_json, call) for call in calls]
        return ModelResponse(parts or [TextPart("".join(words))])

    @asynccontextmanager
    async def request_stream(self, messages, model_settings, model_request_parameters, run_context=None):
        yield InstantStream(model_request_parameters, words=self.script.next_turn()[0])


def build(script, tools, **options):
    return Agent(InstantModel(script), tools=tools, **options)


async def ask(agent):
    return (await agent.run(PROMPT, usage_limits=NO_LIMIT)).output


def ask_sync(agent):
    return agent.run_sync(PROMPT, usage_limits=NO_LIMIT).output


async def stream(agent):
    async with agent.run_stream(PROMPT) as result:
        return [word async for word in result.stream_text(delta=True, debounce_by=None)]


@dataclass
class Paused:
    messages: list[ModelMessage]
    call_id: str
    child: "Paused | None"


async def start(agent, prompt):
    result = await agent.run(prompt)
    expect("approvals", len(result.output.approvals), 1)
    call_id = result.output.approvals[0].tool_call_id
    return Paused(result.all_messages(), call_id, result.output.metadata.get(call_id, {}).get("child"))


async def approve(agent, paused):
    from pydantic_ai import DeferredToolResults

    answers = DeferredToolResults(approvals={paused.call_id: True}, metadata={paused.call_id: {"child": paused.child}})
    return (await agent.run(message_history=paused.messages, deferred_tool_results=answers)).output


def delegation(child, name):
    async def delegate(context: RunContext, input: str) -> str:
        """Delegate."""
        if context.tool_call_approved:
            return await approve(child, context.tool_call_metadata["child"])
        raise ApprovalRequired({"child": await start(child, input)})

    return Tool(delegate, name=name)


@asynccontextmanager
async def nest(team, folder):
    from pydantic import TypeAdapter

    codec = TypeAdapter(Paused)
    outputs = [str, DeferredToolRequests]
    agent = build(team.leaf, [Tool(team.tools.add, requires_approval=True)], output_type=outputs)
    for script in team.callers:
        agent = build(script, [delegation(agent, script.tool)], output_type=outputs)

    async def pause():
        paused = await start(agent, PROMPT)
        if not folder:
            return paused
        path = Path(folder, os.urandom(8).hex())
        path.write_bytes(codec.dump_json(paused))
        return path

    async def resume(paused):
        return await approve(agent, codec.validate_json(paused.read_bytes()) if folder else paused)

    yield pause, resume
