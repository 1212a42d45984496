import importlib
import pkgutil
import sys

import pytest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("hooks:BeforeToolInvocationEvent", "hooks:BeforeToolCallEvent"),
        ("hooks:AfterToolInvocationEvent", "hooks:AfterToolCallEvent"),
        ("hooks.events:BeforeModelInvocationEvent", "hooks:BeforeModelCallEvent"),
        ("hooks.events:AfterModelInvocationEvent", "hooks:AfterModelCallEvent"),
        ("hooks.multiagent.events:BeforeNodeCallEvent", "hooks:BeforeNodeCallEvent"),
        ("tools:ToolProvider", "tools:ToolProvider"),
        ("tools:stop", "vended_tools:stop"),
    ],
)
def test_an_old_path_gives_the_new_object_and_a_warning(old, new, monkeypatch):
    monkeypatch.delitem(sys.modules, "strands.experimental.hooks.multiagent.events", raising=False)  # It warns once.
    with pytest.deprecated_call():
        found = pkgutil.resolve_name(f"strands.experimental.{old}")
    assert found is pkgutil.resolve_name(f"strands.{new}")


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(importlib.import_module("strands.experimental.hooks"), "NoSuchEvent")
