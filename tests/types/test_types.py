import copy
import pickle

import pytest

from strands.types.exceptions import ConcurrencyException, ResumeConflictError
from strands.types.json_dict import JSONSerializableDict


def test_a_resume_conflict_is_caught_by_code_that_handles_a_busy_agent():
    assert issubclass(ResumeConflictError, ConcurrencyException)


def test_state_is_copied_on_the_way_in_and_out():
    state, cart = JSONSerializableDict(), {"items": ["tea"]}
    state.set("cart", cart)
    cart["items"].append("in")
    state.get("cart")["items"].append("out")
    assert state.get() == {"cart": {"items": ["tea"]}}


@pytest.mark.parametrize(("key", "value"), [(" ", 1), (None, 1), (7, 1), ("when", object()), ("data", [b"raw"])])
def test_state_refuses_what_a_session_could_not_save(key, value):
    state = JSONSerializableDict()
    with pytest.raises(ValueError):
        state.set(key, value)
    assert state.get() == {}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_clone_of_the_state_is_its_own(clone):
    state = JSONSerializableDict({"n": 1})
    clone(state).delete("n")
    assert clone(state).get() == {"n": 1}
