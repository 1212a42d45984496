"""Replies in the Messages wire format, and the conversations that are compared with 1.70.0."""

import json

from strands.models import ModelCapabilities, ModelInfo
from strands.models.anthropic import AnthropicModel
from strands.models.model import CacheConfig, CacheToolsConfig
from tests_integ.providers.nested_approval import Call, next_turn
from tests_integ.vendors.content import (
    IN_S3,
    PARALLEL_CALLS,
    PDF,
    PNG,
    TOOLS,
    Labels,
    Parcel,
    assistant,
    media,
    point,
    spec,
    thought,
    user,
)
from tests_integ.vendors.exchange import Case, odd_content_cases
from tests_integ.vendors.replies import HANG_UP, broken, reply, sse


def build(url, headers=None, **config):
    headers = {"anthropic-version": "2026-10-21", **(headers or {})}  # The default changes with the SDK.
    client_args = {"base_url": url, "api_key": "test", "max_retries": 0, "default_headers": headers}
    return AnthropicModel(client_args=client_args, **{"model_id": "claude-test", "max_tokens": 64, **config})


def text(*pieces, citations=()):
    deltas = [{"type": "citations_delta", "citation": citation} for citation in citations]
    return [{"type": "text", "text": ""}, *deltas, *({"type": "text_delta", "text": piece} for piece in pieces)]


def call(call_id, name, arguments, kind="tool_use"):
    encoded = json.dumps(arguments)
    deltas = [{"type": "input_json_delta", "partial_json": part} for part in (encoded[:4], encoded[4:])]
    return [{"type": kind, "id": call_id, "name": name, "input": {}}, *deltas]


def events(*blocks, stop="end_turn", **usage):
    usage = {"input_tokens": 7, "output_tokens": 1, **usage}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-test", "content": []}
    sent = [{"type": "message_start", "message": {**head, "usage": usage}}, {"type": "ping"}]
    for index, (start, *deltas) in enumerate(blocks):
        sent.append({"type": "content_block_start", "index": index, "content_block": start})
        sent += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        sent.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 3}}
    return [*sent, ending, {"type": "message_stop"}]


def answer(*blocks, **ending):
    return sse(events(*blocks, **ending), named=True)


def play(request):
    """Be the model of the nested approval."""
    last = request.json["messages"][-1]["content"]
    results = [block["content"][0]["text"] for block in last if block["type"] == "tool_result"]
    turn = next_turn([tool["name"] for tool in request.json["tools"]], results)
    return (
        answer(call(turn.id, turn.name, turn.input), stop="tool_use") if isinstance(turn, Call) else answer(text(turn))
    )


def error(message, kind="invalid_request_error"):
    return {"type": "error", "error": {"type": kind, "message": message}}


def refusal(message, status=400):
    return reply(error(message), status)


def cached(*messages, config=None, **arguments):
    return Case(list(messages) or [user("Hi")], {"cache_config": CacheConfig(), **(config or {})}, arguments)


def shaped(model_id, *replies, shape=Parcel, times=1, config=None, **arguments):
    """What the agent sends when it insists on structured output. Ids differ, as refusals are remembered by id."""
    arguments = {"tool_specs": [TOOLS[0], spec(shape.__name__)], "structured_output_model": shape, **arguments}
    return Case(
        config={"model_id": model_id, **(config or {})}, arguments=arguments, replies=list(replies), times=times
    )


def compacting(first_reply):
    return Case(config=COMPACTING, replies=[first_reply, PLAIN], method="summarize", own_words=True)


def able(**capabilities):
    return {"model_info": ModelInfo(capabilities=ModelCapabilities(**capabilities))}


PLAIN = answer(text("Hello"))
FORCE = {"tool": {"name": "Parcel"}}
PARCEL = {"city": "Oslo", "kilos": 2}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}
SEARCHING = call("srv_1", "web_search", {"query": "rain"}, "server_tool_use")
FOUND = [{"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}]
THINKING = [
    {"type": "thinking", "thinking": "", "signature": ""},
    {"type": "thinking_delta", "thinking": "Hm"},
    {"type": "signature_delta", "signature": "sig"},
]
IN_DOCUMENT = {"cited_text": "wet", "document_index": 1, "document_title": "Almanac"}
CITATIONS = [
    {"type": "char_location", **IN_DOCUMENT, "start_char_index": 2, "end_char_index": 5},
    {"type": "page_location", **IN_DOCUMENT, "document_title": None, "start_page_number": 2, "end_page_number": 3},
    {"type": "content_block_location", **IN_DOCUMENT, "start_block_index": 0, "end_block_index": 1},
    {"type": "web_search_result_location", "cited_text": "wet", "url": "https://a.example:8/b", "title": "B"},
    {
        "type": "search_result_location",
        **{"cited_text": "wet", "source": "wiki", "title": "Rain", "search_result_index": 2},
        **{"start_block_index": 0, "end_block_index": 1},
    },
    {"type": "from_the_future", "cited_text": "wet"},
]
THOUGHT_BEFORE = [user("Hi"), assistant(thought("Hm", "sig"), "Yes"), user("More")]
UNBOUND = refusal("Invalid `signature`. The block is bound to a different conversation.")
NO_FORCING = refusal('tool_choice: type "tool" and "any" are not supported for this model.')
NO_FORMAT = refusal("output_config.format: Extra inputs are not permitted")
COMPACTING = {"model_id": "claude-sonnet-5-5"}
COMPACTED = answer([{"type": "compaction", "content": "So far", "signature": "s"}], stop="compaction")
SUMMARY = {"summary": {"provider": "anthropic", "signature": "s", "text": "So far"}}
SUMMARIZED = [user("Old"), assistant("Older"), user("Before", SUMMARY, "After"), assistant("Yes"), user("More")]
NOON = {"injected": {"text": "It is noon", "source": "clock"}}
NEW_API = {"headers": {"Anthropic-Version": "2026-10-21"}}
OLD_API = {"headers": {"anthropic-version": "2023-06-01"}}

CASES = {
    **odd_content_cases(),
    "parallel calls sent": Case(PARALLEL_CALLS, arguments={"tool_specs": TOOLS, "system_prompt": "Be brief."}),
    "media": Case([user(PNG, PDF, media("document", "md", "å".encode(), name="notes"))]),
    "document options": Case([user(media("document", "pdf", name="a", citations={"enabled": True}, context="Q3"))]),
    "assistant document, old API": Case([user("Hi"), assistant("Yes", PDF), user("More")], OLD_API),
    "assistant document, new API": Case([user("Hi"), assistant("Yes", PDF), user("More")], NEW_API),
    "empty turns": Case([user("Hi", ""), assistant(thought("Hm")), user("More"), assistant({"citationsContent": {}})]),
    "params": Case(
        config={"params": {"stop_sequences": ["."], "system": "From params", "tool_choice": {"type": "none"}}},
        arguments={"system_prompt": "Mine", "tool_specs": TOOLS, "tool_choice": {"any": {}}},
    ),
    "sampling": Case(config={"params": {"temperature": 0.1}}),
    "sampling, old API": Case(config={"params": {"temperature": 0.1, "extra_body": {"top_k": 3}}, **OLD_API}),
    "sampling of None, new API": Case(config={"params": {"temperature": None}, **NEW_API}),
    "sampling, old API by request": Case(config={"params": {"top_p": 0.1, "extra_headers": OLD_API["headers"]}}),
    "sampling twice": Case(config={"params": {"top_k": 1, "extra_body": {"top_k": 3}}, **OLD_API}),
    "no max_tokens": Case(config={"max_tokens": None}),
    "server tools": Case(
        config={"anthropic_tools": [SEARCH], "params": {"tools": [{**SEARCH, "name": "b"}]}},
        arguments={"tool_specs": TOOLS},
    ),
    "server tools, forced": Case(
        config={"anthropic_tools": [SEARCH], "params": {"tools": [{**SEARCH, "name": "b"}]}},
        arguments={"tool_specs": TOOLS, "tool_choice": {"any": {}}},
    ),
    "empty choice": Case(config={"anthropic_tools": [SEARCH]}, arguments={"tool_specs": TOOLS, "tool_choice": {}}),
    "forced while thinking": Case(
        config={"params": {"thinking": {"type": "adaptive"}}},
        arguments={"tool_specs": TOOLS, "tool_choice": {"any": {}}},
    ),
    "system blocks": Case(arguments={"system_prompt": "A\nB", "system_prompt_content": [{"text": "A"}, {"text": "B"}]}),
    "system block": Case(arguments={"system_prompt": "A", "system_prompt_content": [{"text": "A"}]}),
    "system points": Case(arguments={"system_prompt_content": [{"text": "A"}, point("1h"), point(), {"text": "B"}]}),
    "cache everything": cached(*PARALLEL_CALLS, tool_specs=TOOLS, system_prompt="Be brief."),
    "cache but not system": cached(
        config={"cache_config": CacheConfig(ttl="1h", system_prompt_ttl=False)}, system_prompt="A"
    ),
    "cache with a placed system point off": cached(
        config={"cache_config": CacheConfig(ttl="1h", system_prompt_ttl=False)},
        system_prompt_content=[{"text": "A"}, point()],
    ),
    "cache but not messages": cached(
        user("A", point()),
        assistant("B"),
        user("C", point()),
        config={"cache_config": CacheConfig(ttl="1h", messages_ttl=False)},
    ),
    "cache with several points": cached(user("A", point()), assistant("B"), user("C", point(), "D", point(), "E")),
    "cache with a leading point": cached(user(point("1h"), "A", "B")),
    "cache with a lone point": cached(user("A"), assistant("B"), user(point())),
    "cache before an assistant turn": cached(user("A"), assistant("B"), dynamic_trailing_blocks=1),
    "cache with a dropped tail": cached(user("A", "B", IN_S3, "C"), dynamic_trailing_blocks=2),
    "cache with a placed point and a tail": cached(user("A", "B", point()), dynamic_trailing_blocks=2),
    "cache with a long placed point": cached(user("A", point("1h")), tool_specs=TOOLS, system_prompt="S"),
    "cache with an unknown strategy": cached(
        user("A", point()),
        config={"cache_config": CacheConfig(strategy="other", ttl="1h")},
        tool_specs=TOOLS,
        system_prompt="S",
    ),
    "cache where unsupported": cached(
        user("A", point()),
        config=able(prompt_caching="unsupported"),
        tool_specs=TOOLS,
        system_prompt_content=[{"text": "S"}, point()],
    ),
    "cache over the limit": cached(tool_specs=TOOLS, system_prompt_content=[{"text": "A"}, point()] * 3),
    "cache over the limit, long tools": cached(
        config={"cache_config": CacheConfig(tools_ttl="1h")},
        tool_specs=TOOLS,
        system_prompt_content=[{"text": "A"}, point()] * 3,
    ),
    "cache over the limit by hand": Case(
        [user("A", point(), "B", point(), "C", point())],
        {"cache_tools": CacheToolsConfig(ttl="1h")},
        {"tool_specs": TOOLS, "system_prompt_content": [{"text": "A"}, point()]},
    ),
    "cache on a marked server tool": cached(
        config={"anthropic_tools": [{**SEARCH, "cache_control": {"type": "ephemeral", "ttl": "1h"}}]}
    ),
    "adjacent points": Case([user("A", point("1h"), point())]),
    "summary, compacting": Case(SUMMARIZED, COMPACTING),
    "summary, compacting and cached": cached(user("Old"), assistant("Older"), user(SUMMARY), config=COMPACTING),
    "summary, unsigned": Case(
        [user("Old"), assistant("A"), user({"summary": {**SUMMARY["summary"], "signature": None}})], COMPACTING
    ),
    "summary, foreign": Case(
        [user("Old"), assistant("A"), user({"summary": {**SUMMARY["summary"], "provider": "x"}})], COMPACTING
    ),
    "summary, not compacting": Case(SUMMARIZED),
    "injected": Case(
        [user("A", NOON), assistant("B", NOON), user(NOON), assistant("C"), user("D", NOON, NOON)],
        {
            "model_id": "claude-opus-5-5",
            "params": {"extra_headers": {"anthropic-beta": "mine"}},
            "headers": {"anthropic-beta": "client"},
        },
    ),
    "injected with a tail": cached(
        user("A", "B", NOON), config={"model_id": "claude-opus-5-5"}, dynamic_trailing_blocks=1
    ),
    "text and usage": Case(
        replies=[answer(text("He", "llo"), cache_read_input_tokens=20, cache_creation_input_tokens=5)]
    ),
    "parallel calls received": Case(
        replies=[answer(THINKING, call("a", "weather", PARCEL), call("b", "tides", {}), stop="tool_use")]
    ),
    "redacted thinking": Case(replies=[answer([{"type": "redacted_thinking", "data": "AGhpZA=="}], text("Hi"))]),
    "citations": Case(replies=[answer(text("Wet", citations=CITATIONS))]),
    **{
        f"stop on {stop}": Case(replies=[answer(stop=stop)])
        for stop in ("max_tokens", "refusal", "model_context_window_exceeded")
    },
    "paused search": Case(
        replies=[
            answer(text("Wait"), SEARCHING, stop="pause_turn"),
            answer(FOUND, SEARCHING, stop="pause_turn"),
            answer(FOUND, text("Wet")),
        ]
    ),
    "cut short": Case(replies=[sse(events(text("He", "llo"))[:4], named=True)]),
    "no events": Case(replies=[sse([], named=True)]),
    **{f"status {status}": Case(replies=[refusal("No", status)]) for status in (400, 401, 413, 429, 500, 503, 529)},
    "overflow": Case(replies=[refusal("Prompt is too long: 9 tokens > 8 maximum")]),
    **{
        f"{kind} in mid-stream": Case(replies=[sse([*events()[:1], error("Busy", kind)], named=True)])
        for kind in ("overloaded_error", "rate_limit_error", "api_error")
    },
    "unbound thinking": Case(
        THOUGHT_BEFORE,
        {"params": {"thinking": {"type": "enabled", "budget_tokens": 32}}},
        replies=[UNBOUND, PLAIN, PLAIN],
        times=2,
    ),
    "unbound thinking, switched off": Case(
        THOUGHT_BEFORE, {"params": {"thinking": {"type": "disabled"}}}, replies=[UNBOUND, PLAIN]
    ),
    "unbound thinking, own binding": Case(
        THOUGHT_BEFORE,
        {"params": {"thinking": {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "error"}}}},
        replies=[UNBOUND, PLAIN],
    ),
    "unbound thinking, forced": Case(
        THOUGHT_BEFORE, arguments={"tool_specs": TOOLS, "tool_choice": {"any": {}}}, replies=[UNBOUND, PLAIN]
    ),
    "shape, forced": shaped("s1", PLAIN, tool_choice=FORCE),
    "shape, native": shaped("s2", PLAIN, config={"anthropic_tools": [SEARCH]}),
    "shape, auto choice": shaped("s3", PLAIN, tool_choice={"auto": {}}),
    "shape, each way refused": shaped(
        "s4", NO_FORCING, NO_FORMAT, PLAIN, PLAIN, tool_choice=FORCE, times=2, config={"anthropic_tools": [SEARCH]}
    ),
    "shape, schema refused": shaped("s5", refusal("Schema is too complex"), PLAIN, PLAIN, times=2),
    "shape, beyond native": shaped("s6", PLAIN, shape=Labels),
    "shape, known not to force": shaped("s7", PLAIN, tool_choice=FORCE, config=able(forced_tool_choice=False)),
    "shape, while thinking": shaped(
        "s8", PLAIN, tool_choice=FORCE, config={"params": {"thinking": {"type": "enabled", "budget_tokens": 32}}}
    ),
    "shape, while thinking adaptively": shaped(
        "s11", PLAIN, tool_choice=FORCE, config={"params": {"thinking": {"type": "adaptive"}}}
    ),
    "shape, other refusal": shaped("s9", refusal("No"), tool_choice=FORCE),
    "structured output": Case(
        method="structured_output",
        arguments={"shape": Parcel, "system_prompt": "S"},
        replies=[answer(call("a", "Parcel", PARCEL), stop="tool_use")],
    ),
    "structured output as text": Case(
        config={"model_id": "s10"},
        method="structured_output",
        arguments={"shape": Parcel},
        replies=[NO_FORCING, answer(text(json.dumps(PARCEL)))],
    ),
    "structured output missing": Case(method="structured_output", arguments={"shape": Parcel}, replies=[PLAIN]),
    "structured output cut short": Case(
        method="structured_output", arguments={"shape": Parcel}, replies=[answer(stop="max_tokens")]
    ),
    "count": Case(
        PARALLEL_CALLS,
        {
            "use_native_token_count": True,
            "cache_config": CacheConfig(),
            "params": {"stop_sequences": ["."], "thinking": {"type": "adaptive"}},
        },
        {"tool_specs": TOOLS, "system_prompt": "S"},
        [reply({"input_tokens": 41})],
        "count_tokens",
    ),
    "count refused": Case(config={"use_native_token_count": True}, replies=[refusal("No")], method="count_tokens"),
    "compact": Case(
        PARALLEL_CALLS,
        {
            **COMPACTING,
            "cache_config": CacheConfig(),
            "anthropic_tools": [SEARCH],
            "params": {
                "stop_sequences": ["."],
                "tool_choice": {"type": "any"},
                "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": {}}},
                "extra_body": {"context_management": {}, "x": 1},
            },
        },
        {"tool_specs": TOOLS, "system_prompt": "S", "instructions": "Keep ids."},
        [COMPACTED],
        "summarize",
    ),
    "compact without context edits": Case(
        config={**COMPACTING, "params": {"context_management": {"edits": []}}}, replies=[COMPACTED], method="summarize"
    ),
    **{f"compact, status {status}": compacting(refusal("No", status)) for status in (400, 404, 429, 500)},
    "compact, overflow": compacting(refusal("prompt is too long: 9 tokens > 8 maximum")),
    "compact, no summary": compacting(answer(stop="max_tokens")),
    "compact, empty summary": compacting(answer([{"type": "compaction", "content": None}], stop="compaction")),
    "compact, twice refused": Case(
        config=COMPACTING,
        replies=[refusal("No"), PLAIN, refusal("No"), PLAIN],
        method="summarize",
        times=2,
        own_words=True,
    ),
    "compact with injected text": Case(
        [user("A", NOON)], {"model_id": "claude-opus-5-5"}, replies=[COMPACTED], method="summarize"
    ),
    "cache with only injected text": cached(user("A"), assistant("B"), user(NOON)),
    "cache with a leading and a later point": cached(user(point("1h"), "A", point(), "B")),
    "agent": Case(
        [user("See", PNG)],
        {"cache_config": CacheConfig()},
        replies=[
            answer(
                THINKING,
                text("So"),
                *(call(city, "weather", {"city": city}) for city in ("Oslo", "Bern")),
                stop="tool_use",
            ),
            PLAIN,
        ],
        method="agent",
    ),
    "no answer": Case(replies=[HANG_UP]),
    "broken connection": Case(replies=[broken(PLAIN, after=1)]),
    "compact by default": Case(config=COMPACTING, replies=[COMPACTED], method="summarize"),
}
