"""Messages in the form that Converse takes. It refuses any field that it does not know."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from ...types.content import Messages
from .._blocks import log_left_out
from .._mending.blocks import FAILED
from .dialect import Dialect

logger = logging.getLogger("strands.models.bedrock")

Block = dict[str, Any]
WireMessage = dict[str, Any]

_THREE_GP = ("3gp", "3gpp", "3g2")
_TOO_NEW = "left out a block that this boto3 is too old to read"

# The reasons why blocks were left out of the messages that are being written, with their counts.
_skipped = ContextVar["Counter[str] | None"]("strands_skipped_blocks", default=None)

FormatBlock = Callable[[Any], Block | None]


def write_messages(messages: Messages, format_block: FormatBlock) -> list[WireMessage]:
    """Give new dicts and lists, which the caller may change. A message that is left empty is dropped."""
    skipped: Counter[str] = Counter()
    token = _skipped.set(skipped)
    try:
        written = []
        for message in messages:
            content = []
            for block in message["content"]:
                if "SDK_UNKNOWN_MEMBER" in block:
                    _skip(_TOO_NEW)
                elif formatted := format_block(block):
                    content.append(formatted)
            if content:
                written.append({"role": message["role"], "content": content})
    finally:
        _skipped.reset(token)
    log_left_out(logger, skipped)
    return written


def _skip(reason: str) -> None:
    skipped = _skipped.get()
    if skipped is None:
        log_left_out(logger, {reason: 1})
    else:
        skipped[reason] += 1


class BlockWriter:
    """Writes single content blocks for one model id."""

    def __init__(self, dialect: Dialect, with_status: bool) -> None:
        self._dialect = dialect
        self._with_status = with_status
        # A writer gives the body of its kind of block, or None to leave the block out.
        self._writers: dict[str, Callable[[Any], Any]] = {
            "cachePoint": lambda point: _fields(point, "type", filled=("ttl",)),
            "text": lambda text: text,
            "toolUse": _tool_use,
            "reasoningContent": self._reasoning,
            "image": self._media,
            "audio": self._media,
            "video": self._video,
            "document": self._document,
            "guardContent": _guarded,
            "searchResult": _search_result,
            "citationsContent": _cited,
            "injected": lambda _: _skip("left out an injected block, which Bedrock cannot take"),
            "SDK_UNKNOWN_MEMBER": lambda _: _skip(_TOO_NEW),
        }

    def write(self, block: Mapping[str, Any], format_item: FormatBlock) -> Block | None:
        """Give None for a block that is left out. `format_item` writes the blocks within a tool result."""
        for kind in block:
            if kind == "toolResult":
                return {kind: self._tool_result(block[kind], format_item)}
            if writer := self._writers.get(kind):
                body = writer(block[kind])
                return None if body is None else {kind: body}
        kinds = ", ".join(map(str, block))
        raise TypeError(f"content_type=<{kinds}> | unsupported type. Bedrock has no such content block.")

    def _tool_result(self, result: Mapping[str, Any], format_item: FormatBlock) -> Block:
        items = []
        for item in result["content"] or ():
            if formatted := self._json_item(item["json"]) if "json" in item else format_item(item):
                items.append(formatted)
        # Some models refuse a result with no items.
        written = {"toolUseId": result["toolUseId"], "content": items or [{"text": ""}]}
        if self._with_status and result.get("status") is not None:
            written["status"] = result["status"]
        elif result.get("status") == "error" and written["content"] == [{"text": ""}]:
            written["content"] = [{"text": FAILED}]  # With no status and no words, it would pass for a success.
        return written

    def _json_item(self, value: Any) -> Block:
        if self._dialect.misreads_json:
            return {"text": json.dumps(value)}
        # Bedrock takes only an object here.
        return {"json": _without_blank_keys(value if isinstance(value, dict) else {"$value": value})}

    def _reasoning(self, reasoning: Mapping[str, Any]) -> Block | None:
        if not self._dialect.takes_reasoning(reasoning):
            logger.debug("left out reasoning that %s would refuse", self._dialect.model_id)
            return None
        written = _fields(reasoning, "redactedContent")
        if "reasoningText" in reasoning:
            written["reasoningText"] = _fields(reasoning["reasoningText"], "text", filled=("signature",))
        return written or None

    def _media(self, media: Mapping[str, Any]) -> Block | None:
        source = media["source"]
        if "location" in source:
            if source["location"]["type"] != "s3":
                _skip("left out media stored elsewhere than in S3, which Bedrock cannot fetch")
                return None
            source = {"s3Location": _fields(source["location"], "uri", filled=("bucketOwner",))}
        return {**_fields(media, "format"), "source": _fields(source, "bytes", "s3Location", "text", "content")}

    def _video(self, video: Mapping[str, Any]) -> Block | None:
        return self._media({**video, "format": "three_gp"} if video.get("format") in _THREE_GP else video)

    def _document(self, document: Mapping[str, Any]) -> Block | None:
        written = self._media(document)
        return written and written | _fields(document, "name", "context") | _citation_switch(document)


@lru_cache(maxsize=64)
def block_writer(model_id: str, include_status: bool | str | None) -> BlockWriter:
    """Give the writer for a model id and its `include_tool_result_status` setting."""
    dialect = Dialect(model_id)
    return BlockWriter(dialect, dialect.sends_status(include_status))


def _fields(source: Mapping[str, Any], *names: str, filled: tuple[str, ...] = ()) -> Block:
    """Pick the named fields that are not None, and those of `filled` that are not empty either."""
    picked = {name: source[name] for name in names if source.get(name) is not None}
    return picked | {name: source[name] for name in filled if source.get(name)}


def _tool_use(call: Mapping[str, Any]) -> Block:
    arguments = call.get("input")
    arguments = _without_blank_keys(arguments) if isinstance(arguments, dict) else {}
    return {"toolUseId": call["toolUseId"], "name": call["name"], "input": arguments}


def _without_blank_keys(value: Any) -> Any:
    """A model may write a blank key, but Bedrock then refuses every request that holds it."""
    if isinstance(value, list):
        return list(map(_without_blank_keys, value))
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if str(key).strip():  # A key such as 404 is sent as "404", as in any JSON.
            kept[key] = item if type(item) is str else _without_blank_keys(item)
    return kept


def _guarded(guarded: Mapping[str, Any]) -> Block:
    if "image" in guarded:
        return {"image": _fields(guarded["image"], "format", "source")}
    return {"text": _fields(guarded["text"], "text", "qualifiers")}


def _texts(items: Iterable[Mapping[str, Any]]) -> list[Block]:
    return [{"text": item["text"]} for item in items if "text" in item]


def _citation_switch(source: Mapping[str, Any]) -> Block:
    switch = source.get("citations")
    return {"citations": {"enabled": switch["enabled"]}} if switch else {}


def _search_result(hit: Mapping[str, Any]) -> Block:
    return {**_fields(hit, "source", "title"), "content": _texts(hit["content"]), **_citation_switch(hit)}


def _cited(passage: Mapping[str, Any]) -> Block:
    written: Block = {}
    if "citations" in passage:
        written["citations"] = [_citation(citation) for citation in passage["citations"]]
    if passage.get("content"):
        written["content"] = _texts(passage["content"])
    return written


def _citation(citation: Mapping[str, Any]) -> Block:
    quotes = _texts(citation.get("sourceContent") or ())
    return _fields(citation, "location", "title", filled=("source",)) | ({"sourceContent": quotes} if quotes else {})
