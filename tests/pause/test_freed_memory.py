"""A pause must not keep a tool's variables, such as a connection, alive until the garbage collector runs."""

import gc
import weakref

from strands import tool
from strands.testing import tool_call
from tests.pause.kit import agent, names


class Connection:
    pass


async def test_a_paused_tools_variables_are_freed_at_once():
    opened = []

    @tool(context=True)
    async def work(tool_context):
        connection = Connection()
        opened.append(weakref.ref(connection))
        tool_context.interrupt("sure?")

    gc.disable()
    try:
        assert names(await agent("top", tool_call("work"), tools=[work]).invoke_async("go")) == ["sure?"]
        assert [reference() for reference in opened] == [None]
    finally:
        gc.enable()
