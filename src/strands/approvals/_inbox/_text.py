"""Showing stored values so that a person sees all that is in them."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from typing import Any

from markupsafe import Markup, escape

from .._plain_text import is_invisible

_NOT_ORDINARY = re.compile(r"[^ -~\n\t]")  # Line breaks and tabs show as themselves.
_LOOKS_LIKE_NO_TEXT = re.compile(r"-?[\d.]+|true|false|null|\s.*|.*\s", re.DOTALL)
_THOUSANDS = re.compile(r"(?<=\d)(?=(\d{3})+$)")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def _replace_invisible(text: str, spell: Callable[[str], str]) -> str:
    return _NOT_ORDINARY.sub(lambda found: spell(found[0]) if is_invisible(found[0]) else found[0], text)


def has_invisible(text: str) -> bool:
    return any(map(is_invisible, _NOT_ORDINARY.findall(text)))


def spelled_out(text: str) -> str:
    return _replace_invisible(text, lambda char: f"[U+{ord(char):04X}]")


def finalize(value: Any) -> Any:
    """Jinja passes all that a template prints through this, so that no template can forget it."""
    return spelled_out(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def marked(text: Any) -> Markup:
    """Highlight invisible characters, and keep right-to-left text from reordering what stands around it."""
    inner = _replace_invisible(str(escape(text)), lambda char: f'<mark title="Invisible">U+{ord(char):04X}</mark>')
    return Markup(f"<bdi>{inner}</bdi>")


def as_json(value: Any, indent: int | None = None) -> str:
    """Give JSON in which every invisible character is an escape, so that it reads back as the same value."""
    return _replace_invisible(json.dumps(value, ensure_ascii=False, indent=indent), lambda char: json.dumps(char)[1:-1])


def scalar(value: Any) -> Markup:
    """Show a value that has no parts. Text gets quotes where it could pass for a number, or has spaces at its ends."""
    if isinstance(value, str) and value:
        return marked(f"“{value}”" if _LOOKS_LIKE_NO_TEXT.fullmatch(value) else value)
    if isinstance(value, bool):
        return Markup('<span class="keyword">{}</span>').format("Yes" if value else "No")
    if isinstance(value, (int, float)):
        # The style sheet leaves a gap at each <i>, so that thousands stand apart while the text stays exact.
        whole, point, fraction = json.dumps(value).partition(".")
        grouped = _THOUSANDS.sub("<i></i>", whole) if len(whole) > 4 else whole
        return Markup(f'<span class="number">{grouped}{point}{fraction}</span>')
    return Markup('<span class="keyword">{}</span>').format("None" if value is None else "Empty")


def words(value: Any) -> str:
    """Show a value where no markup can go, such as in the option of a list."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value if isinstance(value, str) else as_json(value)


def brief(value: Any, length: int = 70) -> str:
    """Shorten a value for a list. No page on which a person answers uses this."""
    text = " ".join(words(value).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def label(name: str) -> str:
    """Make "Order id" of "order_id". Any other kind of name stays as it is."""
    is_snake_case = re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name)
    return name.replace("_", " ").capitalize() if is_snake_case else name


def labels_for(names: Iterable[str]) -> dict[str, str]:
    """Label the fields of one object. If two would get the same label, all keep their real names."""
    labels = {name: label(name) for name in names}
    return labels if len(set(labels.values())) == len(labels) else {name: name for name in labels}


def matches(search: str, *values: Any) -> bool:
    """Tell whether each word of a search occurs somewhere in these values, in any case."""
    wanted = search.casefold().split()
    text = " ".join(_leaves(values)).casefold() if wanted else ""
    return all(word in text for word in wanted)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list, tuple)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    elif value is not None:
        yield str(value)


def utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)


def moment(seconds: float) -> Markup:
    """The page's script puts this into the reader's time zone."""
    when = utc(seconds)
    element = Markup('<time datetime="{}">{}</time>')
    return element.format(when.isoformat(timespec="seconds"), when.strftime("%d %b %Y, %H:%M UTC"))


def distance(seconds: float) -> str:
    """Say how far a time is from now. It rounds down, so that nobody counts on time that is not left."""
    span = abs(seconds - time.time())
    for unit, size in _UNITS:
        count = int(span // size)
        if count >= 2:
            return f"{count} {unit}s"
    return "1 minute" if span >= 60 else "under a minute"


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (as_json, brief, distance, label, labels_for, marked, moment, scalar, words)
}
