"""The loop that alternates between the model and the tools. Only `streaming` is public."""

from .._base.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {})
