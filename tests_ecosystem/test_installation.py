"""Installing the other packages has left our distribution in place."""

from importlib import metadata

import pytest
from packaging.requirements import Requirement

import strands.approvals

PACKAGES = [
    "ag-ui-strands",
    "bedrock-agentcore",
    "openinference-instrumentation-strands-agents",
    "strands-agents-evals",
    "strands-agents-tools",
    "temporalio-strands-agents",
]


def test_strands_is_still_ours():
    [installed] = metadata.distributions(name="strands-agents")
    assert "+cascade." in installed.version
    assert strands.approvals.RequireApproval and strands.ToolContext.cascade_interrupts


@pytest.mark.parametrize("package", PACKAGES)
def test_our_version_satisfies_its_pins(package):
    pins = [pin for pin in map(Requirement, metadata.requires(package)) if pin.name == "strands-agents"]
    assert pins
    assert all(metadata.version("strands-agents") in pin.specifier for pin in pins)
