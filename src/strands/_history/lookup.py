"""Reading part of a stored text, for the tools that fetch offloaded content. The arguments come from a model."""

import re
from collections.abc import Iterable, Iterator

from typing_extensions import TypedDict

DEFAULT_CONTEXT_LINES = 5

# `re` cannot be interrupted, so it gets short stretches of a line, and no pattern of a kind that is known to explode.
_STRETCH, _OVERLAP = 400, 100
_LONGEST_PATTERN = 200
_MOST_REPEATS, _MOST_WILDCARDS = 4, 2
_LONG_LINE = 2000


class LineRange(TypedDict):
    """Lines from `start` to `end`, both included. The first line is 1."""

    start: int
    end: int


def look_up(text: str, pattern: str | None, line_range: LineRange | None, context_lines: int | None, limit: int) -> str:
    """Give numbered lines, about `limit` characters at most: those around the matches, or else the whole range.

    Raises:
        ValueError: The range is not in the text.
    """
    lines = text.split("\n")
    scope = _scope(line_range, len(lines))
    where = f"{scope.start + 1}-{scope.stop} of {len(lines)}"
    if not pattern:
        return _page(f"[Lines {where}]", (f"  {at + 1}| {lines[at]}" for at in scope), limit)

    regex, manner = _compile(pattern)
    hits = {at: column for at in scope if (column := _find(regex, lines[at])) is not None}
    if not hits:
        return f"No matches found for {pattern!r}{manner} in lines {where}."
    reach = max(DEFAULT_CONTEXT_LINES if context_lines is None else context_lines, 0)
    title = f"[{len(hits)} match{'es' * (len(hits) > 1)} for {pattern!r}{manner} in lines {where}]"
    return _page(title, _around(lines, hits, reach, scope), limit)


def _scope(line_range: LineRange | None, size: int) -> range:
    if line_range is None:
        return range(size)
    start, end = line_range["start"], line_range["end"]
    if not 1 <= start <= min(end, size):
        raise ValueError(f"line_range {start}-{end} is empty: the content has lines 1-{size}")
    return range(start - 1, min(end, size))


def _compile(pattern: str) -> tuple[re.Pattern[str], str]:
    bare = re.sub(r"\\.|\[[^]]*]", "x", pattern)
    tame = (
        len(pattern) <= _LONGEST_PATTERN
        and not re.search(r"\)[*+{]", bare)
        and len(re.findall(r"\.[*+{]", bare)) <= _MOST_WILDCARDS
        and all(len(re.findall(r"[*+{]", branch)) <= _MOST_REPEATS for branch in bare.split("|"))
    )
    try:
        if tame:
            return re.compile(pattern), ""
    except (re.error, OverflowError):
        pass
    return re.compile(re.escape(pattern)), " (taken as plain text)"


def _find(regex: re.Pattern[str], line: str) -> int | None:
    for start in range(0, len(line) or 1, _STRETCH - _OVERLAP):
        # A match that ends where the stretch does may owe that to `$`; the next stretch settles it.
        found = regex.search(line, start, end := start + _STRETCH)
        if found and (found.end() < end or end >= len(line) or "$" not in regex.pattern):
            return found.start()
    return None


def _around(lines: list[str], hits: dict[int, int], reach: int, scope: range) -> Iterator[str]:
    shown_until = scope.start
    for order, hit in enumerate(hits):
        first = max(hit - reach, shown_until)
        if order and first > shown_until:
            yield "---"
        shown_until = min(hit + reach + 1, scope.stop)
        for at in range(first, shown_until):
            yield f"{'>' if at in hits else ' '} {at + 1}| {_near(lines[at], hits.get(at, 0))}"


def _near(line: str, column: int) -> str:
    """Cut a very long line, such as minified JSON, down to the surroundings of its match."""
    if len(line) <= _LONG_LINE:
        return line
    start = max(column - _STRETCH, 0)
    return f"{'...' * (start > 0)}{line[start : column + _STRETCH]}..."


def _page(title: str, rows: Iterable[str], limit: int) -> str:
    page = [title, ""]
    for row in rows:
        page.append(row[:limit])
        if (limit := limit - len(row) - 1) < 0:
            page += ["", "[output truncated: ask for less]"]
            break
    return "\n".join(page)
