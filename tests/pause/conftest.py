import pytest

from tests.pause.kit import World


@pytest.fixture(params=[None, "file", "snapshot"], ids=["one-object", "file", "snapshot"])
def world(request, tmp_path):
    return World(request.param, tmp_path)


@pytest.fixture(params=[0, 2], ids=["top", "deep"])
def nested(request, world):
    world.depth = request.param
    return world


@pytest.fixture(params=["file", "snapshot"])
def stored(request, tmp_path):
    return World(request.param, tmp_path)


@pytest.fixture
def filed(tmp_path):
    return World("file", tmp_path)


@pytest.fixture
def live():
    """With no session, whose JSON would make a copy of everything."""
    return World(None, None)


@pytest.fixture
def impatient(monkeypatch):
    """A sub-agent call that fits no record does not wait for siblings. For tools that call one agent at a time."""
    monkeypatch.setattr("strands.interrupt._journal._SECONDS_IN_OWN_FLOW", 0)
