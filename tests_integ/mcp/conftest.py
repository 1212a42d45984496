import threading

import pytest

from tests_integ.mcp.http_server import HTTPServer
from tests_integ.mcp.shop import TRANSPORTS, Shop


@pytest.fixture(scope="module", params=TRANSPORTS)
def shop(request, tmp_path_factory):
    """A server that the tests of a module share."""
    shop = Shop(request.param, tmp_path_factory.mktemp("shop"))
    yield shop
    shop.close()


@pytest.fixture(params=TRANSPORTS)
def own_shop(request, tmp_path):
    """A server that the test may kill."""
    shop = Shop(request.param, tmp_path)
    yield shop
    shop.close()


@pytest.fixture
def http_server():
    """A server in this process, whose replies the test chooses."""
    server = HTTPServer()
    yield server
    server.close()


@pytest.fixture(scope="module", autouse=True)
def no_connection_outlives_its_tests():
    yield
    assert "strands-mcp" not in [thread.name for thread in threading.enumerate()]
