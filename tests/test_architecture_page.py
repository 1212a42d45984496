"""docs/architecture.md sends a newcomer to code that exists, and draws the table that the code has."""

import ast
import re
from pathlib import Path

import pytest

import strands
from strands.interrupt._lifecycle import CALL_TRANSITIONS

PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
SOURCE = Path(strands.__file__).parent
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def names_in(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.name for node in nodes if isinstance(node, DEFINITIONS)}


@pytest.mark.parametrize("reference", sorted(set(re.findall(r"`(\w+/\w+\.py(?:::\w+)?)`", PAGE))))
def test_a_reference_names_code_that_exists(reference):
    path, _, name = reference.partition("::")
    assert (SOURCE / path).is_file()
    assert not name or name in names_in(SOURCE / path)


def test_the_diagram_is_the_table_of_calls():
    arrows = re.findall(r"(\w+) --> (\w+): (.+)", PAGE)
    drawn = {(before, event, after) for before, after, events in arrows for event in events.split(", ")}
    table = {
        (before.name, event.name, after.name)
        for before, row in CALL_TRANSITIONS.items()
        for event, after in row.items()
        if after is not before and (event.name != "CLOSE" or before.name == "RAN")
    }
    assert drawn == table
