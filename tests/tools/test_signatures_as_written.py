"""Whatever a signature or a docstring says reaches the model and the validation, or else is reported."""

import json
from typing import Annotated, Optional

import pytest
from annotated_types import Gt
from pydantic import AfterValidator, BaseModel, Field, PositiveInt, StringConstraints, conint
from typing_extensions import Doc

from strands import Agent, tool
from strands.testing import ScriptedModel, tool_call

NO_DEFAULT = object()


def taking(annotation, default=NO_DEFAULT):
    def echo(value):
        """Echo.

        Args:
            value: From the docstring.
        """
        return json.dumps(value)

    echo.__annotations__ = {"value": annotation}
    echo.__defaults__ = None if default is NO_DEFAULT else (default,)
    return tool(echo)


def schema_of(made):
    return made.tool_spec["inputSchema"]["json"]


def call(made, **given):
    result = Agent(ScriptedModel([]), tools=[made]).tool.echo(**given)
    return result["status"], result["content"][0]["text"]


@pytest.mark.parametrize(
    ("annotation", "default"),
    [
        (Annotated[int, Field(gt=0)], NO_DEFAULT),
        (Annotated[int, Field(gt=0)], 5),
        (Annotated[int, Field(gt=0)], Field(5, le=9)),
        (Annotated[int, Field(le=9)], Field(5, gt=0)),
        (Annotated[int, "Text", Gt(0)], NO_DEFAULT),
        (Annotated[int | None, Field(gt=0)], None),
        (Annotated[int, Field(gt=0)] | None, None),
        (PositiveInt, NO_DEFAULT),
        (conint(gt=0), NO_DEFAULT),
    ],
)
def test_a_constraint_is_in_the_schema_and_is_enforced(annotation, default):
    made = taking(annotation, default)
    assert schema_of(made)["properties"]["value"]["exclusiveMinimum"] == 0
    assert ("required" in schema_of(made)) == (default is NO_DEFAULT)
    assert call(made, value=1) == ("success", "1")
    assert call(made, value=0)[0] == "error"


def test_validators_run():
    made = taking(Annotated[str, StringConstraints(pattern="^A"), AfterValidator(str.upper)])
    assert call(made, value="Ab") == ("success", '"AB"')
    assert call(made, value="b")[0] == "error"


def test_a_default_factory_and_an_alias_are_honoured():
    made = taking(Annotated[list[int], Field(default_factory=list, alias="from")])
    assert call(made) == ("success", "[]")
    assert call(made, **{"from": [1]}) == ("success", "[1]")


@pytest.mark.parametrize(
    ("annotation", "default", "description"),
    [
        (Annotated[int, Field(description="Own")], 1, "Own"),
        (Annotated[int, Field(description="Own")], Field(1, ge=0), "Own"),
        (Annotated[int, "Other"], Field(1, description="Own"), "Own"),
        (Annotated[int, Field(ge=0), "Own"], 1, "Own"),
        (Annotated[int, Doc("Own")], 1, "Own"),
        (Optional[Annotated[int, "Own"]], None, "Own"),  # noqa: UP045
        (Annotated[int, Field(description="Own")] | None, NO_DEFAULT, "Own"),
        (Annotated[int, Field(ge=0)], 1, "From the docstring."),
    ],
)
def test_where_a_description_comes_from(annotation, default, description):
    assert schema_of(taking(annotation, default))["properties"]["value"]["description"] == description


def test_a_shared_annotation_keeps_nothing_from_another_tool():
    count = Annotated[int, Field(gt=0)]
    taking(count, 5)
    assert schema_of(taking(count))["required"] == ["value"]


@pytest.mark.parametrize("rule", ["Never refund twice.", "Warning:\n    Never refund twice."])
def test_text_after_the_parameters_stays_in_the_description(rule):
    def refund(order: str): ...

    refund.__doc__ = f"Refund.\n\nArgs:\n    order: Its id.\n\n{rule}"
    spec = tool(refund).tool_spec
    assert spec["description"] == f"Refund.\n\n{rule}"
    assert spec["inputSchema"]["json"]["properties"]["order"]["description"] == "Its id."


def test_parameters_that_cannot_be_parsed_stay_in_the_description():
    @tool
    def refund(order: str):
        """Refund.

        Args:
            order - its id, such as A1
        """

    assert "such as A1" in refund.tool_spec["description"]


def test_a_docstring_may_open_with_its_parameters():
    @tool
    def refund(order: str):
        """Args:
        order: Its id.
        """

    assert (refund.tool_spec["description"], schema_of(refund)["properties"]["order"]["description"]) == (
        "refund",
        "Its id.",
    )


def test_a_positional_only_parameter_is_reported_at_once():
    with pytest.warns(UserWarning, match=r"\['order'\] are positional-only"):
        tool(lambda order, /: None, name="refund")


class Score(BaseModel):
    points: int
    tags: list[str] = []


class Notes(BaseModel):
    best: Score | None = None
    others: list[Score] = []
    by_name: dict[str, Score | int] = {}
    remark: str | Score = ""


def output_for(**given):
    agent = Agent(ScriptedModel([tool_call("Notes", **given), tool_call("Notes", remark="retried")]))
    output = agent("Go.", structured_output_model=Notes).structured_output
    assert agent.messages[1]["content"][0]["toolUse"]["input"] == given
    return output


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"best": '{"points": 9}'}, Notes(best=Score(points=9))),
        ({"others": '[{"points": 9}]'}, Notes(others=[Score(points=9)])),
        ({"others": ['{"points": 9}', '{"points": 9}']}, Notes(others=[Score(points=9)] * 2)),
        ({"by_name": {"a": '{"points": 9}'}}, Notes(by_name={"a": Score(points=9)})),
        ({"best": json.dumps({"points": 9, "tags": '["a"]'})}, Notes(best=Score(points=9, tags=["a"]))),
        ({"remark": '{"points": 9}', "others": "[]"}, Notes(remark='{"points": 9}')),
        ({"best": '{"points": 9'}, Notes(remark="retried")),
        ({"best": "[9]"}, Notes(remark="retried")),
    ],
)
def test_structured_output_reads_json_text_where_a_string_does_not_fit(given, expected):
    assert output_for(**given) == expected


def test_a_tool_does_not_run_on_json_text_that_its_hooks_saw_as_a_string():
    status, text = call(taking(list[str]), value='["admin"]')
    assert status == "error"
    assert "In value, send the object or array itself" in text
