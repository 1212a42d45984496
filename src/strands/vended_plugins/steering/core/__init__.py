"""The parts of every steering handler."""

from typing import TYPE_CHECKING

from ...._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .action import Guide, Interrupt, ModelSteeringAction, Proceed, ToolSteeringAction
    from .context import SteeringContext, SteeringContextCallback, SteeringContextProvider
    from .handler import SteeringHandler

__all__ = [
    "Guide",
    "Interrupt",
    "ModelSteeringAction",
    "Proceed",
    "SteeringContext",
    "SteeringContextCallback",
    "SteeringContextProvider",
    "SteeringHandler",
    "ToolSteeringAction",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".action": ["Guide", "Interrupt", "ModelSteeringAction", "Proceed", "ToolSteeringAction"],
        ".context": ["SteeringContext", "SteeringContextCallback", "SteeringContextProvider"],
        ".handler": ["SteeringHandler"],
    },
)
