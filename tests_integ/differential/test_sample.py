"""A quick sample of `hatch run test-differential`, and checks that the comparison can fail."""

import contextlib
import copy
import subprocess

import pytest

from .compare import compare, describe
from .programs import generate
from .rules import RULES
from .shrink import shrink
from .workers import ROOT, Pair

SEEDS = range(100)


@pytest.fixture(scope="module")
def runs():
    try:
        pair = Pair()
    except subprocess.CalledProcessError as error:
        pytest.skip(f"strands-agents 1.70.0 could not be installed: {error}")
    with contextlib.closing(pair):
        return {seed: (generate(seed), *pair.run(generate(seed))) for seed in SEEDS}


@pytest.mark.timeout(600)
def test_the_sample_agrees_and_the_rules_leave_most_of_it_to_compare(runs):
    comparisons = {seed: compare(*run) for seed, run in runs.items()}
    failures = [f"--seed {seed}\n{describe(each.difference)}" for seed, each in comparisons.items() if each.difference]
    assert not failures, "\n".join(failures)

    entries = sum(len(upstream) for _, upstream, _ in runs.values())
    assert sum(each.compared for each in comparisons.values()) > 0.85 * entries
    assert not [seed for seed, (_, upstream, _) in runs.items() if upstream[-1]["what"] not in ("history", "restored")]

    # No rule may excuse a tool that ran twice, unless the comparison had ended before it.
    noticed = []
    for seed, (program, upstream, ours) in runs.items():
        at = next((at for at, entry in enumerate(ours) if entry["what"] == "ran"), None)
        if at is not None and comparisons[seed].compared == len(upstream):
            twice = [*ours[:at], copy.deepcopy(ours[at]), *ours[at:]]
            noticed.append(compare(program, upstream, twice).difference is not None)
    assert len(noticed) > 30
    assert all(noticed)


def test_every_rule_names_a_row_of_the_differences_table():
    table = (ROOT / "docs/compatibility.md").read_text(encoding="utf-8").partition("## Deliberate differences")[2]
    rows = {line.split("|")[1].strip() for line in table.splitlines() if line.startswith("|")}
    assert {rule.row for rule in RULES} - rows == set()


def test_shrinking_leaves_only_what_is_needed():
    program = {"agents": {"a": {"history": ["chat", "open_call", "chat"], "injector": True}}, "turns": [{}, {}]}
    smallest = shrink(program, lambda smaller: "open_call" in str(smaller) and smaller["turns"])
    assert smallest == {"agents": {"a": {"history": ["open_call"]}}, "turns": [{}]}
