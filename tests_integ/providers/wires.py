"""Each provider of the OpenAI family: how to point it at a server, and how its vendor writes a reply."""

import dataclasses
import functools
import json
import os
import struct
import warnings
import zlib
from collections.abc import Callable
from typing import Any
from unittest import mock

from tests_integ.servers.http import Reply, Request, json_reply, sse_reply

USAGE = {"prompt_tokens": 11, "completion_tokens": 4, "total_tokens": 15}


@dataclasses.dataclass
class Turn:
    """What the model says. A call is its id, its name and the text of its arguments."""

    text: str = ""
    calls: list[tuple[str, str, str]] = dataclasses.field(default_factory=list)
    thought: str = ""
    finish: str | None = None
    cached: int | None = None

    @property
    def finish_reason(self):
        return self.finish or ("tool_calls" if self.calls else "stop")

    @property
    def usage(self):
        return USAGE if self.cached is None else {**USAGE, "prompt_tokens_details": {"cached_tokens": self.cached}}


def halves(text):
    return list(filter(None, [text[: len(text) // 2], text[len(text) // 2 :]]))


def chunk(delta, finish_reason=None, **extra):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}] if delta is not None else []
    return {"id": "r1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices, **extra}


def piece(index, arguments, call_id=None, name=None):
    head = {"id": call_id, "type": "function"} if call_id else {}
    return {"index": index, **head, "function": {"arguments": arguments, **({"name": name} if name else {})}}


def chat_chunks(turn):
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": words} for words in halves(turn.thought)]
    deltas += [{"content": words} for words in halves(turn.text)]
    for index, (call_id, name, arguments) in enumerate(turn.calls):
        deltas.append({"tool_calls": [piece(index, "", call_id, name)]})
        deltas += [{"tool_calls": [piece(index, half)]} for half in halves(arguments)]
    return [*map(chunk, deltas), chunk({}, turn.finish_reason), chunk(None, usage=turn.usage)]


def chat_completion(turn):
    calls = [piece(index, arguments, call_id, name) for index, (call_id, name, arguments) in enumerate(turn.calls)]
    message = {"role": "assistant", "content": turn.text, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": turn.finish_reason}
    return chunk(None, object="chat.completion", usage=turn.usage) | {"choices": [choice]}


def chat_reply(turn, request):
    return sse_reply(chat_chunks(turn), done=True) if request.json.get("stream") else json_reply(chat_completion(turn))


def mistral_reply(turn, request):
    """Calls come whole, thoughts as parts, and the counts with the finish reason."""
    if not request.json.get("stream"):
        return chat_reply(turn, request)
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": turn.thought}]}]
    deltas = [{"content": thinking}] * bool(turn.thought) + [{"content": words} for words in halves(turn.text)]
    calls = chat_completion(turn)["choices"][0]["message"].get("tool_calls")
    last = chunk({"content": "", "tool_calls": calls}, turn.finish_reason, usage=turn.usage)
    return sse_reply([*map(chunk, deltas), last], done=True)


def sagemaker_reply(turn, request):
    if not request.path.endswith("stream"):
        return json_reply(chat_completion(turn))
    return payload_parts(b"".join(sse_reply(chat_chunks(turn), done=True).chunks))


def payload_parts(body, size=61):
    """SageMaker cuts the container's output wherever it likes."""
    headers = b"".join(
        struct.pack(f"!B{len(name)}sBH{len(value)}s", len(name), name, 7, len(value), value)
        for name, value in ((b":message-type", b"event"), (b":event-type", b"PayloadPart"))
    )

    def sealed(data):
        return data + struct.pack("!I", zlib.crc32(data))

    parts = [body[start : start + size] for start in range(0, len(body), size)]
    frames = [sealed(sealed(struct.pack("!II", 16 + len(headers + p), len(headers))) + headers + p) for p in parts]
    return Reply(frames, "application/vnd.amazon.eventstream")


def llama_reply(turn, request):
    if not request.json.get("stream"):
        return json_reply({"completion_message": {"role": "assistant", "content": {"type": "text", "text": turn.text}}})
    deltas = [{"type": "text", "text": words} for words in halves(turn.text)]
    for call_id, name, arguments in turn.calls:
        deltas.append({"type": "tool_call", "id": call_id, "function": {"name": name}})
        deltas += [{"type": "tool_call", "function": {"arguments": half}} for half in halves(arguments)]
    blank = {"type": "text", "text": ""}
    metrics = [{"metric": f"num_{name}", "value": count} for name, count in USAGE.items()]
    events = [
        {"event_type": "start", "delta": blank},
        *({"event_type": "progress", "delta": delta} for delta in deltas),
        {"event_type": "metrics", "delta": blank, "metrics": metrics},
        {"event_type": "complete", "delta": blank, "stop_reason": turn.finish_reason},
    ]
    return sse_reply({"event": event} for event in events)


def responses_events(turn):
    output, events = [], [{"type": "response.created", "response": {"id": "resp_1"}}]

    def add(item, delta_type, text, unfinished):
        place = {"output_index": len(output)}
        events.append({"type": "response.output_item.added", "item": item | unfinished, **place})
        events.extend({"type": delta_type, "delta": half, "item_id": item["id"], **place} for half in halves(text))
        events.append({"type": "response.output_item.done", "item": item, **place})
        output.append(item)

    if turn.thought:
        summary = [{"type": "summary_text", "text": turn.thought}]
        item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"}
        add(item, "response.reasoning_summary_text.delta", turn.thought, {"summary": []})
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
        add(item, "response.output_text.delta", turn.text, {"content": []})
    for call_id, name, arguments in turn.calls:
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
        add(item | {"arguments": arguments}, "response.function_call_arguments.delta", arguments, {"arguments": ""})

    usage = {"input_tokens": 11, "output_tokens": 4, "total_tokens": 15}
    if turn.cached is not None:
        usage["input_tokens_details"] = {"cached_tokens": turn.cached}
    response = {"id": "resp_1", "output": output, "usage": usage}
    if reason := {"length": "max_output_tokens", "content_filter": "content_filter"}.get(turn.finish):
        return [
            *events,
            {"type": "response.incomplete", "response": response | {"incomplete_details": {"reason": reason}}},
        ]
    return [*events, {"type": "response.completed", "response": response}]


def responses_reply(turn, request):
    events = responses_events(turn)
    return sse_reply(events, named=True) if request.json.get("stream") else json_reply(events[-1]["response"])


def _sdk_arguments(url):
    return {"api_key": "test", "base_url": f"{url}/v1", "max_retries": 0}


def _openai(url, **config):
    from strands.models.openai import OpenAIModel

    return OpenAIModel(client_args=_sdk_arguments(url), **{"model_id": "m", **config})


def _responses(url, **config):
    from strands.models.openai_responses import OpenAIResponsesModel

    return OpenAIResponsesModel(_sdk_arguments(url), **{"model_id": "m", **config})


def _litellm(url, **config):
    from strands.models.litellm import LiteLLMModel

    return LiteLLMModel(_sdk_arguments(url), **{"model_id": "openai/m", **config})


def _llamacpp(url, **config):
    from strands.models.llamacpp import LlamaCppModel

    return LlamaCppModel(url, **config)


def _mistral(url, **config):
    from strands.models.mistral import MistralModel

    return MistralModel("test", client_args={"server_url": url}, **{"model_id": "m", **config})


def _writer(url, **config):
    from strands.models.writer import WriterModel

    return WriterModel(_sdk_arguments(url), **{"model_id": "palmyra-x5", **config})


def _llamaapi(url, **config):
    from strands.models.llamaapi import LlamaAPIModel

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return LlamaAPIModel(client_args=_sdk_arguments(url), **{"model_id": "m", **config})


def _sagemaker(url, payload=None, **config):
    from botocore.config import Config

    from strands.models.sagemaker import SageMakerAIModel

    once = Config(retries={"total_max_attempts": 1})
    with mock.patch.dict(os.environ, AWS_ENDPOINT_URL_SAGEMAKER_RUNTIME=url):
        return SageMakerAIModel({"endpoint_name": "e", **config}, dict(payload or {}), _boto_session(), once)


@functools.cache
def _boto_session():
    import boto3

    return boto3.Session("test", "test", region_name="us-west-2")


@dataclasses.dataclass
class Wire:
    build: Callable[..., Any]
    reply: Callable[[Turn, Request], Reply]

    def answering(self, *turns):
        """Give a server's `respond`, which repeats the last turn. A `Reply` is sent as it is."""
        waiting = list(turns)

        def respond(request):
            turn = waiting.pop(0) if len(waiting) > 1 else waiting[0]
            return turn if isinstance(turn, Reply) else self.reply(turn, request)

        return respond


WIRES = {
    "openai": Wire(_openai, chat_reply),
    "responses": Wire(_responses, responses_reply),
    "litellm": Wire(_litellm, chat_reply),
    "llamacpp": Wire(_llamacpp, chat_reply),
    "mistral": Wire(_mistral, mistral_reply),
    "sagemaker": Wire(_sagemaker, sagemaker_reply),
    "llamaapi": Wire(_llamaapi, llama_reply),
    "writer": Wire(_writer, chat_reply),
}


def tool_names(body):
    return [tool.get("function", tool)["name"] for tool in body.get("tools", ())]


def tool_results(body):
    found = [item["output"] for item in body.get("input", ()) if item.get("type") == "function_call_output"]
    found += [message["content"] for message in body.get("messages", ()) if message["role"] == "tool"]
    return [text if isinstance(text, str) else "".join(part["text"] for part in text) for text in found]


def as_turn(said):
    return Turn(said) if isinstance(said, str) else Turn(calls=[(said.id, said.name, json.dumps(said.input))])
