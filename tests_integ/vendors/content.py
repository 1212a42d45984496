"""Conversation pieces that the cases of all three vendors share."""

from typing import Any

from pydantic import BaseModel, Field


class Parcel(BaseModel):
    """A parcel to ship."""

    city: str
    kilos: int = Field(ge=1)


class Labels(BaseModel):
    """Free-form labels."""

    values: dict[str, str]


def user(*blocks):
    return {"role": "user", "content": [{"text": b} if isinstance(b, str) else b for b in blocks]}


def assistant(*blocks):
    return {**user(*blocks), "role": "assistant"}


def spec(name: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"name": name, "description": f"Runs {name}.", "inputSchema": {"json": schema}}


def use(call_id, name="weather", **extra):
    return {"toolUse": {"toolUseId": call_id, "name": name, "input": {"city": "Malmö"}, **extra}}


def result(call_id, *content, status="success"):
    return {"toolResult": {"toolUseId": call_id, "status": status, "content": list(content)}}


def media(kind, file_format, data=b"\x01\x02", **extra):
    return {kind: {"format": file_format, "source": {"bytes": data}, **extra}}


def point(ttl=None):
    return {"cachePoint": {"type": "default", **({"ttl": ttl} if ttl else {})}}


def thought(text, signature=None):
    return {"reasoningContent": {"reasoningText": {"text": text, **({"signature": signature} if signature else {})}}}


TOOLS = [spec("weather"), spec("tides")]
PNG = media("image", "png")
PDF = media("document", "pdf", name="invoice")
IN_S3 = {"image": {"format": "png", "source": {"location": {"type": "s3", "uri": "s3://bucket/key"}}}}
CITED = {"citationsContent": {"citations": [{"title": "Almanac"}], "content": [{"text": "Rain "}, {"text": "falls."}]}}
PARALLEL_CALLS = [
    user("Weather and tides?"),
    assistant("Checking.", use("a"), use("b", "tides")),
    user(result("a", {"json": {"sky": "grå"}}), result("b", {"text": "no gauge"}, status="error"), "Go on."),
]
ODD_BLOCKS = {
    "audio": media("audio", "mp3"),
    "video": media("video", "mp4"),
    "guard": {"guardContent": {"text": {"text": "check me"}}},
    "search result": {"searchResult": {"source": "wiki", "title": "Rain", "content": [{"text": "wet"}]}},
    "citations": CITED,
    "summary": {"summary": {"text": "So far"}},
    "injected": {"injected": {"text": "It is noon", "source": "clock"}},
    "cache point": point(),
    "redacted reasoning": {"reasoningContent": {"redactedContent": b"\x00hidden"}},
    "unsigned reasoning": thought("hm"),
    "signed reasoning": thought("hm", "c2ln"),
    "document": PDF,
    "stored image": IN_S3,
    "unknown": {"hologram": {}},
}
ODD_RESULTS = {
    "nothing": [],
    "media": [PNG, PNG, {"text": "two"}],
    "documents": [PDF, PDF],
    "stored image": [IN_S3, {"text": "left"}],
    "video": [ODD_BLOCKS["video"], {"text": "left"}],
    "search result": [ODD_BLOCKS["search result"]],
}
