"""JSON for span content. It never fails: tracing must not break the run that it watches."""

import datetime
import json
from typing import Any

_PLACEHOLDER = "<replaced>"


class JSONEncoder(json.JSONEncoder):
    """Writes dates in ISO form, and a placeholder for bytes and anything else that JSON cannot hold."""

    def default(self, o: Any) -> str:
        """Stand in for a value that has no JSON form.

        Args:
            o: What the standard encoder could not write.
        """
        return o.isoformat() if isinstance(o, datetime.date) else _PLACEHOLDER


_encode = JSONEncoder(ensure_ascii=False, skipkeys=True).encode


def serialize(obj: Any) -> str:
    """Write any value as readable JSON.

    Args:
        obj: Parts of it that have no JSON form become "<replaced>". So does all of it, if it contains itself.
    """
    try:
        return _encode(obj)
    except (ValueError, RecursionError):  # It contains itself.
        return _encode(_PLACEHOLDER)
