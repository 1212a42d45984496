"""Pydantic AI. With a handler for its events, a run streams every request."""

from pydantic_ai import Agent, UsageLimits

from ..rows import MAX_TOKENS, MODEL_IDS

NO_LIMIT = UsageLimits(request_limit=None)  # The default of 50 would end the long run.


def build_model(vendor):
    if vendor == "bedrock":
        from pydantic_ai.models.bedrock import BedrockConverseModel

        return BedrockConverseModel(MODEL_IDS[vendor])
    if vendor == "openai":
        from pydantic_ai.models.openai import OpenAIChatModel

        return OpenAIChatModel(MODEL_IDS[vendor])
    from pydantic_ai.models.anthropic import AnthropicModel

    return AnthropicModel(MODEL_IDS[vendor], settings={"max_tokens": MAX_TOKENS})


def build_agent(model, function):
    return Agent(model, tools=[function])


async def read_events(context, events):
    async for _ in events:
        pass


def ask(agent, prompt):
    return agent.run_sync(prompt, usage_limits=NO_LIMIT, event_stream_handler=read_events).output


async def ask_async(agent, prompt):
    return (await agent.run(prompt, usage_limits=NO_LIMIT, event_stream_handler=read_events)).output
