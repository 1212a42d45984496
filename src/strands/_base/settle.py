"""Callbacks that may be sync or async."""

import inspect
from typing import Any


async def settled(value: Any) -> Any:
    """Give what a function returned, awaiting it if need be."""
    return await value if inspect.isawaitable(value) else value
