"""The one program that both this project and strands-agents run."""

from strands import Agent, tool

from ..rows import MAX_TOKENS, MODEL_IDS


def build_model(vendor):
    if vendor == "bedrock":
        from strands.models.bedrock import BedrockModel

        return BedrockModel(model_id=MODEL_IDS[vendor])
    if vendor == "openai":
        from strands.models.openai import OpenAIModel

        return OpenAIModel(model_id=MODEL_IDS[vendor])
    from strands.models.anthropic import AnthropicModel

    return AnthropicModel(model_id=MODEL_IDS[vendor], max_tokens=MAX_TOKENS)


def build_agent(model, function):
    # The default handler prints, which no peer does.
    return Agent(model=model, tools=[tool(function)], callback_handler=None)


def ask(agent, prompt):
    agent.messages = []
    return agent(prompt).message["content"][0]["text"]


async def ask_async(agent, prompt):
    agent.messages = []
    return (await agent.invoke_async(prompt)).message["content"][0]["text"]
