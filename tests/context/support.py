"""A model for tests that rewrite the history, where a turn cannot be chosen by counting messages."""

import json
from copy import deepcopy

from strands import Agent
from strands.models import Model
from strands.types.exceptions import ContextWindowOverflowException


def call(name, id="call", **arguments):
    return {"toolUse": {"toolUseId": id, "name": name, "input": arguments}}


class QueueModel(Model):
    """Gives its turns in order and then says "ok". A request over `refuses_over` tokens is an overflow.

    A turn is a text, a `call`, an exception, a list of raw chunks, or a function of the messages that gives one.
    """

    def __init__(self, *turns, window=100_000, refuses_over=None):
        self.turns, self.window, self.refuses_over = list(turns), window, refuses_over
        self.requests, self.prompts = [], []

    def get_config(self):
        return {"model_id": "queue", "context_window_limit": self.window}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        size = await self.count_tokens(messages)
        if self.refuses_over is not None and size > self.refuses_over:
            raise ContextWindowOverflowException("too long")
        self.requests.append(deepcopy(messages))
        self.prompts.append(system_prompt)
        turn = self.turns.pop(0) if self.turns else "ok"
        if "Summarize" in text(messages[-1:]) and "[Summarized" not in text(messages[-1:]) and turn == "ok":
            turn = "the gist"
        turn = turn(messages) if callable(turn) else turn
        if isinstance(turn, Exception):
            raise turn
        yield {"messageStart": {"role": "assistant"}}
        for chunk in turn if isinstance(turn, list) else _chunks(turn):
            yield chunk
        usage = {"inputTokens": size, "outputTokens": 1, "totalTokens": size + 1}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}}


def _chunks(turn):
    if isinstance(turn, str):
        yield {"contentBlockDelta": {"delta": {"text": turn}}}
    else:
        use = turn["toolUse"]
        yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}}}
        yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(use["input"])}}}}
    yield {"contentBlockStop": {}}
    yield {"messageStop": {"stopReason": "end_turn" if isinstance(turn, str) else "tool_use"}}


REDACTION = [
    {"contentBlockDelta": {"delta": {"text": "no"}}},
    {"contentBlockStop": {}},
    {"messageStop": {"stopReason": "guardrail_intervened"}},
    {"redactContent": {"redactUserContentMessage": "[redacted]"}},
]


def build(model=None, **options):
    return Agent(model=model or QueueModel(), callback_handler=None, **options)


def chat(pairs, padding=0):
    return [
        {"role": role, "content": [{"text": f"{role[0]}{n}" + "." * padding}]}
        for n in range(pairs)
        for role in ("user", "assistant")
    ]


def exchange(id, output="done", name="work"):
    result = {"toolUseId": id, "status": "success", "content": [{"text": output}]}
    return [{"role": "assistant", "content": [call(name, id)]}, {"role": "user", "content": [{"toolResult": result}]}]


def results(messages):
    return [block["toolResult"] for message in messages for block in message["content"] if "toolResult" in block]


def text(messages):
    blocks = [block for message in messages for block in message["content"]]
    items = [
        item for block in blocks for item in (block["toolResult"]["content"] if "toolResult" in block else [block])
    ]
    return "\n".join(item["text"] for item in items if "text" in item)


def assert_paired(messages):
    """Each result follows its call, and each call but a closing one has its result."""

    def ids(message, kind):
        return [block[kind]["toolUseId"] for block in message["content"] if kind in block]

    for before, after in zip([{"content": []}, *messages], messages, strict=False):
        assert ids(before, "toolUse") == ids(after, "toolResult")


def assert_valid(messages):
    assert_paired(messages)
    assert [message["role"] for message in messages] == (["user", "assistant"] * len(messages))[: len(messages)]


def approve(result):
    return [{"interruptResponse": {"interruptId": each.id, "response": "yes"}} for each in result.interrupts]
