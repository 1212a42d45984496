"""The tools of every program. Each records that it ran, and with what."""

import functools

from pydantic import BaseModel

from strands import ToolContext, tool

from .trace import Planned, id_of, mark


class Verdict(BaseModel):
    """The structured output."""

    amount: int


def _ran(name, amount, context):
    agent = context.agent
    agent.program_trace.add(agent.name, "ran", tool=name, call=id_of(context.tool_use["toolUseId"]), amount=amount)
    return mark(f"{name} gave {amount}")


_tool = functools.partial(tool, context=True, description="A tool.")


@_tool()
def pay(amount: int, tool_context: ToolContext):
    return _ran("pay", amount, tool_context)


@_tool()
async def lookup(tool_context: ToolContext, amount: int = 1):
    return _ran("lookup", amount, tool_context)


@_tool()
async def progress(amount: int, tool_context: ToolContext):
    yield mark("half way")
    yield _ran("progress", amount, tool_context)


@_tool()
def broken(amount: int, tool_context: ToolContext):
    raise Planned(_ran("broken", amount, tool_context))


@_tool()
def refuses(amount: int, tool_context: ToolContext):
    return {"status": "error", "content": [{"text": _ran("refuses", amount, tool_context)}]}


@_tool()
def report(amount: int, tool_context: ToolContext):
    text = _ran("report", amount, tool_context) + " filler" * 200
    return {"status": "success", "content": [{"text": text}, {"json": {"rows": amount}}]}


@_tool()
def note(amount: int, tool_context: ToolContext):
    _ran("note", amount, tool_context)
    tool_context.agent.state.set("noted", amount)


@_tool()
def cancel(amount: int, tool_context: ToolContext):
    tool_context.agent.cancel()
    return _ran("cancel", amount, tool_context)


@_tool()
def cancel_later(amount: int, tool_context: ToolContext):
    tool_context.agent.cancel(message=mark("stopped here"), after_current_tools=True)
    return _ran("cancel_later", amount, tool_context)


@_tool()
def end_loop(amount: int, tool_context: ToolContext):
    tool_context.invocation_state.setdefault("request_state", {})["stop_event_loop"] = True
    return _ran("end_loop", amount, tool_context)


TOOLS = [pay, lookup, progress, broken, refuses, report, note, cancel, cancel_later, end_loop]
