import json
from typing import Generic, Literal, TypeVar

import jsonschema
import pytest
from pydantic import BaseModel, Field, RootModel

from strands.testing import tool_call
from strands.tools import convert_pydantic_to_tool_spec
from tests.tools.calls import results_in, scripted, text_of

T = TypeVar("T")


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(9, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]


class Owner(BaseModel):
    """Someone with pets."""

    name: str
    nickname: str | None
    favourite: Cat | Dog = Field(discriminator="kind")
    cats: dict[str, list[Cat]] = {}


class Tree(BaseModel):
    branches: list["Tree"]


class Page(BaseModel, Generic[T]):
    items: list[T]


def test_the_schema_has_no_references_and_still_judges_nested_data():
    spec = convert_pydantic_to_tool_spec(Owner)
    schema = spec["inputSchema"]["json"]
    assert (spec["name"], spec["description"]) == ("Owner", "Someone with pets.")
    assert schema["required"] == ["name", "favourite"]
    assert "$" not in json.dumps(schema)
    owner = {"name": "Ada", "nickname": None, "favourite": {"kind": "dog"}}
    jsonschema.validate({**owner, "cats": {"home": [{"kind": "cat"}]}}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**owner, "cats": {"home": [{"kind": "cat", "lives": 10}]}}, schema)


def test_what_cannot_be_described_is_refused():
    with pytest.raises(ValueError, match="Tree -> Tree"):
        convert_pydantic_to_tool_spec(Tree)
    with pytest.raises(TypeError, match="pydantic model class"):
        convert_pydantic_to_tool_spec(dict)


def test_the_model_is_told_what_to_correct():
    agent = scripted(tool_call("Cat", kind="cat", lives=10), tool_call("Cat", kind="cat", lives=3))
    assert agent("go", structured_output_model=Cat).structured_output == Cat(kind="cat", lives=3)
    assert "Field 'lives'" in text_of(results_in(agent)[0])


def test_generic_and_root_models_work():
    class Numbers(RootModel[list[int]]): ...

    page = scripted(tool_call("Page_int_", items=[1]))("go", structured_output_model=Page[int])
    numbers = scripted(tool_call("Numbers", root=[2]))("go", structured_output_model=Numbers)
    assert (page.structured_output.items, numbers.structured_output.root) == ([1], [2])
