import json
import os
import stat

import pytest

from strands.types.exceptions import SessionException
from tests.session.clerk import clerk, file_session, files, snapshot_session, texts
from tests.session.contract import SessionContract

WRONG_VALUES = [None, 7, "text", [7], {"key": 7}]


class TestOnDisk(SessionContract):
    pass


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_only_the_owner_can_reach_a_session(open_session, tmp_path):
    before = os.umask(0)
    try:
        clerk(open_session())("refund O1")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}


@pytest.mark.parametrize("name", ["..", ".", "", " ", "a\\..\\..", "nul\0", "x" * 300, "é:*?"])
@pytest.mark.parametrize("session_in", [file_session, snapshot_session])
def test_an_odd_id_is_refused_or_kept_in_its_own_folder(tmp_path, session_in, name):
    store = tmp_path / "store"
    clerk(session_in(store))("neighbour")
    before = files(tmp_path)
    try:
        clerk(session_in(store, name), agent_id=name)("odd")
    except (ValueError, SessionException):
        assert files(tmp_path) == before
    else:
        assert texts(clerk(session_in(store, name), agent_id=name)) == ["odd", "re: odd"]
        assert before.items() <= files(tmp_path).items()
    assert os.listdir(tmp_path) == ["store"]


def test_opening_a_session_writes_nothing(open_session, tmp_path):
    clerk(open_session())("refund O1")
    before = files(tmp_path)
    clerk(open_session())
    assert files(tmp_path) == before


def variants(value, depth):
    """Every copy of a JSON value in which one part is missing or of a wrong type."""
    if isinstance(value, dict) and depth:
        for key, item in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from ({**value, key: changed} for changed in [*WRONG_VALUES, *variants(item, depth - 1)])
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], changed] for changed in [*WRONG_VALUES, *variants(value[-1], depth)])


def test_any_wrong_shape_opens_or_names_its_file_and_nothing_is_rewritten(open_session, tmp_path):
    clerk(open_session())("refund O1")
    refusals = 0
    for path in list(tmp_path.rglob("*.json")):
        whole = path.read_text()
        for variant in map(json.dumps, variants(json.loads(whole), depth=4)):
            path.write_text(variant)
            try:
                clerk(open_session(), tools=[])
            except SessionException as error:
                assert str(path) in str(error)
                refusals += 1
            assert path.read_text() == variant
        path.write_text(whole)
    assert refusals > 50


def test_a_newer_snapshot_is_refused(tmp_path):
    clerk(snapshot_session(tmp_path))("hi")
    [path] = tmp_path.rglob("*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"schema_version": "2.0"}))
    with pytest.raises(SessionException, match=r"snapshot_latest\.json.*2\.0"):
        clerk(snapshot_session(tmp_path))


def test_a_store_that_cannot_be_written_is_a_session_error(tmp_path):
    (tmp_path / "taken").write_text("a file")
    for session_in in (file_session, snapshot_session):
        with pytest.raises(SessionException, match="Failed to write .*taken"):
            clerk(session_in(tmp_path / "taken"))("hi")


def test_stored_size_grows_in_step_with_the_history(open_session, tmp_path):
    agent, sizes = clerk(open_session()), []
    for _ in range(2):
        for _ in range(10):
            agent("hi")
        sizes.append(sum(map(len, files(tmp_path).values())))
    assert sizes[0] < sizes[1] <= 2.02 * sizes[0]
