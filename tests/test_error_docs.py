"""People search docs/errors.md for the words of a message, so each quoted phrase has to be in the source."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_quoted_class_and_phrase_is_in_the_source():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/errors.md").read_text("utf-8"), re.MULTILINE)
    quoted = {phrase for first_cell in rows for phrase in re.findall(r"`([^`]+)`", first_cell)}
    assert len(quoted) > 40

    words = []
    for path in (ROOT / "src/strands").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.append(node.value)
            elif isinstance(node, ast.Name):
                words.append(node.id)
    source = "\n".join(words)
    assert sorted(phrase for phrase in quoted if phrase not in source) == []
