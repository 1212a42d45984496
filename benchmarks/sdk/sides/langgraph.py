"""LangGraph, through LangChain's `create_agent`."""

from langchain.agents import create_agent
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import tool

from ..rows import MAX_TOKENS, MODEL_IDS


def build_model(vendor):
    if vendor == "bedrock":
        from langchain_aws import ChatBedrockConverse

        return ChatBedrockConverse(model=MODEL_IDS[vendor])
    if vendor == "openai":
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(model=MODEL_IDS[vendor])
    from langchain_anthropic import ChatAnthropic

    return ChatAnthropic(model=MODEL_IDS[vendor], max_tokens=MAX_TOKENS)


def build_agent(model, function):
    return create_agent(model, [tool(function)])


def request(prompt):
    return {"messages": [{"role": "user", "content": prompt}]}


def text_of(chunk):
    return chunk.text if isinstance(chunk, AIMessageChunk) else ""


def ask(agent, prompt):
    return "".join(text_of(chunk) for chunk, _ in agent.stream(request(prompt), stream_mode="messages"))


async def ask_async(agent, prompt):
    return "".join([text_of(chunk) async for chunk, _ in agent.astream(request(prompt), stream_mode="messages")])
