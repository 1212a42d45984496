"""What a function's docstring tells the model."""

import re

from .._base.replay import load

_HEADING = re.compile(
    r"\s*(?:(?P<parameters>args|arguments|parameters|params?)"
    r"|returns?|yields?|raises?|except|exceptions|examples?|notes?|see ?also|references|ref):",
    re.IGNORECASE,
)
# A line that could open a section in the Google, reST, Epydoc or NumPy style.
_SECTION = re.compile(r"^\s*(?:\w+:\s*$|[:@]|-{3})", re.MULTILINE)


def tool_description(docstring: str) -> str:
    """Return the docstring less its `Args:` section, which goes into the schema instead."""
    kept = []
    keeping = True
    for line in docstring.split("\n"):
        if heading := _HEADING.match(line):
            keeping = not heading["parameters"]
        if keeping:
            kept.append(line)
    return "\n".join(kept).strip()


def parameter_descriptions(docstring: str) -> dict[str, str]:
    if not _SECTION.search(docstring):
        return {}
    entries = load("docstring_parser").parse(docstring).params
    return {entry.arg_name: entry.description or f"Parameter {entry.arg_name}" for entry in entries}
