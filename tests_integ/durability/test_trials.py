"""At most once, under races, kills and failing stores. `--full` runs every point and 200 rounds."""

import itertools
import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from botocore.config import Config

from strands.storage import S3Storage
from strands.testing import ClaimSuite
from strands.types.exceptions import SessionException
from tests_integ.durability.case import LOCAL, NESTED, S3, SQL, Case
from tests_integ.servers.postgres import find_program
from tests_integ.servers.s3 import Fault
from tests_integ.servers.seaweed import seaweed_bucket

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the trials fork their workers"),
    pytest.mark.timeout(7200),
]


@pytest.fixture
def trial(tmp_path, new_bucket):
    def run(name, store, number, bucket=None, kind="small"):
        arguments = [name, store, tmp_path, bucket or new_bucket(store), str(number), kind]
        command = [sys.executable, "-m", "tests_integ.durability.trials", *arguments]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-6000:]
        print(f"\n{name} on {store}, {kind}: {done.stdout.strip()}")
        return json.loads(done.stdout)

    return run


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


@pytest.fixture
def stride(full, store):
    return 1 if full else 7 if store in S3 else 5 if store in SQL else 3


@pytest.mark.parametrize("store", LOCAL + S3 + SQL)
def test_eight_workers_cause_one_effect(trial, store, full):
    rounds = 100 if full else 2  # At each of two depths.
    assert trial("race", store, rounds) == {"rounds": 2 * rounds}


@pytest.mark.parametrize("store", LOCAL + S3 + SQL)
def test_eight_first_messages_cause_one_durable_turn(trial, store, full):
    rounds = 25 if full else 1
    assert trial("race", store, rounds, kind="durable") == {"rounds": 2 * rounds}


def test_races_and_kills_through_pgbouncer(trial, postgres, full):
    if find_program("pgbouncer") is None:
        pytest.skip("needs pgbouncer")
    with postgres.pooled(postgres.new_database()) as url:
        assert trial("race", "postgresql", 25 if full else 1, url)["rounds"] >= 2
        assert trial("kills", "postgresql", 1 if full else 5, url, "padded")["outcome_unknown"] > 0


def test_eight_workers_cause_one_effect_on_seaweedfs(trial, tmp_path, monkeypatch, full):
    if not (full and shutil.which("weed")):
        pytest.skip("needs --full, and SeaweedFS's weed")
    with seaweed_bucket(tmp_path / "weed", monkeypatch) as bucket:
        assert trial("race", "s3", 100, bucket) == {"rounds": 200}


@pytest.mark.parametrize("kind", ["small", "padded", "durable"])
@pytest.mark.parametrize("store", LOCAL + S3 + SQL)
def test_a_kill_at_any_point(trial, store, stride, kind):
    counts = trial("kills", store, stride, kind=kind)
    assert counts["points"] > 25 / stride
    assert counts["outcome_unknown"] > 0


@pytest.mark.parametrize("store", LOCAL + SQL)
def test_a_kill_at_any_point_in_a_graph_or_swarm(trial, store, stride):
    assert trial("team_kills", store, stride)["outcome_unknown"] > 0


@pytest.mark.parametrize("store", LOCAL)
def test_a_disk_that_fills_at_any_point(trial, store, stride):
    assert trial("full_disk", store, stride)["outcome_unknown"] > 0


@pytest.mark.parametrize("kind", ["small", "padded", "durable"])
@pytest.mark.parametrize("store", S3 + SQL)
def test_a_worker_that_stalls_past_its_lease(trial, store, stride, kind, full):
    if kind != "small" and store != "postgresql" and not full:
        pytest.skip("needs --full")
    assert trial("stalls", store, stride, kind=kind)["conflicts"] > 0


@pytest.mark.parametrize("store", LOCAL + SQL)
def test_random_trees_with_random_kills(trial, store, full):
    if store in SQL and not full:
        pytest.skip("needs --full")
    assert trial("random_kills", store, 100 if full else 12)["kills"] > 0


FAULTS = {
    "errors": {"status": 500, "times": math.inf},
    "lost replies": {"drop": True, "applied": True, "times": math.inf},
    "one lost reply": {"drop": True, "applied": True},
    "timeouts": {"delay": 60, "drop": True, "applied": True},
}


@pytest.mark.parametrize("store", S3)
@pytest.mark.parametrize("fault", FAULTS)
def test_s3_failing_at_any_request(s3, tmp_path, store, fault, stride):
    retries = {"mode": "standard", "total_max_attempts": 2 if fault == "one lost reply" else 1}
    config, bucket, cases, failures = Config(retries=retries, read_timeout=2), s3.new_bucket(), [], 0
    for skip in itertools.count(0, stride):
        cases.append(case := Case(store, tmp_path, NESTED, bucket).pause())
        case.config = config
        agent, injected = case.open(), s3.inject(Fault("PUT", case.name, skip=skip, **FAULTS[fault]))
        try:
            agent(case.prompt)
        except SessionException:
            failures += 1
        s3.reset()
        case.config = None
        if not injected.reached.is_set():
            break
    for case in cases:
        case.finish()
    print(f"\n{fault} on {store}: {len(cases)} points, {failures} failed resumes")
    assert (failures == 0) == (fault == "one lost reply")


class TestClaimsOnS3(ClaimSuite):
    @pytest.fixture(autouse=True)
    def bucket(self, s3):
        self.name = s3.new_bucket()

    def connect(self):
        return S3Storage(self.name)
