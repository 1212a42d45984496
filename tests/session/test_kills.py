import os

import pytest

from tests.session.kill_sweep import assert_every_kill_is_survived


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("kind", ["file", "message", "invocation"])
def test_a_kill_at_any_write_leaves_a_session_that_goes_on(kind, tmp_path):
    assert_every_kill_is_survived(kind, tmp_path)
