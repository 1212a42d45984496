import pytest

from tests_integ.servers.http import Server


@pytest.fixture
def server():
    with Server() as running:
        yield running
