"""Replies in Ollama's wire format, and the conversations that are compared with 1.70.0."""

from strands.models.ollama import OllamaModel
from tests_integ.providers.nested_approval import Call, next_turn
from tests_integ.vendors.content import PARALLEL_CALLS, PNG, TOOLS, Parcel, user
from tests_integ.vendors.exchange import Case, odd_content_cases
from tests_integ.vendors.replies import HANG_UP, broken, lines, reply


def build(url, **config):
    return OllamaModel(url, **{"model_id": "llama-test", **config})


def chunk(**message):
    return {"model": "llama-test", "message": {"role": "assistant", "content": "", **message}, "done": False}


def answer(*chunks, reason="stop"):
    counts = {"prompt_eval_count": 7, "eval_count": 3, "total_duration": 2_600_000}
    return lines([*chunks, {**chunk(), "done": True, "done_reason": reason, **counts}])


def call(name, arguments):
    return {"function": {"name": name, "arguments": arguments}}


def play(request):
    """Be the model of the nested approval."""
    results = [message["content"] for message in request.json["messages"] if message["role"] == "tool"]
    turn = next_turn([tool["function"]["name"] for tool in request.json["tools"]], results)
    return answer(chunk(tool_calls=[call(turn.name, turn.input)]) if isinstance(turn, Call) else chunk(content=turn))


PLAIN = answer(chunk(content="Hello"))
CALLS = [call("weather", {"city": "Malmö"}), call("tides", {})]

CASES = {
    **odd_content_cases(),
    "parallel calls sent": Case(PARALLEL_CALLS, arguments={"tool_specs": TOOLS, "system_prompt": "Be brief."}),
    "image": Case([user("See", PNG)]),
    "options": Case(
        config={
            "options": {"temperature": 1, "seed": 3},
            "temperature": 0,
            "max_tokens": 9,
            "keep_alive": "1m",
            "additional_args": {"think": True},
        }
    ),
    "options overridden": Case(config={"top_p": 0.5, "additional_args": {"options": {"seed": 1}}}),
    "text": Case(replies=[answer(chunk(content="He"), chunk(content="llo"), reason="length")]),
    "parallel calls received": Case(replies=[answer(chunk(tool_calls=CALLS))]),
    "text around calls": Case(
        replies=[answer(chunk(content="A"), chunk(content="B", tool_calls=CALLS[:1]), chunk(content="C"))]
    ),
    "call cut short": Case(replies=[answer(chunk(tool_calls=CALLS[:1]), reason="length")]),
    "thinking": Case(replies=[answer(chunk(thinking="A"), chunk(thinking="B", content="C"))]),
    "thinking then a call": Case(replies=[answer(chunk(thinking="A"), chunk(tool_calls=CALLS[:1]))]),
    **{f"status {status}": Case(replies=[reply({"error": "No"}, status)]) for status in (404, 429, 500, 503)},
    "agent": Case(
        [user("See", PNG)],
        replies=[answer(chunk(thinking="Hm"), chunk(content="So"), chunk(tool_calls=[CALLS[0]] * 2)), PLAIN],
        method="agent",
    ),
    "no answer": Case(replies=[HANG_UP]),
    "broken connection": Case(replies=[broken(PLAIN, after=1)]),
    "overflow": Case(replies=[reply({"error": "The input length exceeds the context length"}, 400)]),
    "overflow in mid-stream": Case(replies=[lines([{"error": "prompt too long; exceeded max context length by 4"}])]),
    "structured output": Case(
        method="structured_output",
        arguments={"shape": Parcel, "system_prompt": "S"},
        replies=[reply(chunk(content=' {"city": "Oslo", "kilos": 2}'))],
    ),
    "structured output missing": Case(
        method="structured_output", arguments={"shape": Parcel}, replies=[reply(chunk(content="No"))]
    ),
}
