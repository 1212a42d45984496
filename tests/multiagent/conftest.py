import pytest

from tests.multiagent.cast import Cast
from tests.multiagent.paused import LAYOUTS


@pytest.fixture
def cast():
    return Cast()


@pytest.fixture(params=LAYOUTS)
def session(request, tmp_path):
    """Opens the same session anew on each call, as another process would."""
    return lambda: LAYOUTS[request.param](tmp_path)
