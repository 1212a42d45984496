"""Reading text files as editors and shells really save them."""

import codecs
from pathlib import Path

# UTF-32 comes before UTF-16, whose little-endian mark is a prefix of its own.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def decode_text(data: bytes, path: Path, encoding: str = "utf-8") -> str:
    """Decode a file by its byte order mark, or else as `encoding`. Other encodings are refused, never guessed."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise ValueError(f"{path}, line {line}: {problem}. Save the file as UTF-8") from None
    if "\0" in text:
        raise ValueError(f"{path} holds NUL bytes, so it is binary or unmarked UTF-16. Save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
