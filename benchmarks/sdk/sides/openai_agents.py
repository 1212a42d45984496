"""OpenAI Agents, on Chat Completions. It has no sync call that streams, so `ask` keeps one event loop."""

import asyncio

from agents import Agent, Runner, function_tool
from agents.models.openai_provider import OpenAIProvider

from ..rows import MODEL_IDS

MAX_TURNS = 1000  # The default of 10 would end the long run.

_loop = asyncio.new_event_loop()


def build_model(vendor):
    return OpenAIProvider(use_responses=False).get_model(MODEL_IDS[vendor])


def build_agent(model, function):
    return Agent("agent", model=model, tools=[function_tool(function)])


def ask(agent, prompt):
    return _loop.run_until_complete(ask_async(agent, prompt))


async def ask_async(agent, prompt):
    run = Runner.run_streamed(agent, prompt, max_turns=MAX_TURNS)
    async for _ in run.stream_events():
        pass
    return run.final_output
