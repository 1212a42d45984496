"""Each instrumentor records here what it records on strands-agents 1.70.0.

An instrumentor patches its whole process, so each has a program of its own in `instrumented/`. The JSON file beside
a program is its output on 1.70.0. To write one anew, install that release and the instrumentor elsewhere, and run:

    THAT_PYTHON -m tests_ecosystem.instrumented.with_braintrust > tests_ecosystem/instrumented/with_braintrust.json
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("program", ["with_braintrust", "with_tracekit", "with_newrelic"])
def test_it_records_the_same_as_on_upstream(program):
    command = [sys.executable, "-m", f"tests_ecosystem.instrumented.{program}"]
    finished = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout) == json.loads((HERE / "instrumented" / f"{program}.json").read_text())
