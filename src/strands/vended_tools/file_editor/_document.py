"""A text file's content, edited so that every byte outside the edit stays as it was."""

import re

_BOM = "\ufeff"
_CONTEXT_LINES = 4
_MAX_BYTES = 1 << 20


class Document:
    """UTF-8 text. The model sees and writes plain newlines, whichever ending the file uses."""

    def __init__(self, path: str, data: bytes) -> None:
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            raise ValueError(f"{path} is not UTF-8 text (see byte {error.start}); convert it first") from None
        self._path = path
        self._mark = _BOM if text.startswith(_BOM) else ""
        self._text = text.removeprefix(_BOM)

    @property
    def line_count(self) -> int:
        return len(self._lines())

    def to_bytes(self) -> bytes:
        return (self._mark + self._text).encode()

    def view(self, view_range: list[int] | None) -> str:
        """Number the lines, or those of a range."""
        count = self.line_count
        if view_range is None:
            return self._numbered(1, count) or "(the file is empty)"
        if len(view_range) != 2:
            raise ValueError(f"Invalid `view_range` {view_range}: give two numbers, the first line and the last")
        first, last = view_range
        if not 1 <= first <= count or (last != -1 and last < first):
            raise ValueError(
                f"Invalid `view_range` {view_range}: start between 1 and {count}, and end there or later (or at -1)"
            )
        return self._numbered(first, count if last == -1 else last)

    def replace(self, old: str, new: str) -> str:
        """Replace the one place where `old` stands, and show the lines around it."""
        if not old:
            raise ValueError("Nothing was replaced: old_str must not be empty")
        # In a lookahead, so that matches which overlap count as several.
        pattern = r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, re.split(r"\r?\n", old)))
        places = [match.span(1) for match in re.finditer(f"(?=({pattern}))", self._text)]
        if not places:
            raise ValueError(f"Nothing was replaced: old_str did not appear verbatim in {self._path}; copy it exactly")
        if len(places) > 1:
            lines = [self._line_at(start) for start, _ in places[:20]]
            raise ValueError(
                f"Nothing was replaced: old_str appears {len(places)} times, at lines {lines}. "
                "Add the text around it to single one out"
            )
        return self._splice(*places[0], new)

    def insert(self, after_line: int, new: str) -> str:
        """Add whole lines, and show the lines around them."""
        lines = self._lines()
        ends_open = bool(lines) and not lines[-1].endswith("\n")
        # An editor shows an empty line after the final newline, so that one counts as the end too.
        if not 0 <= after_line <= len(lines) + (not ends_open):
            raise ValueError(f"Invalid `insert_line` {after_line}: it must be between 0 and {len(lines)}")
        offset = sum(map(len, lines[:after_line]))
        if ends_open and after_line == len(lines):
            return self._splice(offset, offset, "\n" + new)
        return self._splice(offset, offset, new if new.endswith("\n") else new + "\n")

    def _splice(self, start: int, end: int, new: str) -> str:
        # In a file of mixed endings the edited line decides, or the one before it if that has none.
        ending = self._text.find("\n", start)
        ending = self._text.rfind("\n") if ending < 0 else ending
        new = re.sub(r"\r?\n", "\r\n" if self._text.endswith("\r\n", 0, ending + 1) else "\n", new)
        self._text = self._text[:start] + new + self._text[end:]
        first, last = self._line_at(start), self._line_at(start + len(new))
        return self._numbered(max(1, first - _CONTEXT_LINES), last + _CONTEXT_LINES)

    def _lines(self) -> list[str]:
        # Not splitlines, which also breaks at form feeds and so disagrees with grep and compilers.
        return re.findall(r"[^\n]*\n|[^\n]+", self._text)

    def _line_at(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _numbered(self, first: int, last: int) -> str:
        shown = (line.rstrip("\r\n") for line in self._lines()[first - 1 : last])
        return "\n".join(f"{number:>6}  {line}" for number, line in enumerate(shown, first))


def check_size(path: str, size: int) -> None:
    """Refuse a file that would flood the model's context."""
    if size > _MAX_BYTES:
        raise ValueError(f"{path} has {size} bytes, and this tool opens at most {_MAX_BYTES}; use the shell")
