"""The difference between two JSON trees, as a list of changes that is about as long as what has changed.

A change is `[operation, path, value]`. "set" and "delete" act on a key or a position. "keep" cuts a list down to
`value = [start, stop]`, and "extend" adds items to its end.
"""

from collections.abc import Iterator
from itertools import compress, count
from operator import is_not
from typing import Any

Change = list[Any]


def changes_between(old: Any, new: Any, path: tuple[Any, ...] = ()) -> Iterator[Change]:
    """Yield the changes that turn `old` into `new`. At the top, both have to be dicts."""
    if _is_object(old) and _is_object(new):
        yield from (["delete", [*path, key], None] for key in old.keys() - new.keys())
        for key, value in new.items():
            if key not in old:
                yield ["set", [*path, key], value]
            elif _differs(old[key], value):
                yield from changes_between(old[key], value, (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_changes(old, new, path)
    else:
        yield ["set", [*path], new]


def apply_changes(tree: Any, changes: list[Change]) -> None:
    for operation, path, value in changes:
        parent = tree
        for key in path[:-1]:
            parent = parent[key]
        if operation == "set":
            parent[path[-1]] = value
        elif operation == "delete":
            del parent[path[-1]]
        elif operation == "keep":
            parent[path[-1]] = parent[path[-1]][value[0] : value[1]]
        elif operation == "extend":
            parent[path[-1]] += value
        else:
            raise ValueError(f"{operation!r} is no operation of a stored step")


def _list_changes(old: list[Any], new: list[Any], path: tuple[Any, ...]) -> Iterator[Change]:
    # A conversation manager trims a history from its front.
    start = old.index(new[0]) if new and new[0] in old else 0
    kept = old[start : start + len(new)]
    if len(kept) != len(old):
        yield ["keep", [*path], [start, start + len(kept)]]
    # Most items are the very same objects as before, and this passes over those with no loop in Python.
    for position in compress(count(), map(is_not, kept, new)):
        if _differs(kept[position], new[position]):
            yield from changes_between(kept[position], new[position], (*path, position))
    if len(new) > len(kept):
        yield ["extend", [*path], new[len(kept) :]]


def _differs(old: Any, new: Any) -> bool:
    return old is not new and (type(old) is not type(new) or old != new)


def _is_object(value: Any) -> bool:
    """A key that is no text changes on its way through JSON, so it cannot be part of a path."""
    return isinstance(value, dict) and set(map(type, value)) <= {str}
