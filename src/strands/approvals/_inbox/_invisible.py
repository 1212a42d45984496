"""Which characters a person cannot see for what they are."""

import re

# Python calls these printable, yet they show as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def is_invisible(char: str) -> bool:
    """Tell whether a character is a control, reorders text, is an unusual space, or shows as nothing."""
    return not char.isprintable() or _BLANK.match(char) is not None
