"""An agent from a JSON file or a dict."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from jsonschema import Draft7Validator

from ..tools._text_file import decode_text

if TYPE_CHECKING:
    from ..agent.agent import Agent

_OPTIONAL_TEXT = {"type": ["string", "null"], "default": None}

AGENT_CONFIG_SCHEMA: dict[str, Any] = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "name": _OPTIONAL_TEXT,
        "model": _OPTIONAL_TEXT,
        "prompt": _OPTIONAL_TEXT,
        "tools": {"type": "array", "items": {"type": "string"}, "default": []},
    },
}


def config_to_agent(config: str | os.PathLike[str] | dict[str, Any], **kwargs: Any) -> "Agent":
    """Build an agent from the keys `name`, `model` (a Bedrock model id), `prompt` and `tools` (paths or modules).

    Args:
        config: The settings, or the path or `file://` URL of a JSON file that holds them.
        **kwargs: Further arguments for `Agent`, which win over the settings.

    Raises:
        FileNotFoundError: There is no such file.
        ValueError: The settings are not valid, or a tool cannot be loaded.
    """
    from ..agent.agent import Agent

    if not isinstance(config, (str, os.PathLike, dict)):
        raise ValueError(f"Config must be a file path string or dictionary, not {type(config).__name__}")
    settings = config if isinstance(config, dict) else _read(_locate(os.fspath(config)))
    for fault in Draft7Validator(AGENT_CONFIG_SCHEMA).iter_errors(settings):
        place = " -> ".join(map(str, fault.absolute_path))
        advice = "" if place else f". Give an object with any of: {', '.join(AGENT_CONFIG_SCHEMA['properties'])}"
        raise ValueError(f"Configuration validation error at {place or 'root'}: {fault.message}{advice}")

    arguments = {"system_prompt" if key == "prompt" else key: value for key, value in settings.items()}
    return Agent(**{key: value for key, value in arguments.items() if value is not None} | kwargs)


def _locate(given: str) -> Path:
    written = given.removeprefix("file://")
    candidates = [written, os.path.expanduser(written)]
    if written != given:  # `Path.as_uri` escapes spaces and accents, and puts a slash before a Windows drive.
        candidates.append(unquote(written).removeprefix("/" if os.name == "nt" else ""))
    for candidate in candidates:
        if os.path.exists(candidate):
            return Path(candidate)
    raise FileNotFoundError(f"Configuration file not found: {written}")


def _read(path: Path) -> Any:
    text = decode_text(path.read_bytes(), path)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"{path} is not valid JSON, which has double quotes and no comments or trailing commas. {error.msg}"
        raise json.JSONDecodeError(problem if text.strip() else f"{path} is empty", text, error.pos) from None
