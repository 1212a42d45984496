"""Settings for every test. None may find real credentials or reach a metadata service."""

import os

import pytest

for _name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION"):
    os.environ.pop(_name, None)
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-west-2",
    AWS_EC2_METADATA_DISABLED="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the durability trials at every point, and 200 races")


@pytest.hookimpl(tryfirst=True)  # The marks have to be there before -m selects by them.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if not item.path.is_relative_to(config.rootpath / "tests"):
            item.add_marker("slow")
