"""Ready-made interventions."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .hitl.hitl import HumanInTheLoop

__all__ = ["HumanInTheLoop"]

__getattr__ = lazy_exports(__name__, {".hitl.hitl": ["HumanInTheLoop"]})
