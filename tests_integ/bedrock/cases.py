"""Conversations on which strands-agents 1.70.0 and this project send the same requests and yield the same chunks.

This file runs unchanged on 1.70.0, where `python -m tests_integ.bedrock.cases` writes `agreed.json`.
"""

import asyncio
import copy
import json
from dataclasses import dataclass, field
from pathlib import Path

from strands.models import BedrockModel, CacheConfig, CacheToolsConfig
from tests_integ.servers.bedrock import Failure, answer, opening, refusal, stream
from tests_integ.servers.http import Server, json_reply
from tests_integ.vendors.content import (
    CITED,
    IN_S3,
    ODD_BLOCKS,
    ODD_RESULTS,
    PARALLEL_CALLS,
    PDF,
    PNG,
    TOOLS,
    Labels,
    Parcel,
    assistant,
    media,
    point,
    result,
    spec,
    thought,
    use,
    user,
)

AGREED = Path(__file__).with_name("agreed.json")
CLAUDE, NOVA = "global.anthropic.claude-sonnet-4-6", "us.amazon.nova-pro-v1:0"
LLAMA, GPT = "us.meta.llama4-scout-17b-instruct-v1:0", "us.openai.gpt-6-luna"


@dataclass
class Case:
    """`replies` are functions of the request. After them the server says "Hi", and only the request is noted."""

    messages: list = field(default_factory=lambda: [user("Hi")])
    config: dict = field(default_factory=dict)
    arguments: dict = field(default_factory=lambda: {"tool_specs": TOOLS[:1], "system_prompt": "Be brief."})
    replies: list = field(default_factory=list)
    method: str = "stream"
    times: int = 1


def says(*blocks, **options):
    return lambda request: answer(request, *blocks, **options)


def refuses(message, code="ValidationException"):
    return lambda request: refusal(code, message)


def breaks(kind, message, *blocks):
    """Fail with the last block still open."""
    return lambda request: stream([*list(opening(*blocks))[:-1], Failure(kind, message)])


def guardrail_trace(action):
    words = [{"match": "gossip", "action": action, "detected": True}]
    return {"guardrail": {"inputAssessment": {"g1": {"wordPolicy": {"customWords": words}}}}}


def cached(model_id=CLAUDE, **settings):
    return {"model_id": model_id, "cache_config": CacheConfig(**settings)}


def structured(model_id, *replies, shape=Parcel, times=1):
    # Each case has its own model id, because 1.70.0 remembers refusals for the whole process.
    config = {"model_id": model_id, "additional_request_fields": {"thinking": {"type": "adaptive"}}}
    return Case(config=config, arguments={"shape": shape}, replies=list(replies), method="structured", times=times)


GUARDED = {"guardrail_id": "g1", "guardrail_version": "2"}
CHAT = [user("One"), assistant("a"), user("Two", point()), assistant("b"), user("Three"), assistant("c"), user("Four")]
THOUGHTS = [user("Hi"), assistant(thought("hm", "c2ln"), thought("plain"), ODD_BLOCKS["redacted reasoning"], "Yes")]
SOURCE = {"title": "Almanac", "location": {"documentPage": {"documentIndex": 0, "start": 1, "end": 2}}}
SHIPPED = {"toolUse": {"toolUseId": "p", "name": "Parcel", "input": {"city": "Oslo", "kilos": 2}}}
NO_FORCING = refuses("This model doesn't support the toolConfig.toolChoice.any field.")
NO_NATIVE = refuses("This model doesn't support the outputConfig field.")
FILTERED = "Output blocked by content filtering policy"

REQUESTS = {
    "bare": Case(arguments={}),
    "sampling": Case(config={"max_tokens": 9, "temperature": 0, "top_p": 0.5, "stop_sequences": ["END"]}),
    "no token limit": Case(config={"max_tokens": None}),
    "tier and metadata": Case(config={"service_tier": "flex", "request_metadata": {"team": "desk"}}),
    "response fields": Case(config={"additional_response_field_paths": ["/stop_sequence"]}),
    "additional args": Case(config={"temperature": 1, "additional_args": {"inferenceConfig": {"maxTokens": 3}}}),
    "strict tools": Case(config={"strict_tools": True}),
    "forced tool": Case(
        config={"additional_request_fields": {"thinking": {"type": "adaptive"}, "top_k": 3}},
        arguments={"tool_specs": TOOLS, "tool_choice": {"tool": {"name": "tides"}}},
    ),
    "media": Case(
        [user(PNG, IN_S3, media("video", "3gp"), media("document", "md", name="n", citations={"enabled": True}))]
    ),
    "json that is no object": Case([user("Hi"), assistant(use("a")), user(result("a", {"json": [{" ": 1, "k": 2}]}))]),
    "guardrail": Case(config=GUARDED | {"guardrail_stream_processing_mode": "async", "guardrail_trace": "disabled"}),
    "guard the latest": Case(
        [
            user("Old"),
            assistant("a"),
            user("New", " ", PNG, media("image", "gif")),
            assistant(use("a")),
            user(result("a")),
        ],
        GUARDED | {"guardrail_latest_message": True},
    ),
    "cache for an hour": Case(config=cached(ttl="1h", messages_ttl="5m")),
    "cache only the tools": Case(CHAT, cached(system_prompt_ttl=False, messages_ttl=False)),
    "cache ahead of a document": Case([user("Read", media("document", "csv", name="d"))], cached()),
    "cache after a PDF": Case([user("Read", PDF)], cached()),
    "cache where the user says": Case([user("Fixed", point("1h"), "Varies")], cached()),
    "cache ahead of per-call text": Case([user("Fixed", "Varies")], cached(), {"dynamic_trailing_blocks": 1}),
    "cache by force": Case(config=cached("abc123", strategy="anthropic")),
    "too many cache points": Case(
        config=cached(), arguments={"tool_specs": [spec("a")], "system_prompt_content": [{"text": "s"}, point()] * 4}
    ),
    "old cache settings": Case(config={"cache_prompt": "default", "cache_tools": CacheToolsConfig(ttl="1h")}),
    **{f"cache on {name}": Case(CHAT, cached(name, ttl="1h")) for name in (CLAUDE, NOVA, GPT, LLAMA)},
    **{f"tool results to {name}": Case(PARALLEL_CALLS, {"model_id": name}) for name in (CLAUDE, NOVA, LLAMA)},
    **{
        f"reasoning to {name}": Case(THOUGHTS, {"model_id": name})
        for name in (CLAUDE, NOVA, "us.deepseek.r1-v1:0", "openai.gpt-oss-20b-1:0", "abc123")
    },
    **{
        f"{name} block": Case([user("Hi"), assistant("Yes"), user("More", block)]) for name, block in ODD_BLOCKS.items()
    },
    **{
        f"result with {name}": Case([user("Hi"), assistant(use("a")), user(result("a", *content))])
        for name, content in ODD_RESULTS.items()
    },
}

EITHER_WAY = {
    "text and calls": Case(replies=[says("Checking.", use("a"), use("b", "tides"))]),
    "reasoning": Case(replies=[says(thought("hm", "c2ln"), ODD_BLOCKS["redacted reasoning"], "Yes")]),
    "reasoning of another vendor": Case(config={"model_id": NOVA}, replies=[says(ODD_BLOCKS["redacted reasoning"])]),
    "citations": Case(replies=[says({"citationsContent": {**CITED["citationsContent"], "citations": [SOURCE]}})]),
    "blocked": Case(
        config=GUARDED | {"guardrail_redact_output": True, "guardrail_redact_input_message": "(gone)"},
        replies=[says("No.", stop_reason="guardrail_intervened", trace=guardrail_trace("BLOCKED"))],
    ),
    "blocked with no trace": Case(config=GUARDED, replies=[says("No.", stop_reason="guardrail_intervened")]),
    "masked": Case(
        config=GUARDED, replies=[says("*", stop_reason="guardrail_intervened", trace=guardrail_trace("NONE"))]
    ),
    "throttled": Case(replies=[refuses("Too many requests", "ThrottlingException")]),
    "overflow": Case(replies=[refuses("Input is too long for requested model.")]),
    "denied": Case(replies=[refuses("Not for you", "AccessDeniedException")]),
    "stale thinking": Case(
        [*THOUGHTS, user("Go")], replies=[refuses("The block is bound to a different conversation.")], times=2
    ),
}

NO_CACHING = refuses("Your request did not allow prompt caching.", "AccessDeniedException")
COUNTED = {"method": "count_tokens", "times": 2}
OTHERS = {
    "throttled in mid-stream": Case(replies=[breaks("throttlingException", "Slow down", {"text": "So"})]),
    "broken in mid-stream": Case(replies=[breaks("modelStreamErrorException", "Oops", {"text": "So"})]),
    "filtered in text": Case(replies=[breaks("validationException", FILTERED, {"text": "So"})]),
    "filtered in a call": Case(replies=[breaks("validationException", FILTERED, {"text": "So"}, use("a"))]),
    "no tools while streaming": Case(
        config={"model_id": LLAMA}, replies=[refuses("This model doesn't support tool use in streaming mode.")], times=2
    ),
    "cache points refused to GPT": Case(config=cached("eu.openai.gpt-6-sol"), replies=[NO_CACHING], times=2),
    "cache points refused to Claude": Case(config=cached(), replies=[NO_CACHING]),
    "forced output": structured("s1", says(SHIPPED)),
    "native output": structured("s2", NO_FORCING, *[says('{"city": "Oslo", "kilos": 2}')] * 2, times=2),
    "fenced output": structured("s3", NO_FORCING, NO_NATIVE, says('```json\n{"city": "Oslo", "kilos": 2}\n```')),
    "output that cannot be native": structured("s4", NO_FORCING, says('{"values": {"a": "b"}}'), shape=Labels),
    "no output": structured("s5", says("I would rather not.")),
    "invalid output": structured("s6", says('{"city": "Oslo", "kilos": 0}')),
    "estimated tokens": Case(PARALLEL_CALLS, replies=[None], **COUNTED),
    "counted tokens": Case(
        config={"use_native_token_count": True}, replies=[lambda _: json_reply({"inputTokens": 42})] * 2, **COUNTED
    ),
    "counting denied": Case(
        config={"model_id": "c1", "use_native_token_count": True},
        replies=[refuses("No", "AccessDeniedException")],
        **COUNTED,
    ),
}

CASES = {**REQUESTS, **EITHER_WAY, **OTHERS} | {
    f"{title}, not streamed": Case(**{**vars(case), "config": case.config | {"streaming": False}})
    for title, case in EITHER_WAY.items()
}


async def observe(case, server, make_model):
    """Play a case, and give what the server received and what the caller got, as JSON."""
    replies, messages, outcome = list(case.replies), copy.deepcopy(case.messages), []
    server.respond = lambda request: (replies.pop(0) if replies else says("Hi"))(request)
    server.requests.clear()
    try:
        model = make_model(**case.config)
        for _ in range(case.times):
            await _call(model, case, messages, outcome if case.replies else [])
    except Exception as error:
        outcome.append({"raised": type(error).__name__})
    assert messages == case.messages, "the model changed the caller's messages"
    requests = [
        {"path": sent.path, **json.loads(sent.body, object_hook=_with_parsed_schema)} for sent in server.requests
    ]
    return json.loads(json.dumps({"requests": requests, "outcome": outcome}, default=repr))


async def _call(model, case, messages, outcome):
    if case.method == "count_tokens":
        outcome.append(await model.count_tokens(messages, **case.arguments))
    elif case.method == "structured":
        outcome.append([event async for event in model.structured_output(case.arguments["shape"], messages)][-1])
    else:
        async for chunk in model.stream(messages, **case.arguments):
            outcome.append(chunk)


def _with_parsed_schema(fields):
    """A native output's schema is JSON within JSON, and the order of its keywords means nothing."""
    return {name: json.loads(value) if name == "schema" else value for name, value in fields.items()}


def model_maker(server):
    """Make models that share one session, which is slow to start, and leave retries to the agent."""
    import boto3
    from botocore.config import Config

    session, once = boto3.Session(), Config(retries={"total_max_attempts": 1})
    return lambda **config: BedrockModel(
        boto_session=session, endpoint_url=server.url, boto_client_config=once, **{"model_id": CLAUDE, **config}
    )


async def _record():
    with Server() as server:
        make_model = model_maker(server)
        rows = [f"{json.dumps(t)}: {json.dumps(await observe(case, server, make_model))}" for t, case in CASES.items()]
    AGREED.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    asyncio.run(_record())
