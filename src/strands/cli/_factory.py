"""Loading the function that `--agent` names."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

STORE_VARIABLE = "STRANDS_APPROVALS_STORE"


def share_store(store: str) -> str:
    """Leave the store's address where the factory, which gets only a session id, can find it."""
    address = os.path.abspath(store) if os.path.isdir(store) else store
    os.environ[STORE_VARIABLE] = address
    return address


def load_factory(name: str) -> Callable[[str], Any]:
    """Take `package.module:function`, looked up in the current folder first, or `path/file.py:function`."""
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise ValueError(f"--agent takes module:function or file.py:function, not {name!r}")
    folder, module_name = os.getcwd(), source
    if source.endswith(".py"):
        if not os.path.isfile(source):
            raise ValueError(f"--agent names the file {source!r}, which does not exist")
        folder, module_name = os.path.split(os.path.abspath(source.removesuffix(".py")))
    if sys.path[:1] != [folder]:
        sys.path.insert(0, folder)
    factory = getattr(importlib.import_module(module_name), attribute, None)
    if not callable(factory):
        raise ValueError(f"--agent names {attribute!r}, and {source} has no such function")
    return factory  # type: ignore[no-any-return]
