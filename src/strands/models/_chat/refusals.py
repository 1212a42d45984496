"""Changes to a Chat Completions request that some servers insist on and others do not want.

Many servers speak this API, and nothing says which one is at the other end. So a change is first made when a refusal
asks for it. Each one returns a new request, leaves the history alone, and changes nothing when it is made twice.
"""

import base64
import hashlib
import logging
import re
from collections.abc import Callable
from functools import partial

from ...types.content import Messages
from .._claude import EDITED_HISTORY_REFUSAL
from .._remedies import Remedy
from .content import Block, Json, text_part, thinking_part
from .steps import field, text_field

logger = logging.getLogger(__name__)

_ACKNOWLEDGEMENT = "Noted."
_MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")
_OPENAI_ID = re.compile(r".{1,40}")
_PDF = ("data:application/pdf",)
_TEXT_TYPES = ("data:text/", "data:application/json", "data:application/xml")


def chat_remedies(history: Messages) -> list[Remedy[Json]]:
    """Give the remedies for a request that was written from `history`."""
    sending_reasoning = partial(_with_reasoning, history=history)
    return [*_REMEDIES, *_for_each("with its reasoning", sending_reasoning, *_REASONING_REFUSALS)]


def stand_in_id(call_id: str) -> str:
    """Give an id that every server takes. It is the same in each request, so that cached prefixes stay valid."""
    digest = base64.b64encode(hashlib.sha256(call_id.encode()).digest()).decode()
    return re.sub(r"[+/]", "", digest)[:9]


def with_mistral_ids(request: Json) -> Json:
    return _with_ids_like(_MISTRAL_ID, request)


def _with_short_ids(request: Json) -> Json:
    return _with_ids_like(_OPENAI_ID, request)


def with_a_reply_to_each_result(request: Json) -> Json:
    """Mistral's models take no user message right behind a tool's, which is how an abandoned turn goes on."""
    messages: list[Json] = []
    for message in request["messages"]:
        if message["role"] == "user" and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": _ACKNOWLEDGEMENT})
        messages.append(message)
    return {**request, "messages": messages}


def _with_reasoning(request: Json, history: Messages) -> Json:
    """DeepSeek and Kimi want each answer's reasoning back. Where there was none, Kimi takes a space but not ""."""

    def mended(message: Json, thoughts: list[Json]) -> Json:
        return {"reasoning_content": "".join(thought.get("text", "") for thought in thoughts) or " ", **message}

    return _with_each_answer(mended, request, history)


def with_thinking_blocks(request: Json, history: Messages) -> Json:
    """Claude wants its signed thoughts back with the results of its calls. LiteLLM takes them in this field."""

    def mended(message: Json, thoughts: list[Json]) -> Json:
        signed = [thinking_part({"reasoningText": thought}) for thought in thoughts if thought.get("signature")]
        return {"thinking_blocks": signed, **message} if signed else message

    return _with_each_answer(mended, request, history)


def _without_signatures(request: Json) -> Json:
    """A history that began on Gemini has signatures in a field that strict servers do not know."""

    def mended(message: Json) -> Json:
        return _with_each_call(lambda call: {k: v for k, v in call.items() if k != "extra_content"}, message)

    return _with_each("assistant", mended, request)


def _without_empty_tools(request: Json) -> Json:
    if request.get("tools"):
        return request
    return {name: value for name, value in request.items() if name not in ("tools", "tool_choice")}


def _without_thinking_blocks(request: Json) -> Json:
    def mended(message: Json) -> Json:
        return {name: value for name, value in message.items() if name != "thinking_blocks"}

    return _with_each("assistant", mended, request)


def _with_each(role: str, change: Callable[[Json], Json], request: Json) -> Json:
    return {**request, "messages": [change(each) if each["role"] == role else each for each in request["messages"]]}


def _with_each_call(change: Callable[[Json], Json], message: Json) -> Json:
    if not message.get("tool_calls"):
        return message
    return {**message, "tool_calls": [change(call) for call in message["tool_calls"]]}


def _with_ids_like(allowed: re.Pattern[str], request: Json) -> Json:
    def fitted(holder: Json, name: str) -> Json:
        return holder if allowed.fullmatch(holder[name]) else {**holder, name: stand_in_id(holder[name])}

    request = _with_each("assistant", lambda answer: _with_each_call(lambda call: fitted(call, "id"), answer), request)
    return _with_each("tool", lambda result: fitted(result, "tool_call_id"), request)


def _is_said(block: Block) -> bool:
    return "reasoningContent" not in block and "cachePoint" not in block


def _with_each_answer(change: Callable[[Json, list[Json]], Json], request: Json, history: Messages) -> Json:
    """Change each assistant message, given the thoughts that the history holds for it."""
    answers = [message["content"] for message in history if message["role"] == "assistant"]
    sent = (blocks for blocks in answers if any(map(_is_said, blocks)))

    def changed(message: Json) -> Json:
        if message.get("content") == _ACKNOWLEDGEMENT:
            return change(message, [])
        thoughts = [field(block, "reasoningContent", "reasoningText") for block in next(sent, ())]
        return change(message, [thought for thought in thoughts if thought])

    return _with_each("assistant", changed, request)


def _with_files_as_text(request: Json, kept: tuple[str, ...]) -> Json:
    def as_text(part: Json) -> Json:
        url = text_field(part, "file", "file_data")
        if not url or url.startswith(kept):
            return part
        name = field(part, "file", "filename")
        if url.startswith(_TEXT_TYPES):
            text = base64.b64decode(url.partition(",")[2]).decode(errors="replace")
            return text_part(f"[Document {name}]\n{text}")
        logger.warning("The server cannot read the document %r: a note was sent instead.", name)
        return text_part(f"[The document {name} cannot be shown here.]")

    def mended(message: Json) -> Json:
        content = message.get("content")
        return {**message, "content": [as_text(part) for part in content]} if isinstance(content, list) else message

    return _with_each("tool", mended, _with_each("user", mended, request))


def _for_each(name: str, change: Callable[[Json], Json], *refusals: str) -> list[Remedy[Json]]:
    """Servers word the same refusal differently."""
    return [Remedy(name, refusal, change) for refusal in refusals]


_REASONING_REFUSALS = ("Missing `reasoning_content`", "reasoning_content is missing", "must be passed back")
_REMEDIES = [
    *_for_each("with Mistral's ids", with_mistral_ids, "with a length of 9", "IDs should be alphanumeric"),
    *_for_each("with shorter ids", _with_short_ids, "string too long"),
    *_for_each("with a reply to each result", with_a_reply_to_each_result, "Unexpected role "),
    *_for_each("without signatures", _without_signatures, "extra_content"),
    *_for_each("without thinking", _without_thinking_blocks, EDITED_HISTORY_REFUSAL, "Invalid `signature`"),
    *_for_each("without a list of tools", _without_empty_tools, "empty array", "[] is too short"),
    *_for_each("with only PDF files", partial(_with_files_as_text, kept=_PDF), "application/pdf MIME type"),
    *_for_each(
        "without files",
        partial(_with_files_as_text, kept=()),
        "unsupported content[].type",
        "unknown variant `file`",
        "Unknown part type: file",
    ),
]
