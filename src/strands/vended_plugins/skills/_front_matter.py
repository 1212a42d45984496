"""The two parts of a SKILL.md: a YAML header between `---` lines, and the instructions."""

import json
import re
from typing import Any

_FENCE = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
# A top-level value that is not quoted, a block or a collection, with the indented lines that continue it.
_BARE_VALUE = re.compile(r"^([\w-]+):[^\S\n]+([^\s\"'|>\[{].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)


def split_front_matter(content: str) -> tuple[dict[str, Any], str]:
    """Return the header's fields and the text below it."""
    text = re.sub(r"\r\n?", "\n", content.lstrip("\ufeff"))
    opening = _FENCE.match(stripped := text.lstrip())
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

    try:
        fields = yaml.safe_load(header)
    except yaml.YAMLError:
        fields = None
    try:
        if not isinstance(fields, dict):
            fields = yaml.safe_load(_BARE_VALUE.sub(_quoted_if_needed, header))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"The skill's header is not valid YAML{place}: {getattr(error, 'problem', error)}") from None
    if fields is not None and not isinstance(fields, dict):
        raise ValueError("The skill's header must be lines of `key: value`, with a space after each colon")
    return fields or {}


def _quoted_if_needed(line: re.Match[str]) -> str:
    """Mend what people write in prose and YAML forbids, such as `description: Use when: ...`."""
    key, value = line[1], " ".join(line[2].split())
    if re.search(r":( |$)|^[`@*%]", value):
        value = json.dumps(value, ensure_ascii=False)
    return f"{key}: {value}" + "\n" * line[2].count("\n")
