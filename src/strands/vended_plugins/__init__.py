"""Ready-made plugins. Each has a subpackage of its own."""

from .._base.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {})
