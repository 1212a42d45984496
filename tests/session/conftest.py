from functools import partial

import pytest

from tests.session.clerk import file_session, snapshot_session


@pytest.fixture(params=[file_session, snapshot_session])
def open_session(request, tmp_path):
    """Each call gives a new manager over the same folder, as a new process would have."""
    return partial(request.param, tmp_path)
