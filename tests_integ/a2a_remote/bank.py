"""The remote agent. Run as a program, it serves on the socket that it inherits."""

import asyncio
import json
import socket
import sys
from pathlib import Path

import uvicorn
from pydantic import BaseModel

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.multiagent.a2a import A2AServer
from strands.testing import ScriptedModel, tool_call


class Address(BaseModel):
    zip: int


def order(book, *turns):
    """A prompt for the bank. Each turn lists the calls that its model makes; payments are noted in the book."""
    return json.dumps({"book": str(book), "turns": turns})


def payments(book):
    return sorted(map(int, book.read_text().split())) if book.exists() else []


@tool
async def pay(book: str, amount: int) -> str:
    """Pay, and then wait while the book is on hold."""
    with open(book, "a") as lines:
        print(amount, file=lines)
    while Path(f"{book}.hold").exists():
        await asyncio.sleep(0.01)
    return f"paid {amount}"


@tool
def rush(book: str) -> str:
    """Pay at once."""
    Path(book).write_text("1")
    return "rushed"


@tool(context=True)
def ship(book: str, tool_context: ToolContext) -> str:
    """Ask where to."""
    return f"to {tool_context.interrupt('where', reason={'scan': b'ok'}, response_model=Address).zip}"


def next_turn(messages):
    request = json.loads(messages[0]["content"][0]["text"])
    book, turns, done = request["book"], request["turns"], len(messages) // 2
    if done < len(turns):
        calls = [(call, {}) if isinstance(call, str) else ("pay", {"amount": call}) for call in turns[done]]
        return ["One moment.", *(tool_call(name, book=book, **given) for name, given in calls)]
    if Path(f"{book}.down").exists():
        raise RuntimeError("the password is swordfish")
    results = [block["toolResult"] for message in messages for block in message["content"] if "toolResult" in block]
    return "; ".join(result["content"][0]["text"] for result in results)


def bank(context_id):
    hooks = [RequireApproval("pay", expires_in=600), RequireApproval("rush", expires_in=0.001)]
    options = {"tools": [pay, rush, ship], "hooks": hooks, "callback_handler": None}
    return Agent(ScriptedModel([next_turn] * 5), name="bank", description="Pays.", **options)


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    server = A2AServer(agent_factory=bank, port=listener.getsockname()[1], enable_a2a_compliant_streaming=True)
    uvicorn.Server(uvicorn.Config(server.to_starlette_app(), log_level="critical")).run([listener])
