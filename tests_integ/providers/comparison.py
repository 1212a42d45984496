"""Conversations to play through each provider. This runs unchanged on strands-agents 1.70.0, where

    python -m tests_integ.providers.comparison

writes `agreed/`: for each case what the server was sent, or what the caller got.
"""

import asyncio
import collections
import copy
import dataclasses
import json
import re
import warnings
from pathlib import Path

from strands.models import CacheConfig
from tests_integ.providers.wires import WIRES, Turn
from tests_integ.servers.http import Reply, Server, json_reply
from tests_integ.vendors import content
from tests_integ.vendors.content import PDF, PNG, TOOLS, Parcel, assistant, point, result, use, user

AGREED = Path(__file__).with_name("agreed")
HI = [user("Hi")]
TOOL = TOOLS[:1]
ARGUMENTS = '{"city": "Malmö"}'
PARCEL = '{"city": "Lund", "kilos": 2}'
# Sentences for the model, which each side words its own way.
OWN_WORDS = r"[A-Z][\w ,]*[Ss]chema:(?=\\n)|(?:Tool succ|\[This result|Extract struc|Give your ans)[^\"]*"


@dataclasses.dataclass
class Case:
    """With a `turn` it is the reply that is compared; without one, the request."""

    messages: list = dataclasses.field(default_factory=lambda: [user("Hi")])
    config: dict = dataclasses.field(default_factory=dict)
    arguments: dict = dataclasses.field(default_factory=dict)
    turn: Turn | Reply | None = None
    structured: bool = False


@dataclasses.dataclass
class Session:
    session_id: str


def after_call(*blocks):
    return [user("Hi"), assistant(use("a")), user(*blocks)]


def failure(status, message, code=None):
    return json_reply({"error": {"message": message, "code": code}, "message": message}, status)


def cached(model_id, messages, arguments=None, **settings):
    return Case(messages, {"model_id": model_id, "cache_config": CacheConfig(**settings)}, arguments or {})


IN_SESSION = {"agent_metadata": Session("s7")}
WHOLE = {"system_prompt": "Be brief.", "tool_specs": TOOL}
WITH_CLOCK = after_call(result("a", {"text": "dry"}), "It is noon")
TWO_CALLS = [("callone", "weather", ARGUMENTS), ("calltwo", "tides", "{}")]
REPLAYED = {"provider": "openai_responses", "modelId": "m", "data": {"id": "rs_1", "encrypted_content": "sealed"}}
THOUGHT = [user("Hi"), assistant({"reasoningContent": {"providerData": REPLAYED}}, "Yes"), user("More")]

COMMON = {
    "system and tools": Case(arguments=WHOLE),
    "forced tool": Case(arguments={"tool_specs": TOOL, "tool_choice": {"tool": {"name": "weather"}}}),
    "parallel calls": Case([*content.PARALLEL_CALLS[:2], user(*content.PARALLEL_CALLS[2]["content"][:2])]),
    "text behind results": Case(WITH_CLOCK),
    "several texts": Case([user("a", "b"), assistant("c", "d"), user("e")]),
    "image": Case([user("Look", PNG)]),
    "document": Case([user("Read", PDF)]),
    "stored image": Case([user("Look", content.IN_S3)]),
    "unknown block": Case([user({"hologram": {}})]),
    "earlier reasoning": Case([user("Hi"), assistant(content.thought("hm", "c2ln"), "Yes"), user("More")]),
    "result of several parts": Case(after_call(result("a", {"text": "x"}, {"json": [1]}))),
    "result with image": Case(after_call(result("a", {"text": "x"}, {"text": "y"}, PNG))),
    "empty result": Case(after_call(result("a"))),
    "session cache": Case(config={"cache_config": CacheConfig()}, arguments=IN_SESSION),
    "structured": Case(arguments={"system_prompt": "Be brief."}, structured=True),
    "text reply": Case(turn=Turn("Grå himmel")),
    "reply with calls": Case(turn=Turn("Checking.", TWO_CALLS)),
    "reply with reasoning": Case(turn=Turn("Yes", thought="Let me see")),
    "reply from cache": Case(turn=Turn("Yes", cached=8)),
    "reply cut short": Case(turn=Turn(calls=[("callone", "weather", '{"ci')], finish="length")),
    "throttled": Case(turn=failure(429, "Slow down")),
    "overflow": Case(turn=failure(400, "This model's maximum context length is 8 tokens", "context_length_exceeded")),
    "other error": Case(turn=failure(400, "No such model")),
}
UNSTREAMED = Turn("Checking.", TWO_CALLS)
CLAUDE = "litellm_proxy/anthropic/claude-haiku-4-5"
OWN = {
    "openai": {
        "params": Case(config={"params": {"temperature": 0.5, "seed": None, "stream_options": None}}),
        "retention": cached("m", [user("Hi")], cache_key="k", ttl="24h"),
        "unusable ttl": cached("m", [user("Hi")], ttl="5m"),
        "result with document": Case(after_call(result("a", PDF), "Next")),
        "cache point": Case([user("Hi", point())]),
        "unstreamed reply": Case(config={"stream": False}, turn=UNSTREAMED),
        "filtered reply": Case(turn=Turn("So", finish="content_filter")),
    },
    "responses": {
        "params": Case(config={"params": {"tools": [{"type": "web_search"}], "include": ["x"]}}, arguments=WHOLE),
        "no include": Case(config={"params": {"include": None}}),
        "stateful": Case(THOUGHT, {"stateful": True}, {"model_state": {"response_id": "resp_0"}}),
        "own reasoning": Case(THOUGHT),
        "another model's reasoning": Case(THOUGHT, {"model_id": "other"}),
        "citations": Case([user("Hi"), assistant(content.CITED), user("More")]),
        "developer message": Case(config={"model_id": "gpt-6.2-sol"}, arguments={"system_prompt": "Be brief."}),
        "breakpoints": cached("gpt-5.6", WITH_CLOCK, {"dynamic_trailing_blocks": 1}, ttl="12h", messages_ttl="30m"),
        "breakpoint behind text": cached("gpt-5.6", WITH_CLOCK),
        "no breakpoints": cached("gpt-5.6", WITH_CLOCK, messages_ttl=False, ttl="24h"),
        "filtered reply": Case(turn=Turn("So", finish="content_filter")),
    },
    "litellm": {
        "cache points": cached(CLAUDE, WITH_CLOCK, {**WHOLE, "dynamic_trailing_blocks": 1}, ttl="1h"),
        "too many points": cached(CLAUDE, [user("a", point()), assistant("b", point()), user("c")], WHOLE),
        "alias of claude": cached("litellm_proxy/fast", [user("Read", PDF)], WHOLE, strategy="anthropic"),
        "signed call": Case([user("Hi"), assistant(use("a", reasoningSignature="c2ln")), user(result("a"))]),
        "structured by schema": Case(config={"model_id": "openai/gpt-4o"}, structured=True),
        "unstreamed reply": Case(config={"stream": False}, turn=UNSTREAMED),
        "signed reply": Case(turn=Turn(calls=[("a__thought__c2ln", "weather", ARGUMENTS)])),
    },
    "llamacpp": {
        "params": Case(config={"params": {"temperature": 0, "min_p": 0.1, "grammar": "root ::= [0-9]+"}}),
        "audio": Case([user(content.ODD_BLOCKS["audio"])]),
        "busy": Case(turn=failure(503, "Loading model")),
    },
    "mistral": {
        "params": Case(config={"max_tokens": 9, "temperature": 0.2, "top_p": 0.5}),
        "unstreamed reply": Case(config={"stream": False}, turn=UNSTREAMED),
    },
    "sagemaker": {
        "params": Case(config={"target_variant": "b", "payload": {"max_tokens": 9, "additional_args": {"seed": 1}}}),
        "unstreamed reply": Case(config={"payload": {"stream": False}}, turn=UNSTREAMED),
    },
    "llamaapi": {"params": Case(config={"temperature": 0.2, "top_k": 3, "max_completion_tokens": 9})},
    "writer": {
        "params": Case(config={"stop": ["x"], "stream_options": {"include_usage": True}}),
        "text model": Case(after_call(result("a", {"text": "dry"})), {"model_id": "palmyra-x4"}),
    },
}


def cases_of(provider):
    return COMMON | OWN[provider]


async def observe(provider, case):
    wire, messages, seen = WIRES[provider], copy.deepcopy(case.messages), {}

    def respond(request):
        answer = Turn(calls=[("callone", "Parcel", PARCEL)]) if request.json.get("tools") else Turn(PARCEL)
        return wire.answering(case.turn or answer)(request)

    with Server(respond) as server, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = wire.build(server.url, **case.config)
            if case.structured:
                events = [event async for event in model.structured_output(Parcel, messages, **case.arguments)]
                seen["output"] = events[-1]["output"].model_dump()
            else:
                events = [event async for event in model.stream(messages, **copy.deepcopy(case.arguments))]
        except Exception as error:
            seen["raised"], events = type(error).__name__, []
    assert messages == case.messages, "the provider changed the caller's messages"
    if any(warning.category is UserWarning and "ydantic" not in str(warning.message) for warning in caught):
        seen["warned"] = True
    if case.turn:
        seen |= digest(events)
    else:
        seen["sent"] = [[request.path, request.json] for request in server.requests]
    return json.loads(re.sub(OWN_WORDS, "<words>", json.dumps(seen)))


async def ask(model, messages=HI, **arguments):
    return digest([event async for event in model.stream(messages, **arguments)])


def digest(events):
    """Join the deltas of each kind, since where a stream is cut into events is no promise."""
    reply = collections.defaultdict(str)
    for event in events:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": call}}}:
                reply.setdefault("calls", []).append({**call, "input": ""})
            case {"contentBlockDelta": {"delta": {"toolUse": {"input": text}}}}:
                reply["calls"][-1]["input"] += text
            case {"contentBlockDelta": {"delta": {"text": text}}} if text:
                reply["text"] += text
            case {"contentBlockDelta": {"delta": {"reasoningContent": {"text": text}}}}:
                reply["thought"] += text
            case {"contentBlockDelta": {"delta": {"reasoningContent": found} | found}} if found != {"text": ""}:
                reply.update(found)
            case {"messageStop": found} | {"metadata": {"usage": found}}:
                reply.update(found)
    return dict(reply)


async def record(folder):
    for provider in WIRES:
        seen = {title: await observe(provider, case) for title, case in cases_of(provider).items()}
        rows = [json.dumps({title: value}, separators=",:", ensure_ascii=False)[1:-1] for title, value in seen.items()]
        (folder / f"{provider}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(record(AGREED))
