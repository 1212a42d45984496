"""What the tests of every provider do with an agent."""

import asyncio

from strands import tool

SPEECH = {"audio_delta": {"format": "pcm", "source": {"bytes": b"\x01\x02"}}}


async def until(agent, kind="response_stop"):
    """Read an agent's events up to one of a type."""
    seen = []
    async for event in agent.receive():
        seen.append(event)
        if event.get("type") == f"bidi_{kind}":
            break
    return seen


def kinds(events):
    return [event["type"].removeprefix("bidi_") for event in events if event.get("type", "").startswith("bidi_")]


def said(agent):
    """Give the role and the text of each message that has text."""
    return [
        (message["role"], block["text"])
        for message in agent.messages
        for block in message["content"]
        if "text" in block
    ]


def message(role, text):
    return {"role": role, "content": [{"text": text}]}


class Bank:
    """Has a tool that pays, and that can be held open."""

    def __init__(self, held=False):
        self.paid = []
        self.started = asyncio.Event()
        self.release = asyncio.Event()
        if not held:
            self.release.set()

    @tool
    async def pay(self, amount: int) -> str:
        """Pay an amount."""
        self.started.set()
        await self.release.wait()
        self.paid.append(amount)
        return f"paid {amount}"
