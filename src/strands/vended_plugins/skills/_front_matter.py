"""The two parts of a SKILL.md: a YAML header between `---` lines, and the instructions.

People write prose in the header without thinking of YAML. A value that YAML would refuse or cut short is put in quotes
before the header is parsed.
"""

import json
import logging
import re
from collections import Counter
from typing import Any

logger = logging.getLogger(__name__)

_FENCE = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
# A top-level key, and its value up to the next such key or the next line that is only a comment.
_ENTRY = re.compile(r"^(?P<key>[\w-]+):(?!\S)(?P<value>.*(?:\n(?![\w-]+:(?!\S)|#).*)*)", re.MULTILINE)
_PROSE_FIELDS = ("description", "compatibility", "license")
_COLLECTION_FIELDS = ("metadata", "allowed-tools", "allowed_tools")
_INVALID = object()


def split_front_matter(content: str) -> tuple[dict[str, Any], str]:
    """Return the header's fields and the text below it."""
    text = re.sub(r"\r\n?", "\n", content.lstrip("\ufeff"))
    stripped = text.lstrip()
    opening = _FENCE.match(stripped)
    if opening is None:
        raise ValueError("A skill must start with --- on a line of its own, followed by its name and description")
    closing = _FENCE.search(stripped, opening.end())
    if closing is None:
        raise ValueError("The skill's header is missing closing ---; put one on its own line above the instructions")
    # Blank lines in the place of what was skipped keep YAML's line numbers those of the file.
    skipped = "\n" * text.count("\n", 0, len(text) - len(stripped))
    return _fields(skipped + stripped[opening.end() : closing.start()]), stripped[closing.end() :].strip()


def _fields(header: str) -> dict[str, Any]:
    import yaml  # type: ignore[import-untyped, unused-ignore]

    is_valid = isinstance(_parsed(header), dict)
    mended = _ENTRY.sub(lambda entry: _mended(entry, header_is_valid=is_valid), header)
    try:
        fields = yaml.safe_load(mended)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"The skill's header is not valid YAML{place}: {getattr(error, 'problem', error)}") from None
    if fields is None:
        return {}
    if not isinstance(fields, dict):
        raise ValueError("The skill's header must be lines of `key: value`, with a space after each colon")
    for key, count in Counter(entry["key"] for entry in _ENTRY.finditer(header)).items():
        if count > 1:
            logger.warning("the skill %r has %d %r fields, and only the last is read", fields.get("name"), count, key)
    return fields


def _parsed(text: str) -> Any:
    import yaml  # type: ignore[import-untyped, unused-ignore]

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):  # A date that does not exist is a ValueError.
        return _INVALID


def _mended(entry: re.Match[str], *, header_is_valid: bool) -> str:
    """Give an entry as YAML that means what its author meant, on as many lines as before."""
    key = entry["key"]
    value = re.sub(r"^[^\S\n]+", " ", entry["value"])  # YAML takes only a plain space after the colon.
    written = f"{key}:{value}"
    parsed = _parsed(written)
    if parsed is _INVALID:
        # In a valid header, an entry that fails alone refers to an anchor in another entry.
        is_prose = not header_is_valid and not _is_meant_as_yaml(key, value)
    else:
        is_prose = key in _PROSE_FIELDS and _is_misread(key, value, parsed[key])
    if not is_prose:
        return written
    return f"{key}: {json.dumps(' '.join(value.split()), ensure_ascii=False)}" + "\n" * value.count("\n")


def _is_meant_as_yaml(key: str, value: str) -> bool:
    """Tell whether a faulty value is a block or a collection. Reading that as text would hide the fault."""
    first_line = value.partition("\n")[0].strip()
    if re.fullmatch(r"[|>][-+\d]*", first_line):
        return True
    if key in _COLLECTION_FIELDS and first_line.startswith(("[", "{")):
        return True
    return not first_line and key not in _PROSE_FIELDS


def _is_misread(key: str, value: str, parsed: Any) -> bool:
    """Tell whether YAML takes prose for something else: a mapping because of a colon, or a comment because of a #."""
    text = value.strip()
    if text.startswith(('"', "'", "|", ">", "{")):
        return False
    if isinstance(parsed, dict):
        return True
    if re.search(r"\s#\S", value):  # As in "issue #12" or "the #general channel".
        return True
    if comment := re.search(r"\s(#.*)", value):
        logger.warning("%r in a skill's %s is a YAML comment. To keep it, put the value in quotes", comment[1], key)
    return False
