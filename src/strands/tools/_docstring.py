"""What a function's docstring tells the model."""

import re
import textwrap

from .._base.replay import load

_HEADING = re.compile(
    r"\s*(?:(?P<parameters>args|arguments|parameters|params?)"
    r"|returns?|yields?|raises?|except|exceptions|examples?|notes?|see ?also|references|ref):",
    re.IGNORECASE,
)
# A line that could open a section in the Google, reST, Epydoc or NumPy style.
_SECTION = re.compile(r"^\s*(?:\w+:\s*$|[:@]|-{3})", re.MULTILINE)


def tool_description(docstring: str) -> str:
    """Return the docstring less its `Args:` section, which goes into the schema instead.

    The section ends at the next heading, or where the text comes back from under `Args:` to the margin.
    """
    kept = []
    margin = None  # The indent of `Args:`, while its section lasts.
    has_indented_entries = False
    for line in docstring.split("\n"):
        indent = len(line) - len(line.lstrip())
        if heading := _HEADING.match(line):
            margin = indent if heading["parameters"] else None
            has_indented_entries = False
        elif margin is not None and line.strip():
            if indent > margin:
                has_indented_entries = True
            elif has_indented_entries:
                margin = None
        if margin is None:
            kept.append(line)
    return "\n".join(kept).strip()


def parameter_descriptions(docstring: str) -> dict[str, str]:
    if not _SECTION.search(docstring):
        return {}
    first_line, _, rest = docstring.partition("\n")
    opening = _HEADING.fullmatch(first_line)
    if opening and opening["parameters"] and not rest.startswith(" "):
        # `Args:` stood right after the quotes, so cleaning the docstring took the indent from its entries.
        docstring = f"\n{first_line}\n{textwrap.indent(rest, '    ')}"
    entries = load("docstring_parser").parse(docstring).params
    return {entry.arg_name: entry.description or f"Parameter {entry.arg_name}" for entry in entries}
