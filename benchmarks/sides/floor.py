"""The least that asyncio allows: no schemas, validation, hooks, events or metrics."""

import asyncio
import inspect
import json
import os
from contextlib import asynccontextmanager

from ..script import PROMPT


def build(script, tools):
    return script, {function.__name__: function for function in tools}


async def model(script):
    words, calls = script.next_turn()
    for word in words:
        yield "text", word
    for call in calls:
        yield "call", call


async def call_tool(function, arguments_json):
    arguments = json.loads(arguments_json)
    if inspect.iscoroutinefunction(function):
        return await function(**arguments)
    return await asyncio.to_thread(function, **arguments)


async def run(agent):
    script, tools = agent
    history = [PROMPT]
    while True:
        parts = {"text": [], "call": []}
        async for kind, value in model(script):
            parts[kind].append(value)
            if kind == "text":
                yield value
        history.append(parts)
        if not parts["call"]:
            return
        calls = [call_tool(tools[script.tool], script.arguments_json) for _ in parts["call"]]
        history.append(await asyncio.gather(*calls))


async def stream(agent):
    return [word async for word in run(agent)]


async def ask(agent):
    return "".join(await stream(agent))


def ask_sync(agent):
    return asyncio.run(ask(agent))


@asynccontextmanager
async def nest(team, folder):
    scripts = [team.leaf, *team.callers]

    async def pause():
        histories = []
        for script in scripts:
            histories.append([PROMPT, [part async for part in model(script)]])
        if not folder:
            return histories
        path = os.path.join(folder, os.urandom(8).hex())
        with open(path, "w") as file:
            json.dump(histories, file)
        return path

    async def resume(paused):
        if folder:
            with open(paused) as file:
                paused = json.load(file)
        result = await call_tool(team.tools.add, team.leaf.arguments_json)
        for script, history in zip(scripts, paused, strict=True):
            history.append(result)
            result = "".join([word async for _, word in model(script)])
        return result

    yield pause, resume
