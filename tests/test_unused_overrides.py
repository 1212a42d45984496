"""A subclass that defines a private method which only strands-agents 1.70.0 calls gets a warning."""

import warnings

import pytest

from strands.telemetry import Tracer

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_the_warning_names_the_method_and_points_at_the_class():
    with pytest.warns(UserWarning, match="Masked defines _add_event.* of Tracer") as caught:

        class Masked(Tracer):
            def _add_event(self, *args): ...

    assert [warning.filename for warning in caught] == [__file__]


def test_a_method_from_a_mixin_counts():
    class Masking:
        def _add_event(self, *args): ...

    with pytest.warns(UserWarning, match="Masked defines _add_event"):

        class Masked(Masking, Tracer): ...


def test_a_further_subclass_does_not_repeat_the_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parent = type("Masked", (Tracer,), {"_add_event": lambda self: None})
        type("Child", (parent,), {"_own_helper": lambda self: None})
    assert len(caught) == 1


def test_a_name_of_another_class_or_of_the_users_own_gives_no_warning():
    class Quiet(Tracer):
        def _format_request(self): ...

        def _own_helper(self): ...
