"""Policies that allow, refuse, steer or change the steps of an agent."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .actions import Confirm, Deny, Guide, InterventionAction, Proceed, Transform
    from .handler import InterventionHandler, OnError

__all__ = ["Confirm", "Deny", "Guide", "InterventionAction", "InterventionHandler", "OnError", "Proceed", "Transform"]

__getattr__ = lazy_exports(
    __name__,
    {
        ".actions": ["Confirm", "Deny", "Guide", "InterventionAction", "Proceed", "Transform"],
        ".handler": ["InterventionHandler", "OnError"],
    },
)
