import pytest

from tests_integ.bedrock.cases import model_maker
from tests_integ.servers.http import Server


@pytest.fixture(scope="module")
def _service():
    with Server() as server:
        yield server, model_maker(server)


@pytest.fixture
def server(_service):
    _service[0].requests.clear()
    return _service[0]


@pytest.fixture
def make_model(_service):
    return _service[1]
