"""A user's program that passes `mypy --strict` on strands-agents 1.70.0 passes here."""

import subprocess
import sys

import pytest

PROGRAM = """
from opentelemetry.trace import Span
from typing_extensions import assert_type

from strands import Agent, LocalAgent
from strands.memory import MemoryManager
from strands.session import SessionManager, SnapshotSessionManager
from strands.telemetry import Tracer
from strands.types.content import Messages

session: SessionManager = SnapshotSessionManager("s")
agent = Agent(session_manager=session)
local: LocalAgent = agent
assert_type(agent.messages, Messages)
assert_type(agent.tracer, Tracer)
assert_type(agent.trace_span, Span | None)
assert_type(agent.memory_manager, MemoryManager | None)
"""


@pytest.mark.timeout(600)
def test_a_typed_program(tmp_path, pytestconfig):
    pytest.importorskip("mypy")  # The default environment has it; the test matrix does not.
    (tmp_path / "program.py").write_text(PROGRAM)
    options = ["--config-file", str(pytestconfig.rootpath / "pyproject.toml"), "--follow-imports", "silent"]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "program.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
