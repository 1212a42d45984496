"""Reading policies, entities and schemas from the forms in which users give them."""

import json
from pathlib import Path
from typing import Any


def text_of(source: str, suffix: str) -> str:
    """Read the file if `source` has the suffix of one. Otherwise it is the text itself."""
    return _read(source) if source.endswith(suffix) else source


def entities_of(source: list[dict[str, Any]] | str | None) -> list[dict[str, Any]]:
    if isinstance(source, str):
        return entities_of(json.loads(source if source.lstrip().startswith("[") else _read(source)))
    for entity in source or []:
        uid = entity.get("uid", {})
        uid = uid.get("__entity", uid)
        if not (uid.get("type") and uid.get("id")):
            raise ValueError(f"Invalid entity {entity!r}: it needs a uid with type and id")
    return source or []


def _read(path: str) -> str:
    if not Path(path).is_file():
        raise FileNotFoundError(f"Cedar file not found: {path}")
    return Path(path).read_text("utf-8")
