"""Kills and races with the session on a Graph or Swarm. `--full` runs every point."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests_integ.durability.case import LOCAL, S3, SQL

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the trials fork their workers"),
    pytest.mark.timeout(7200),
]


@pytest.fixture(params=LOCAL + S3 + SQL)
def trial(tmp_path, request, new_bucket):
    store, full = request.param, request.config.getoption("--full")
    if store not in LOCAL and not full:
        pytest.skip("needs --full")

    def run(name, *, quick, whole):
        arguments = [name, store, tmp_path, new_bucket(store), str(whole if full else quick)]
        command = [sys.executable, "-m", "tests_integ.durability.top_teams", *arguments]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-6000:]
        print(f"\n{name} on {store}: {done.stdout.strip()}")
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("resume", ["kills", "later_kills"])
def test_a_kill_at_any_point(trial, resume):
    assert trial(resume, quick=5, whole=1)["outcome_unknown"] > 0


def test_eight_workers_cause_one_effect(trial):
    assert trial("race", quick=1, whole=2)["rounds"] >= 10
