"""Two shortcuts through OpenAI's SDK, which send and receive the same bytes as its ordinary path.

The SDK walks the whole history against its type hints for each request, and builds a pydantic object for each chunk.
In a long run that is most of the CPU time. Tracing and guardrail libraries wrap the SDK's methods and read those
arguments and objects, so the shortcuts are taken only when nothing is wrapped.
"""

from types import FunctionType, MethodType
from typing import Any

import openai

from .content import Json

_LARGE_FIELDS = ("messages", "input", "tools")
_SHORT_LIST = 16


def is_unwatched(client: Any, create: Any) -> bool:
    """Tell whether a request through `create` runs only the SDK's own code."""
    return all(map(_is_the_sdks, (create, getattr(client, "post", None), getattr(client, "request", None))))


def with_large_fields_as_they_are(request: Json) -> Json:
    """Move the history and the tools to `extra_body`, which the SDK merges into the body without a look."""
    large = {name: request[name] for name in _LARGE_FIELDS if _is_list_of_dicts(request.get(name))}
    # The SDK searches lists for large media, and gives up on a long one only after some work. It skips a tuple.
    large |= {name: tuple(items) for name, items in large.items() if len(items) > _SHORT_LIST}
    return {**request, **dict.fromkeys(large, ()), "extra_body": {**large, **(request.get("extra_body") or {})}}


def as_plain_json(stream: Any, client: Any) -> Any:
    """Read a stream that has not begun as dicts. The SDK still decodes the events, and raises its own errors."""
    return openai.AsyncStream(cast_to=object, response=stream.response, client=client)


def _is_the_sdks(method: Any) -> bool:
    # `isinstance` and `__module__` will not do, since wrappers copy both from what they wrap.
    if type(method) is not MethodType or type(method.__func__) is not FunctionType:
        return False
    return str(method.__func__.__globals__.get("__name__")).startswith("openai.")


def _is_list_of_dicts(value: Any) -> bool:
    return type(value) is list and all(type(item) is dict for item in value)
