import pytest
from starlette.testclient import TestClient

from strands.approvals import inbox_app
from strands.storage import LocalFileStorage, SQLStorage
from tests.approvals.inbox.desk import Desk


@pytest.fixture
def desk(request, tmp_path):
    """It is on files, unless a test passes "sqlite" as an indirect parameter."""
    is_on_sql = getattr(request, "param", "files") == "sqlite"
    return Desk(SQLStorage(f"sqlite:///{tmp_path}/desk.db") if is_on_sql else LocalFileStorage(str(tmp_path)))


@pytest.fixture
def app(desk):
    return inbox_app(desk.storage, desk.build, user=lambda request: request.headers.get("x-name"))


@pytest.fixture
def visitor(app):
    """Give a client that sends what a signed-in person's browser would."""

    def sign_in(name):
        return TestClient(app, "http://localhost", headers={"x-name": name, "sec-fetch-site": "same-origin"})

    return sign_in


@pytest.fixture
def ana(visitor):
    return visitor("ana")
