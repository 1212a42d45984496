"""Telling whether a method is still the one that this package defined, so that a shortcut round it is safe."""

from types import FunctionType


def is_unpatched(owner: object, name: str) -> bool:
    """Tell whether neither a subclass, nor the instance, nor an instrumentor has replaced the method.

    A wrapt proxy forwards `__func__`, `__class__` and `__module__`, and `functools.wraps` copies the last. So this
    goes by the real type of what the class holds, and by the module in which that function was compiled.
    """
    if name in getattr(owner, "__dict__", ()):
        return False
    method = getattr(type(owner), name, None)
    return type(method) is FunctionType and method.__globals__["__name__"].startswith("strands.")
