"""Each program gives here what it gave on strands-agents 1.70.0, but for the differences below."""

import json
from pathlib import Path

import pytest

from tests.multiagent.programs import PROGRAMS, observe

AGREED = json.loads(Path(__file__).with_name("agreed.json").read_text())

# What each of these does here is checked in the other test files.
DIFFERENCES = {
    "two pauses, one at a time": ("events", "stored", "hooks"),  # A node with no new answer is not entered again.
    "failed branch beside a pause": ("events", "stored"),  # A pause does not take the failed node out of its wave.
    "swarm node timeout": ("result", "events"),  # The member gets a result that says why.
    "empty context key": ("result", "events", "heard", "hooks"),  # A handoff that reports an error does not happen.
}


def without(seen, names):
    calls = [{name: value for name, value in call.items() if name not in names} for call in seen["calls"]]
    return {**{name: value for name, value in seen.items() if name not in names}, "calls": calls}


@pytest.mark.filterwarnings("ignore:This graph has a cycle")
@pytest.mark.parametrize("name", PROGRAMS)
async def test_program(name):
    differing = DIFFERENCES.get(name, ())
    assert without(await observe(*PROGRAMS[name]), differing) == without(AGREED[name], differing)
