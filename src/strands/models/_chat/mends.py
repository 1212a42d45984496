"""Changes to a Chat Completions request that some servers insist on and others do not want.

Many servers speak this API, and nothing says which one is at the other end. So a mend is first made when a refusal
asks for it. Each mend returns a new request, leaves the history alone, and changes nothing when it is made twice.
"""

import base64
import hashlib
import logging
import re
from collections.abc import Callable
from typing import NamedTuple

from ...types.content import Messages
from .content import Block, Json, text_part, thinking_part
from .steps import field, text_field

logger = logging.getLogger(__name__)

_ACKNOWLEDGEMENT = "Noted."
_MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")
_OPENAI_ID = re.compile(r".{1,40}")
_TEXT_TYPES = ("data:text/", "data:application/json", "data:application/xml")


class Mend(NamedTuple):
    """The words of a refusal, as a pattern, and the change that answers it."""

    refusal: str
    apply: Callable[[Json, Messages], Json]


def stand_in_id(call_id: str) -> str:
    """Give an id that every server takes. It is the same in each request, so that cached prefixes stay valid."""
    digest = base64.b64encode(hashlib.sha256(call_id.encode()).digest()).decode()
    return re.sub(r"[+/]", "", digest)[:9]


def with_mistral_ids(request: Json, history: Messages) -> Json:
    return _with_ids_like(_MISTRAL_ID, request)


def with_short_ids(request: Json, history: Messages) -> Json:
    return _with_ids_like(_OPENAI_ID, request)


def with_a_reply_to_each_result(request: Json, history: Messages) -> Json:
    """Mistral's models take no user message right behind a tool's, which is how an abandoned turn goes on."""
    messages: list[Json] = []
    for message in request["messages"]:
        if message["role"] == "user" and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": _ACKNOWLEDGEMENT})
        messages.append(message)
    return {**request, "messages": messages}


def with_reasoning(request: Json, history: Messages) -> Json:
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


def without_signatures(request: Json, history: Messages) -> Json:
    """A history that began on Gemini has signatures in a field that strict servers do not know."""

    def mended(message: Json) -> Json:
        return _with_each_call(lambda call: {k: v for k, v in call.items() if k != "extra_content"}, message)

    return _with_each("assistant", mended, request)


def without_empty_tools(request: Json, history: Messages) -> Json:
    if request.get("tools"):
        return request
    return {name: value for name, value in request.items() if name not in ("tools", "tool_choice")}


def with_only_pdf_files(request: Json, history: Messages) -> Json:
    return _with_files_as_text(request, kept=("data:application/pdf",))


def without_files(request: Json, history: Messages) -> Json:
    return _with_files_as_text(request, kept=())


CHAT_MENDS = (
    Mend(r"Tool call id was .* length of 9|Tool call IDs should be alphanumeric", with_mistral_ids),
    Mend(r"id\W+ string too long", with_short_ids),
    Mend(r"Unexpected role \W*user\W* after role \W*tool", with_a_reply_to_each_result),
    Mend(r"Missing \W?reasoning_content|reasoning_content.{0,30} (is missing|must be passed back)", with_reasoning),
    Mend(r"extra_content", without_signatures),
    Mend(r"tools.{0,30}empty array|\[\] is too short", without_empty_tools),
    Mend(r"application/pdf MIME type", with_only_pdf_files),
    Mend(r"unsupported content\[\]\.type|(unknown variant|Invalid value:|Unknown part type:) \W*file\b", without_files),
)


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
