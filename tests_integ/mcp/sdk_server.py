"""A shop, served by whichever mcp package is installed. `sdk_server.py FOLDER` serves it over stdio.

It notes its pid, its port and each refund in the folder.
"""

import os
import socket
import sys
from pathlib import Path

import anyio
import mcp.server
from mcp import types
from pydantic import BaseModel

V2 = hasattr(mcp.server, "MCPServer")
if V2:
    from mcp.server.mcpserver import Context, MCPServer
else:
    from mcp.server.fastmcp import Context
    from mcp.server.fastmcp import FastMCP as MCPServer

server = MCPServer("shop", instructions="Refund with care.", log_level="CRITICAL")
folder = None


def note(name, line):
    with (folder / name).open("a") as file:
        print(line, file=file)


class Name(BaseModel):
    name: str


@server.tool()
async def refund(order: str, seconds: float = 0) -> str:
    """Refund an order."""
    note("refunds", order)
    try:
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        note("stopped", order)
        raise
    return f"refunded {order}"


@server.tool(annotations=types.ToolAnnotations(readOnlyHint=True))
async def look_up(order: str) -> str:
    """Slow the first time, so that a test can kill the server meanwhile."""
    first = not (folder / "look_ups").exists()
    note("look_ups", order)
    await anyio.sleep(600 if first else 0)
    return f"found {order}"


@server.tool()
def broken() -> str:
    raise ValueError("out of stock")


@server.tool()
async def count(ctx: Context) -> int:
    for step in (1, 2):
        if V2:
            await ctx.report_progress(step, 2, f"step {step}")
        else:  # In early 1.x, report_progress takes another HTTP stream than the result, which may overtake it.
            token = ctx.request_context.meta.progressToken
            await ctx.session.send_progress_notification(token, step, 2, f"step {step}", ctx.request_id)
    return 2


@server.tool(structured_output=False)
async def greet(ctx: Context):
    if not V2:
        return f"hello {(await ctx.elicit('Who is there?', Name)).data.name}"
    if ctx.input_responses:
        return f"hello {ctx.input_responses['who'].content['name']}"
    question = types.ElicitRequestFormParams(message="Who is there?", requested_schema=Name.model_json_schema())
    return types.InputRequiredResult(input_requests={"who": types.ElicitRequest(params=question)})


@server.tool(structured_output=False)
async def pay(ctx: Context, order: str, times: int = 1):
    """Asks before each payment, and counts them in the request's state. It needs mcp 2.x."""
    paid = int(ctx.request_state or 0)
    if ctx.input_responses:
        answer = ctx.input_responses["payer"]
        if answer.action != "accept":
            return answer.action
        note("payments", f"{order}:{answer.content['name']}")
        paid += 1
    if paid == times:
        return "paid"
    question = types.ElicitRequestFormParams(message="Who pays?", requested_schema=Name.model_json_schema())
    requests = {"payer": types.ElicitRequest(params=question)}
    return types.InputRequiredResult(input_requests=requests, request_state=str(paid))


@server.prompt()
def apology(name: str) -> str:
    return f"Say sorry to {name}"


@server.resource("shop://policy")
def policy() -> str:
    return "30 days"


@server.resource("shop://orders/{number}")
def order(number: str) -> str:
    return f"order {number}"


def serve_http(transport, port):
    import uvicorn

    listener = socket.create_server(("127.0.0.1", port))
    note("ports", listener.getsockname()[1])
    app = server.sse_app() if transport == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


def serve(transport, notes, port=0):
    global folder
    folder = Path(notes)
    note("pids", os.getpid())
    if transport == "stdio":
        server.run()
    else:
        serve_http(transport, port)


if __name__ == "__main__":
    serve("stdio", sys.argv[1])
