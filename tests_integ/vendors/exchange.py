"""Play one case through a provider's SDK against a loopback server, and note all that can be seen.

It runs unchanged on strands-agents 1.70.0. The files in `agreed/` are written there, by

    python -m tests_integ.vendors.exchange anthropic gemini ollama

Write them again when an SDK changes what it sends by itself.
"""

import asyncio
import copy
import dataclasses
import importlib
import json
import re
import sys
import warnings
from pathlib import Path

from strands import Agent, tool
from tests_integ.servers.http import Server
from tests_integ.vendors.content import ODD_BLOCKS, ODD_RESULTS, assistant, result, use, user
from tests_integ.vendors.replies import in_turn

VENDORS = ("anthropic", "gemini", "ollama")
AGREED = Path(__file__).with_name("agreed")
SCHEMA_REQUEST = r"[A-Z][\w ,]* [Ss]chema:"  # Each side words this prompt its own way.
HEADERS = ("anthropic-beta", "anthropic-version")


@dataclasses.dataclass
class Case:
    """Without `replies` the server gives a plain answer, and only the request is of interest."""

    messages: list = dataclasses.field(default_factory=lambda: [user("Hi")])
    config: dict = dataclasses.field(default_factory=dict)
    arguments: dict = dataclasses.field(default_factory=dict)
    replies: list | None = None
    method: str = "stream"
    times: int = 1
    own_words: bool = False  # A request holds a prompt that each side words its own way, so bodies are left out.


@tool
def weather(city: str) -> dict:
    """Look up the weather."""
    return {"status": "success", "content": [{"json": {"city": city, "sky": "grey"}}]}


def odd_content_cases():
    blocks = {
        f"{name} block": Case([user("Hi"), assistant("Yes", block), user("More", block)])
        for name, block in ODD_BLOCKS.items()
    }
    results = {
        f"result with {name}": Case([user("Hi"), assistant(use("a")), user(result("a", *content))])
        for name, content in ODD_RESULTS.items()
    }
    return blocks | results


def vendor_module(name):
    return importlib.import_module(f"tests_integ.vendors.{name}_cases")


async def observe(vendor, case):
    messages = copy.deepcopy(case.messages)
    outcome = []
    respond = in_turn(case.replies or [vendor.PLAIN] * case.times)
    with Server(respond) as server, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "Pydantic serializer")  # An SDK met a block that is newer than it.
        try:
            model = vendor.build(server.url, **case.config)
            for _ in range(case.times):
                await _call(model, case, messages, outcome if case.replies else [])
        except Exception as error:
            outcome.append({"raised": type(error).__name__})
    assert messages == case.messages, "the provider changed the caller's messages"
    requests = [
        {
            "path": sent.path,
            **{name: sent.headers[name] for name in HEADERS if name in sent.headers},
            "body": None if case.own_words else sent.json,
        }
        for sent in server.requests
    ]
    seen = {"requests": requests, "outcome": outcome, "warned": bool(caught)}
    text = re.sub(r"tooluse_[\w-]{20,}", "tooluse_random", json.dumps(seen, default=_plain))
    return json.loads(re.sub(SCHEMA_REQUEST, "<asks for>", text))


def _plain(value):
    return dataclasses.asdict(value) if dataclasses.is_dataclass(value) else repr(value)


async def _call(model, case, messages, outcome):
    arguments = dict(case.arguments)
    if case.method == "stream":
        async for event in model.stream(messages, **arguments):
            outcome.append(event)
    elif case.method == "agent":
        agent = Agent(model=model, tools=[weather], system_prompt="Be brief.", callback_handler=None)
        done = await agent.invoke_async(messages[0]["content"], **arguments)
        said = [message["content"] for message in agent.messages]
        outcome += [done.stop_reason, said, done.metrics.accumulated_usage]
    elif case.method == "structured_output":
        events = [event async for event in model.structured_output(arguments.pop("shape"), messages, **arguments)]
        outcome.append(events[-1])
    else:
        outcome.append(await getattr(model, case.method)(messages, **arguments))


async def _record(name):
    vendor = vendor_module(name)
    rows = [f"{json.dumps(title)}: {json.dumps(await observe(vendor, case))}" for title, case in vendor.CASES.items()]
    (AGREED / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    for vendor_name in sys.argv[1:]:
        asyncio.run(_record(vendor_name))
