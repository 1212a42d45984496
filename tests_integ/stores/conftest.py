import boto3
import pytest

from tests_integ.servers.s3 import s3, s3_server  # noqa: F401


@pytest.fixture
def bucket(s3):  # noqa: F811
    name = s3.new_bucket()
    s3.reset()
    return name


@pytest.fixture(scope="session")
def boto_session():
    """One for all tests, since a new session reads the service descriptions again."""
    return boto3.Session(region_name="us-east-1")
