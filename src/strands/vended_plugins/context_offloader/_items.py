"""Items of a tool result as bytes with a content type, and back."""

import json
import re
from typing import Any

from ..._history.content import Block, readable

_WRITTEN = re.compile(
    r"text/.*|application/(json|xml|.*\+xml|(x-)?yaml|toml|sql|graphql|(java|type)script|txt|md|csv|html)"
)


def packed(item: Block) -> tuple[bytes, str] | None:
    """Give None for an item that holds nothing to store, such as a link to a file."""
    match item:
        case {"text": str(text)} if text:
            return text.encode(errors="replace"), "text/plain"
        case {"json": _}:
            return (readable(item) or "").encode(errors="replace"), "application/json"
        case {"image": {"format": form, "source": {"bytes": bytes(data)}}} if data:
            return data, f"image/{form}"
        case {"document": {"format": form, "source": {"bytes": bytes(data)}}} if data:
            return data, f"application/{form}"
    return None


def unpacked(data: bytes, content_type: str, reference: str) -> dict[str, Any]:
    family, _, form = content_type.partition("/")
    if content_type == "application/json":
        return {"json": json.loads(data)}
    if family == "image":
        return {"image": {"format": form, "source": {"bytes": data}}}
    if family == "application":
        # Bedrock refuses document names with dots, slashes or underscores.
        name = re.sub(r"[^A-Za-z0-9]+", "-", reference)
        return {"document": {"format": form, "name": name, "source": {"bytes": data}}}
    return {"text": data.decode(errors="replace")}


def is_written(content_type: str) -> bool:
    """Tell whether content of this type has lines to search."""
    return _WRITTEN.fullmatch(content_type) is not None
