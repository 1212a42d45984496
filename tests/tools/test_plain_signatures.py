"""A plain signature is handled without pydantic, and has to come out exactly as it does with it."""

import json
import subprocess
import sys
from typing import Any, Literal

import pytest

from strands import tool
from strands.tools.decorator import FunctionToolMetadata
from tests.tools.calls import result_of, text_of

ANNOTATIONS = [
    *(str, int, float, bool, Any, list, dict, Literal["a"], Literal["a", "b"]),
    *(list[str], list[float], list[dict], list[list[int]], list[str | None], list[Literal["a", "b"]]),
    *(dict[str, Any], dict[str, int], dict[str, list[str]], list[dict[str, float]]),
    *(int | str, float | int | None, None | bool | str, list[str | float], float | str),
    *(str | None, float | None, list[int] | None, dict[str, Any] | None, Literal["a", "b"] | None),
]
DEFAULTS = [..., None, "a", 1, 1.5, True, [], ["a"], {}]
VALUES = ["a", "1", "true", 1, 1.0, 1.5, True, None, 2**70, [], ["a"], [1], [True], [None], [[1]], [{"a": 1}], (1,)]
VALUES += [{}, {"a": 1}, {"a": ["x"]}, {"a": (1, 2)}, {1: 2}]


def outcome(metadata, given):
    try:
        return repr(metadata.validate_input(given))
    except ValueError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore:Pydantic serializer")  # Some defaults do not fit their annotation.
@pytest.mark.parametrize("annotation", ANNOTATIONS, ids=str)
def test_schema_coercion_and_errors_match_pydantic(annotation):
    for default in DEFAULTS:

        def function(x: annotation = default): ...

        plain, full = FunctionToolMetadata(function), FunctionToolMetadata(function)
        full.input_model = full.input_model  # Setting a model turns the plain path off.
        assert json.dumps(plain.extract_metadata()) == json.dumps(full.extract_metadata())
        for given in [{}, None, {"x": "a", "extra": 1}, *({"x": value} for value in VALUES)]:
            assert outcome(plain, given) == outcome(full, given), (default, given)


async def test_a_mutable_default_is_fresh_at_each_call():
    @tool
    def collect(seen: list[str] = ["a"]):  # noqa: B006
        seen.append("b")
        return len(seen)

    assert [text_of(await result_of(collect, {})) for _ in range(2)] == ["2", "2"]


PROGRAM = '''
from __future__ import annotations
import sys
from typing import Annotated, Any, Literal, Optional
from strands import Agent, ToolContext, tool
from strands.testing import ScriptedModel, tool_call
import strands.vended_tools

@tool(context=True)
def search(query: Annotated[str, "Words"], tags: list[str], order: Literal["new", "old"], tool_context: ToolContext,
           where: Optional[dict[str, Any]] = None, score: float = 0.5, anything=None) -> dict:
    """Search.

    Args:
        tags: Labels.
    """
    return {"score": score}

call = tool_call("search", query="q", tags=["a"], order="new", where={"a": [1]}, score=1)
agent = Agent(model=ScriptedModel([call, "done"]), tools=[search], callback_handler=None)
agent("go")
print(agent.messages[2]["content"][0]["toolResult"]["content"][0]["text"])
print(sorted({"pydantic", "watchdog", "jsonschema", "httpx"} & set(sys.modules)))
'''


def test_a_plain_tool_loads_no_heavy_library():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert run.stdout.splitlines() == ['{"score": 1.0}', "[]"], run.stderr
