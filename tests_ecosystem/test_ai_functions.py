"""strands-ai-functions builds and drives an agent for each call of a function."""

from ai_functions import ai_function
from ai_functions.ai_thread.reconstruction import _heal_dangling_tool_calls
from pydantic import BaseModel

from strands import tool
from strands.testing import ScriptedModel, tool_call


class Parcel(BaseModel):
    order: str
    shipped: bool


def test_a_function_uses_a_tool_and_returns_its_declared_type():
    looked_up = []

    @tool
    def look_up(order: str) -> str:
        """Find an order."""
        looked_up.append(order)
        return "shipped"

    model = ScriptedModel([tool_call("look_up", order="A1"), tool_call("Parcel", order="A1", shipped=True)])

    @ai_function(model=model, tools=[look_up])
    def track(order: str) -> Parcel:
        """Say where {order} is."""

    assert track.run_sync("A1") == Parcel(order="A1", shipped=True)
    assert looked_up == ["A1"]


def test_a_failed_post_condition_makes_the_model_try_again():
    def is_shipped(parcel):
        assert parcel.shipped, "Look again."

    model = ScriptedModel([tool_call("Parcel", order="A1", shipped=shipped) for shipped in (False, True)])

    @ai_function(model=model, post_conditions=[is_shipped])
    def track(order: str) -> Parcel:
        """Say where {order} is."""

    assert track.run_sync("A1").shipped


def test_it_mends_a_history_whose_last_call_has_no_result():
    history = [{"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "look_up", "input": {}}}]}]
    _heal_dangling_tool_calls(history)
    [block] = history[1]["content"]
    assert (block["toolResult"]["toolUseId"], block["toolResult"]["status"]) == ("c1", "error")
