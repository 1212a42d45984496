"""Installing the other packages has left our distribution in place."""

import base64
import hashlib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import strands

PACKAGES = [
    "ag-ui-strands",
    "bedrock-agentcore",
    "openinference-instrumentation-strands-agents",
    "strands-agents-evals",
    "strands-agents-tools",
    "strands-ai-functions",
    "strands-compose",
    "strands-harness",
    "temporalio-strands-agents",
]


def test_strands_is_still_ours():
    [installed] = metadata.distributions(name="strands-agents")
    assert "+cascade." in installed.version
    assert Path(strands.__file__).samefile(installed.locate_file("strands/__init__.py"))


def test_no_other_package_has_written_over_our_files():
    files = [file for file in metadata.files("strands-agents") if file.hash and file.parts[0] == "strands"]
    assert len(files) > 100
    for file in files:
        digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
        assert base64.urlsafe_b64encode(digest).rstrip(b"=").decode() == file.hash.value, file


@pytest.mark.parametrize("package", PACKAGES)
def test_our_version_satisfies_its_pins(package):
    pins = [pin for pin in map(Requirement, metadata.requires(package)) if pin.name == "strands-agents"]
    assert pins
    assert all(metadata.version("strands-agents") in pin.specifier for pin in pins)
