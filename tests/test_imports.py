"""What a simple agent loads."""

import subprocess
import sys

PROGRAM = """
import sys
from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call

@tool
def add(a: int, b: int) -> int:
    "Add two numbers."
    return a + b

agent = Agent(model=ScriptedModel([tool_call("add", a=1, b=2), "3"]), tools=[add], hooks=[RequireApproval("add")])
assert agent([question.approve() for question in agent("Add.").interrupts]).stop_reason == "end_turn"
print(*{name.partition(".")[0] for name in sys.modules}, file=sys.stderr)
"""
HEAVY = {"boto3", "botocore", "mcp", "watchdog", "pydantic", "opentelemetry", "jsonschema", "httpx", "yaml", "filelock"}


def test_an_agent_with_a_custom_model_loads_no_heavy_library():
    loaded = set(
        subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stderr.split()
    )
    assert "strands" in loaded
    assert loaded & HEAVY == set()
