"""Generated code gets whole results, also where the model would get a preview."""

import pytest

from strands import Agent, tool, vended_tools
from strands.storage import InMemoryStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_plugins.context_offloader import ContextOffloader
from tests_integ.vended_tools.delegating import last_result

pytest.importorskip("pydantic_monty")


def test_a_large_result_reaches_the_code_whole():
    @tool
    def rows() -> list:
        """List the rows."""
        return list(range(20_000))

    with pytest.deprecated_call():
        offloader = ContextOffloader(InMemoryStorage())
    agent = Agent(
        ScriptedModel([tool_call("programmatic_tool_caller", code="print(len(await rows()))"), "Done."]),
        tools=[vended_tools.programmatic_tool_caller, rows],
        plugins=[offloader],
        callback_handler=None,
    )
    agent("Go.")
    assert last_result(agent)["content"] == [{"text": "20000"}]
