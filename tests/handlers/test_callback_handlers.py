import contextlib
import io

import pytest

from strands import Agent, tool
from strands.handlers import CompositeCallbackHandler, PrintingCallbackHandler
from strands.testing import ScriptedModel, tool_call


def run(**options):
    model = ScriptedModel([["Looking.", tool_call("look"), tool_call("look")], "Found it."])
    Agent(model=model, tools=[tool(name="look")(lambda: "")], **options)("go")


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ({}, "Looking.\nTool #1: look\n\nTool #2: look\nFound it.\n"),
        ({"callback_handler": PrintingCallbackHandler(verbose_tool_use=False)}, "Looking.Found it.\n"),
        ({"callback_handler": None}, ""),
    ],
)
def test_what_is_printed(options, printed, capsys):
    run(**options)
    assert capsys.readouterr().out == printed


def test_a_composite_gives_every_event_to_each_handler_in_turn():
    seen = []
    handlers = [lambda n=n, **event: seen.append((n, event.get("data"))) for n in (1, 2)]
    run(callback_handler=CompositeCallbackHandler(*handlers))
    assert [n for n, _ in seen] == [1, 2] * (len(seen) // 2)
    assert "".join(text for n, text in seen if text and n == 2) == "Looking.Found it."


def test_text_that_the_output_cannot_encode_is_escaped():
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="")
    with contextlib.redirect_stdout(output):
        Agent(model=ScriptedModel(["Café ☕"]))("go")
    output.seek(0)
    assert output.read() == "Café \\u2615\n"
