"""Replies in Gemini's wire format, and the conversations that are compared with 1.70.0."""

import json

from google.genai import types

from strands.models.gemini import GeminiModel
from tests_integ.providers.nested_approval import Call, next_turn
from tests_integ.vendors.content import PARALLEL_CALLS, PDF, PNG, TOOLS, Parcel, assistant, media, result, use, user
from tests_integ.vendors.exchange import Case, odd_content_cases
from tests_integ.vendors.replies import HANG_UP, broken, reply, sse


def build(url, **config):
    client_args = {"api_key": "test", "vertexai": False, "http_options": {"base_url": url}}
    return GeminiModel(client_args=client_args, **{"model_id": "gemini-test", **config})


def chunk(*parts, finish=None, **usage):
    candidate = {"content": {"role": "model", "parts": list(parts)}, **({"finishReason": finish} if finish else {})}
    return {"candidates": [candidate], **({"usageMetadata": usage} if usage else {})}


def answer(*parts, finish="STOP"):
    return sse([*map(chunk, parts), chunk(finish=finish, promptTokenCount=7, totalTokenCount=10)])


def call(call_id, name, arguments, **extra):
    return {"functionCall": {"id": call_id, "name": name, "args": arguments}, **extra}


def play(request):
    """Be the model of the nested approval."""
    last = request.json["contents"][-1]["parts"]
    responses = [part["functionResponse"]["response"] for part in last if "functionResponse" in part]
    results = [(response.get("output") or response["error"])[0]["text"] for response in responses]
    turn = next_turn([tool["name"] for tool in request.json["tools"][0]["functionDeclarations"]], results)
    return answer(call(turn.id, turn.name, turn.input) if isinstance(turn, Call) else {"text": turn})


def refusal(code, status, message="No"):
    return reply({"error": {"code": code, "status": status, "message": message}}, code)


def counted(**usage):
    return Case(replies=[sse([chunk({"text": "Hi"}, finish="STOP", **usage)])])


PLAIN = answer({"text": "Hello"})
SIGNED = {"thoughtSignature": "c2ln"}
RESIGNED = {"thoughtSignature": "+/8="}
SEARCH = {"gemini_tools": [types.Tool(google_search=types.GoogleSearch())]}
WHOLE = reply(chunk({"text": json.dumps({"city": "Oslo", "kilos": 2})}, finish="STOP"))

CASES = {
    **odd_content_cases(),
    "parallel calls sent": Case(PARALLEL_CALLS, arguments={"tool_specs": TOOLS, "system_prompt": "Be brief."}),
    "text around results": Case(
        [assistant(use("a", reasoningSignature="+/8="), use("b")), user("A", result("a"), "B", result("b"))]
    ),
    "media": Case(
        [
            user(
                PNG,
                PDF,
                *(
                    media("document", kind, name="n")
                    for kind in ("md", "csv", "html", "xls", "doc", "docx", "xlsx", "zzz")
                ),
                media("image", "webp"),
                media("video", "avi"),
            )
        ]
    ),
    "same media in two results": Case(
        [
            user(
                result("a", PNG, media("document", "pdf")),
                result("b", PNG, media("document", "pdf", name="a.b.pdf"), media("document", "pdf", name="a.b.pdf")),
            )
        ]
    ),
    "empty turn": Case([user("Hi"), assistant(), user("More")]),
    "params": Case(config={"params": {"temperature": 0.1, "thinking_config": {"include_thoughts": True}}}),
    "system in params": Case(config={"params": {"system_instruction": "From params"}}),
    "system blocks": Case(arguments={"system_prompt": "A\nB", "system_prompt_content": [{"text": "A"}, {"text": "B"}]}),
    "built-in tools": Case(config=SEARCH, arguments={"tool_specs": TOOLS, "tool_choice": {"tool": {"name": "tides"}}}),
    "built-in tools, no tool config": Case(
        config={**SEARCH, "params": {"tool_config": None}}, arguments={"tool_specs": TOOLS}
    ),
    "unknown choice": Case(arguments={"tool_specs": TOOLS, "tool_choice": {"other": {}}}),
    "parallel calls received": Case(
        replies=[
            answer(
                {"text": "A"},
                call("a", "weather", {"city": "Malmö"}, **SIGNED),
                call(None, "tides", None),
                {"text": "B"},
            )
        ]
    ),
    **{
        f"call ending in {finish}": Case(replies=[answer(call("a", "tides", {}), finish=finish)])
        for finish in ("MAX_TOKENS", "SAFETY", "SPII", "OTHER", None)
    },
    "malformed call": Case(replies=[answer(finish="MALFORMED_FUNCTION_CALL")]),
    "thoughts": Case(
        replies=[
            answer(
                {"text": "A", "thought": True}, {"text": "", **SIGNED}, {"text": "B", "thought": True}, {"text": "C"}
            )
        ]
    ),
    "two signed thoughts": Case(
        replies=[answer({"text": "A", "thought": True, **SIGNED}, {"text": "B", "thought": True, **RESIGNED})]
    ),
    "signatures inside text": Case(
        replies=[answer({"text": "A", **SIGNED}, {"text": "B", **RESIGNED}, {"text": "C"}, call("a", "tides", {}))]
    ),
    "signature after text": Case(replies=[answer({"text": "A"}, {"text": "", **SIGNED}, {"text": "B"})]),
    "signature alone": Case(replies=[answer(SIGNED, {"text": "A"})]),
    "signed text after a thought": Case(replies=[answer({"text": "A", "thought": True}, {"text": "B", **SIGNED})]),
    "code parts": Case(
        replies=[answer({"text": "A"}, {"executableCode": {"code": "1", "language": "PYTHON"}}, {"text": "B"})]
    ),
    "blocked prompt": Case(replies=[sse([{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}])]),
    "usage after the finish": Case(
        replies=[
            sse(
                [
                    chunk({"text": "A"}, finish="MAX_TOKENS"),
                    {"usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}},
                ]
            )
        ]
    ),
    "usage in full": counted(
        promptTokenCount=100,
        cachedContentTokenCount=60,
        toolUsePromptTokenCount=7,
        thoughtsTokenCount=20,
        candidatesTokenCount=3,
        totalTokenCount=130,
    ),
    "usage without total": counted(promptTokenCount=100, candidatesTokenCount=3, cachedContentTokenCount=0),
    "usage without candidates": counted(promptTokenCount=100, thoughtsTokenCount=3, totalTokenCount=110),
    "usage of the prompt alone": counted(promptTokenCount=100),
    "exhausted": Case(replies=[refusal(429, "RESOURCE_EXHAUSTED")]),
    "unavailable": Case(replies=[refusal(503, "UNAVAILABLE")]),
    **{f"bare {code}": Case(replies=[reply("No", code)]) for code in (400, 429, 503)},
    "agent": Case(
        [user("See", PNG)],
        replies=[
            answer(
                {"text": "Hm", "thought": True},
                {"text": "So"},
                call("a", "weather", {"city": "Oslo"}, **SIGNED),
                call(None, "weather", {"city": "Bern"}),
            ),
            PLAIN,
        ],
        method="agent",
    ),
    "no answer": Case(replies=[HANG_UP] * 2, own_words=True),
    "broken connection": Case(replies=[broken(PLAIN, after=1)]),
    "internal": Case(replies=[refusal(500, "INTERNAL")]),
    "overflow": Case(replies=[refusal(400, "INVALID_ARGUMENT", "The count exceeds the maximum number of tokens")]),
    "structured output": Case(
        config={"params": {"top_k": 2}},
        method="structured_output",
        arguments={"shape": Parcel, "system_prompt": "S"},
        replies=[WHOLE],
    ),
    "structured output missing": Case(
        method="structured_output", arguments={"shape": Parcel}, replies=[reply(chunk({"text": "No"}))]
    ),
    "count": Case(
        PARALLEL_CALLS,
        {"use_native_token_count": True},
        {"tool_specs": TOOLS, "system_prompt": "Be brief."},
        [reply({"totalTokens": 41})],
        "count_tokens",
    ),
}
