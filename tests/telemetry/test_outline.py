"""Whole programs, each in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent

PLAIN_RUN = """
import sys
from strands import Agent, tool
from strands.testing import ScriptedModel, tool_call

@tool
def add(a: int) -> int:
    "Add one."
    return a + 1

result = Agent(model=ScriptedModel([tool_call("add", a=1), "done"]), tools=[add], callback_handler=None)("hi")
assert result.metrics.tool_metrics["add"].success_count == 1
print(*sys.modules)
"""


def run(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "LANGFUSE_"))}
    done = subprocess.run([sys.executable, *arguments], env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Failed to detach context" not in done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("style", "flags"), [("default", ""), ("latest", "gen_ai_latest_experimental,gen_ai_tool_definitions")]
)
def test_a_nested_run_has_the_spans_and_metrics_that_dashboards_expect(style, flags):
    outline = json.loads(run(HERE / "nested_run.py", OTEL_SEMCONV_STABILITY_OPT_IN=flags))
    expected = json.loads((HERE / "expected" / f"{style}.json").read_text())
    assert outline["spans"] == expected["spans"]
    assert outline["metrics"] == expected["metrics"]


def test_teams_add_only_an_end_time_and_a_status_to_their_spans():
    expected = json.loads((HERE / "expected" / "teams.json").read_text())
    for team in expected["spans"][:2]:
        team.update(span=team["span"].replace("UNSET", "OK"), attributes=f"gen_ai.event.end_time {team['attributes']}")
    assert json.loads(run(HERE / "nested_run.py", "teams")) == expected


def test_with_no_provider_opentelemetry_is_not_loaded():
    assert [name for name in run("-c", PLAIN_RUN).split() if name.startswith("opentelemetry")] == []


def test_with_the_api_loaded_but_no_provider_no_span_or_instrument_is_made():
    loaded = run("-c", f"import opentelemetry.trace, opentelemetry.metrics\n{PLAIN_RUN}").split()
    assert "strands.telemetry.tracer" not in loaded
    assert "strands.telemetry.metrics_constants" not in loaded
