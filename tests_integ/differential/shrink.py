"""Making a program smaller while it still shows a disagreement."""

# Without these a program cannot run, or its outcome would depend on timing.
_NEEDED = {"agents", "a", "b", "c", "d", "team", "kind", "turns", "on", "at", "do", "id", "tool", "parallel"}


def shrink(program, still_fails):
    """Remove one key or list item after another, as long as `still_fails(program)` holds."""
    position = 0
    shrunk = False
    while True:
        candidates = list(_smaller(program))
        if position >= len(candidates):
            if not shrunk:
                return program
            position = 0
            shrunk = False
        elif still_fails(candidates[position]):
            program = candidates[position]
            shrunk = True
        else:
            position += 1


def _smaller(value):
    if isinstance(value, list):
        for at in range(len(value)):
            yield value[:at] + value[at + 1 :]
        for at, item in enumerate(value):
            for smaller in _smaller(item):
                yield [*value[:at], smaller, *value[at + 1 :]]
    elif isinstance(value, dict):
        for key in value:
            if _may_remove(key, value):
                yield {other: item for other, item in value.items() if other != key}
        for key, item in value.items():
            for smaller in [] if key == "parallel" else _smaller(item):
                yield {**value, key: smaller}


def _may_remove(key, owner):
    if key == "sequential":
        return all(len(reply.get("calls", [])) < 2 for reply in owner.get("replies", []))
    return key not in _NEEDED
