import pytest

from tests.approvals.bank import Branch
from tests.approvals.counter import counter, layout  # noqa: F401


@pytest.fixture(params=["files", "sqlite"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setenv("OFFICE_EFFECTS", str(tmp_path / "effects"))
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/bank.db"
    (tmp_path / "bank").mkdir()
    return str(tmp_path / "bank")


@pytest.fixture(params=[0, 2], ids=["top", "nested"])
def branch(request, store):
    return Branch(store, request.param)
