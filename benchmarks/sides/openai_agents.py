"""OpenAI Agents. It has no store for a paused run: the state goes to a file as JSON."""

import os
from contextlib import asynccontextmanager
from pathlib import Path

from agents import Agent, Model, ModelResponse, Runner, RunState, Usage, function_tool
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseTextDeltaEvent,
)

from ..script import PROMPT, expect

MAX_TURNS = 1000  # The default of 10 would end the long runs.


def message(words):
    text = ResponseOutputText(type="output_text", text="".join(words), annotations=[])
    return ResponseOutputMessage(id="message", type="message", role="assistant", status="completed", content=[text])


class InstantModel(Model):
    def __init__(self, script):
        self.script = script

    async def get_response(self, *args, **kwargs):
        words, calls = self.script.next_turn()
        function = {"type": "function_call", "name": self.script.tool, "arguments": self.script.arguments_json}
        output = [ResponseFunctionToolCall(call_id=call, **function) for call in calls] or [message(words)]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    async def stream_response(self, *args, **kwargs):
        words, _ = self.script.next_turn()
        place = {"item_id": "message", "output_index": 0, "content_index": 0, "logprobs": []}
        for number, word in enumerate(words):
            yield ResponseTextDeltaEvent(type="response.output_text.delta", delta=word, sequence_number=number, **place)
        response = Response.model_construct(id="response", output=[message(words)])
        yield ResponseCompletedEvent(type="response.completed", response=response, sequence_number=len(words))


def build(script, tools, **tool_options):
    return Agent("agent", model=InstantModel(script), tools=[function_tool(each, **tool_options) for each in tools])


async def ask(agent):
    return (await Runner.run(agent, PROMPT, max_turns=MAX_TURNS)).final_output


def ask_sync(agent):
    return Runner.run_sync(agent, PROMPT, max_turns=MAX_TURNS).final_output


async def stream(agent):
    return [
        event.data.delta
        async for event in Runner.run_streamed(agent, PROMPT).stream_events()
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta"
    ]


@asynccontextmanager
async def nest(team, folder):
    agent = build(team.leaf, [team.tools.add], needs_approval=True)
    for script in team.callers:
        agent = Agent(script.tool, model=InstantModel(script), tools=[agent.as_tool(script.tool, "Delegate.")])

    async def pause():
        result = await Runner.run(agent, PROMPT)
        expect("interruptions", len(result.interruptions), 1)
        if not folder:
            return result.to_state()
        path = Path(folder, os.urandom(8).hex())
        path.write_text(result.to_state().to_string())
        return path

    async def resume(paused):
        state = await RunState.from_string(agent, paused.read_text()) if folder else paused
        for interruption in state.get_interruptions():
            state.approve(interruption)
        return (await Runner.run(agent, state)).final_output

    yield pause, resume
