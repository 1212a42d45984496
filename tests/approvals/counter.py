"""A store, and the command pointed at it."""

import json

import pytest

from strands.approvals import list_waiting
from tests.approvals.office import office
from tests.examples.processes import COMMAND, ROOT, finish, run_at_terminal, start


class Counter:
    def __init__(self, store):
        self.store = str(store)

    def pause(self, session_id, factory=office, **options):
        """Start a session, and give the ids of its questions."""
        factory(session_id, self.store, **options)("Go")
        return [item.id for item in self.waiting(session_id)]

    def waiting(self, session_id=None):
        return list_waiting(self.store, session_id=session_id).items

    def start(self, *arguments, factory="office", mishap=""):
        return start(*self._line(factory), *arguments, cwd=ROOT, env={"OFFICE_MISHAP": mishap})

    def run(self, *arguments, **options):
        done = finish(self.start(*arguments, **options))
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def review(self, *typed, size=None):
        return run_at_terminal(*self._line("office"), "review", typed=typed, size=size, cwd=ROOT)

    def _line(self, factory):
        return [*COMMAND, "--store", self.store, "--agent", f"tests.approvals.office:{factory}"]


@pytest.fixture
def counter(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFICE_EFFECTS", str(tmp_path / "effects"))
    (tmp_path / "store").mkdir()
    return Counter(tmp_path / "store")


@pytest.fixture(params=["file", "snapshot"])
def layout(request, monkeypatch):
    monkeypatch.setenv("OFFICE_LAYOUT", request.param)
    return request.param
