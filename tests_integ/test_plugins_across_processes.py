"""A router, a goal, Cedar and a cost estimate on one agent, whose every answer comes in a new process."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("cedarpy", reason="needs the cedar extra")
pytest.importorskip("genai_prices", reason="needs the cost-estimator extra, and Python 3.11")

PROGRAM = """
import json
from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.models import ModelRouter
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_interventions import CedarAuthorization
from strands.vended_plugins.cost_estimator import GenAIPricesEstimator, ModelPrice
from strands.vended_plugins.goal import GoalLoop

paid = []

@tool
def pay(amount: int) -> str:
    "Pay."
    paid.append(amount)
    return "paid"

first = ScriptedModel([ConnectionError()] * 4, model_id="first")
second = ScriptedModel(["bad", tool_call("pay", amount=5), "good"], model_id="second")
goal = GoalLoop(lambda response, agent: response["content"][0]["text"] == "good", max_attempts=2)
cost = GenAIPricesEstimator(prices=[ModelPrice(model_id="second", input_per_million=0, output_per_million=1e6)])
only_once = "permit(principal, action, resource) when { context.session.call_count == 1 };"
agent = Agent(
    ModelRouter([first, second]),
    tools=[pay],
    hooks=[RequireApproval("pay")],
    interventions=[CedarAuthorization(policies=only_once)],
    plugins=[goal, cost],
    session_manager=SnapshotSessionManager("s", storage=LocalFileStorage("store")),
    callback_handler=None,
)
result = agent([question.approve() for question in agent.pending_interrupts] or "Go.")
outcome = goal.last_result(agent)
attempts = outcome and [attempt.passed for attempt in outcome.attempts]
print(json.dumps([paid, len(first.requests), attempts, cost.estimate(result).total_usd]))
"""


def test_each_part_goes_on_where_it_was(tmp_path):
    def run():
        done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert run() == [[], 2, None, 2]
    assert run() == [[5], 0, [False, True], 3]
