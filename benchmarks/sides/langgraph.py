"""LangGraph, through LangChain's `create_agent`. Sub-agents are called in tools and share the top's checkpointer."""

import os
from contextlib import asynccontextmanager, nullcontext
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool

from ..script import PROMPT, expect


class InstantModel(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "instant"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, *args, **kwargs):
        words, calls = self.script.next_turn()
        requests = [{"id": call, "name": self.script.tool, "args": dict(self.script.arguments)} for call in calls]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("".join(words), tool_calls=requests))])

    async def _agenerate(self, *args, **kwargs):
        return self._generate()

    async def _astream(self, *args, **kwargs):
        for word in self.script.next_turn()[0]:
            yield ChatGenerationChunk(message=AIMessageChunk(word))


def build(script, tools, **options):
    return create_agent(InstantModel(script=script), [tool(function) for function in tools], **options)


def request(text=PROMPT):
    return {"messages": [{"role": "user", "content": text}]}


async def ask(agent):
    return (await agent.ainvoke(request()))["messages"][-1].content


def ask_sync(agent):
    return agent.invoke(request())["messages"][-1].content


async def stream(agent):
    return [chunk.content async for chunk, _ in agent.astream(request(), stream_mode="messages") if chunk.content]


def delegation(child, name):
    async def delegate(input: str) -> str:
        """Delegate."""
        return (await child.ainvoke(request(input)))["messages"][-1].content

    delegate.__name__ = name
    return delegate


def open_checkpointer(folder):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    if folder:
        return AsyncSqliteSaver.from_conn_string(os.path.join(folder, "langgraph.db"))
    return nullcontext(InMemorySaver())


@asynccontextmanager
async def nest(team, folder):
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.types import Command

    async def pause():
        config = {"configurable": {"thread_id": os.urandom(8).hex()}}
        expect("interrupts", len((await agent.ainvoke(request(), config))["__interrupt__"]), 1)
        return config

    async def resume(config):
        state = await agent.ainvoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
        return state["messages"][-1].content

    async with open_checkpointer(folder) as checkpointer:
        agent = build(team.leaf, [team.tools.add], middleware=[HumanInTheLoopMiddleware({"add": True})])
        for script in team.callers:
            store = checkpointer if script is team.callers[-1] else None
            agent = build(script, [delegation(agent, script.tool)], checkpointer=store)
        yield pause, resume
