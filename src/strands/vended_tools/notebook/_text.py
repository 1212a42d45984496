"""Reading and editing a notebook's text. Lines count from 1, and negative numbers from the end."""


def numbered(text: str, read_range: list[int]) -> str:
    if len(read_range) != 2:
        raise ValueError(f"read_range must be [first, last], not {read_range}")
    lines = text.split("\n")
    first, last = (_from_start(number, lines) for number in read_range)
    shown = [f"{number}: {line}" for number, line in enumerate(lines, start=1) if first <= number <= last]
    return "\n".join(shown) or f"Nothing in {read_range}: the last line is {len(lines)}"


def edited(text: str, new: str | None, old: str | None, after: int | str | None) -> tuple[str, str]:
    """Return the new text, and the opening words of a report on it."""
    if new is None or (old is not None and after is not None):
        raise ValueError("write takes new_str: alone to append, with old_str to replace, or with insert_line to insert")
    if old is not None:
        if not old or old not in text:
            raise ValueError(f"old_str {old!r} not found: read the notebook, and quote it exactly")
        return text.replace(old, new, 1), "Replaced text in"
    if after is None:
        gap = "\n" if text and new and not text.endswith("\n") else ""
        return text + gap + new, "Appended text to"
    lines = text.split("\n") if text else []
    position = _position(lines, after)
    lines.insert(position, new)
    return "\n".join(lines), f"Inserted text at line {position + 1} in"


def _position(lines: list[str], after: int | str) -> int:
    if isinstance(after, str):
        for number, line in enumerate(lines, start=1):
            if after in line:
                return number
        raise ValueError(f"insert_line {after!r} not found in any line: quote part of one, or give its number")
    if not 0 <= (position := _from_start(after, lines)) <= len(lines):
        raise ValueError(f"insert_line {after} is out of range: give 0 to {len(lines)}")
    return position


def _from_start(number: int, lines: list[str]) -> int:
    return number if number >= 0 else len(lines) + 1 + number
