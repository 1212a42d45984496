"""Making text from models and tools show as what it is."""

import json
import re

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Python calls these printable, yet they show as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def is_invisible(char: str) -> bool:
    """Tell whether a character is a control, reorders text, is an unusual space, or shows as nothing."""
    return not char.isprintable() or _BLANK.match(char) is not None


def plain(text: str) -> str:
    """Spell out, as JSON would, each character that moves the cursor, reorders text or cannot be seen."""
    return _NOT_PLAIN_ASCII.sub(_spelt, text)


def _spelt(match: re.Match[str]) -> str:
    char = match[0]
    return json.dumps(char)[1:-1] if is_invisible(char) else char
