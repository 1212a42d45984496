"""Checking a stored pause whole, at every depth, before any of it is believed.

A shape is a type or a tuple of types, a set of the allowed values, a list with the shape of each item, a dict with the
shape of each key, or a function that checks. A key that ends in `?` may be missing, and `*` stands for every key.
This is no JSON Schema, because loading a session must not import a validator, nor take its time.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ._question import KINDS
from ._revision import KEY

_NONE = type(None)
_TEXT = (str, _NONE)
_TIME = (int, float, _NONE)


def _or_none(shape: Any) -> Callable[[Any, str], None]:
    return lambda value, place: None if value is None else _check(value, shape, place)


def _block(value: Any, place: str) -> None:
    _check(value, {"toolUse?": {"toolUseId": str, "name?": str}, "toolResult?": {"toolUseId": str}}, place)


_CALL = {"toolUseId": str, "name": str, "input": object}
_RESULT = {"toolUseId": str}
_MESSAGE = {"role": str, "content": [_block]}
_ERROR = list
_RULE = {
    "approvers?": [str],
    "quorum?": int,
    "self_approval?": bool,
    "allow_edit?": bool,
    "allow_remember?": bool,
    "strict?": bool,
}
_ORIGIN = {
    "kind": KINDS,
    "path": [str],
    "tool_use?": _CALL,
    "schema?": dict,
    "approval?": bool,
    "asked_at?": _TIME,
    "expires_at?": _TIME,
    "hops?": int,
    "repeated?": bool,
    "exact?": bool,
    "defaults?": dict,
    "reruns?": [str],
    "rules?": [_RULE],
    "requester?": str,
    "votes?": [{"by": _TEXT, "response": object, "remember": _TEXT}],
}
_CHILD = {
    "identity": _or_none([str]),
    "digest": _TEXT,
    "tools": [str],
    "instructions": _TEXT,
    "status": {"running", "paused", "finished"},
    "raised": bool,
    "begun": bool,
    "snapshot": _or_none({"messages?": [_MESSAGE], "state?": dict}),
    "result": (dict, _NONE),
    "routes": {"*": str},
    "within": _TEXT,
    "error?": _ERROR,
    "prompt?": str,
    "state?": str,
    "step?": [str],
    "flow?": int,
    "doubt?": str,
    "dismissed?": bool,
}
_RECORD = {
    "cascaded": bool,
    "in_flight": bool,
    "attempt": int,
    "request": _or_none(_CALL),
    "journal": [_CHILD],
    "once": {"*": dict},
    "questions": [str],
    "waiting_on": [str],
    "outcome?": {"final": bool, "tool_use": _CALL, "result": dict, "error?": _ERROR},
    "writes?": {"*": dict},
    "declared?": bool,
    "spent_approval?": str,
    "edit?": {"question": str, "tool": str, "input": dict},
}
_OUR_PAUSE = {
    "questions": {"*": _ORIGIN},
    "scopes": {"*": _RECORD},
    "finished": [int],
    "resuming": (dict, _NONE),
    "turn?": {"agent": str, "began_at": (int, float), "arguments": [str]},
    "notes": dict,
}
_PAUSE = {
    "activated": (bool, int),
    "interrupts": {"*": {"id": str, "name": str}},
    "context": {f"{KEY}?": _OUR_PAUSE},
    "pending_tool_execution?": _or_none({"assistant_message": _MESSAGE, "completed_tool_results": [_RESULT]}),
}
_LEDGER = {
    "issued": {"*": int},
    "issuer": _TEXT,
    "log": [{"id": str, "decision": str, "response": object, "answered_at": _TIME, "outcome": _TEXT}],
    "abandoned": [[str]],
    "turns?": int,
    "grants?": [{"tool": str, "input": object, "by": _TEXT}],
}


def check_stored(stored: Mapping[str, Any], newest_version: int) -> None:
    """Check the pause and the ledger of a host, and those of every child inside them.

    Raises:
        ValueError: Something is damaged, or comes from a newer release.
    """
    pause = stored["interrupt_state"]
    ours = pause["context"].get(KEY)
    for part in (ours, stored.get(KEY)):
        if part is not None and part["version"] not in range(1, newest_version + 1):
            raise ValueError(
                f"the pause is stored in format {part['version']}, and this release reads {newest_version}. Upgrade."
            )
    _check(stored, {"interrupt_state": _PAUSE, f"{KEY}?": _or_none(_LEDGER)}, "")
    if ours is None:
        return
    for name, origin in ours["questions"].items():
        if origin.get("approval") and origin["kind"] != "child" and name in pause["interrupts"]:
            _check(pause["interrupts"][name], {"reason": {"tool": str, "input": object}}, name)
    for child in (child for record in ours["scopes"].values() for child in record["journal"]):
        snapshot = child["snapshot"] or {}
        holder = snapshot.get("_internal_state", snapshot)  # A Graph or Swarm keeps its pause one level down.
        if "interrupt_state" in holder:
            check_stored(holder, newest_version)


def _check(value: Any, shape: Any, place: str) -> None:
    if isinstance(shape, (type, tuple)):
        _expect(isinstance(value, shape), value, place)
    elif isinstance(shape, (set, frozenset)):
        _expect(isinstance(value, str) and value in shape, value, place)
    elif isinstance(shape, list):
        _expect(isinstance(value, (list, tuple)), value, place)
        for item in value:
            _check(item, shape[0], place)
    elif isinstance(shape, dict):
        _expect(isinstance(value, Mapping), value, place)
        _check_keys(value, shape, place)
    else:
        shape(value, place)


def _check_keys(value: Mapping[str, Any], shape: dict[str, Any], place: str) -> None:
    for key, inner in shape.items():
        name = key.removesuffix("?")
        if key == "*":
            for item in value.values():
                _check(item, inner, place)
        elif name in value:
            _check(value[name], inner, name)
        elif name == key:
            raise ValueError(f"the stored pause is damaged: {place or 'it'} has no {key!r}")


def _expect(holds: bool, value: Any, place: str) -> None:
    if not holds:
        raise ValueError(f"the stored pause is damaged: {place} cannot be {value!r:.60}")
