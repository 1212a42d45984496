"""Agno."""

from agno.agent import Agent

from ..rows import MAX_TOKENS, MODEL_IDS


def build_model(vendor):
    if vendor == "bedrock":
        from agno.models.aws.bedrock import AwsBedrock

        return AwsBedrock(id=MODEL_IDS[vendor])
    if vendor == "openai":
        from agno.models.openai import OpenAIChat

        return OpenAIChat(id=MODEL_IDS[vendor])
    from agno.models.anthropic import Claude

    return Claude(id=MODEL_IDS[vendor], max_tokens=MAX_TOKENS)


def build_agent(model, function):
    return Agent(model=model, tools=[function], telemetry=False)


def text_of(event):
    return (event.content or "") if event.event == "RunContent" else ""


def ask(agent, prompt):
    return "".join(map(text_of, agent.run(prompt, stream=True)))


async def ask_async(agent, prompt):
    return "".join([text_of(event) async for event in agent.arun(prompt, stream=True)])
