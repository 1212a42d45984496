"""The forms of interrupt ids, which are upstream's."""

import functools


@functools.lru_cache(maxsize=256)
def name_hash(name: str) -> str:
    import uuid  # Slow to import, and most runs never ask.

    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def question_id(kind: str, subject: str | None, name: str) -> str:
    """`subject` is the id of the tool call, or the hashed id of the node."""
    return ":".join(part for part in ("v1", kind, subject, name_hash(name)) if part is not None)


def child_prefix(tool_use_id: str) -> str:
    from urllib.parse import quote

    return f"v1:agent_as_tool:{quote(tool_use_id, safe='', errors='backslashreplace')}:"
