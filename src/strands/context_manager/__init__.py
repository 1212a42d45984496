"""Keeping a conversation inside the context window with a list of strategies, and an archive of what they remove."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._manager import ContextManager
    from ._offload import STRATEGY_PRESET_NAMES, Offload
    from ._types import (
        ArchiveConfig,
        ContextManagerConfig,
        ContextState,
        ContextStrategy,
        OffloadConditions,
        OffloadStrategy,
        OffloadTarget,
        StrategyPresetName,
        SummarizeConfig,
        TruncateConfig,
    )

__all__ = [
    "STRATEGY_PRESET_NAMES",
    "ArchiveConfig",
    "ContextManager",
    "ContextManagerConfig",
    "ContextState",
    "ContextStrategy",
    "Offload",
    "OffloadConditions",
    "OffloadStrategy",
    "OffloadTarget",
    "StrategyPresetName",
    "SummarizeConfig",
    "TruncateConfig",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "._types": __all__,  # The home of every name that no later row claims.
        "._manager": ["ContextManager"],
        "._offload": ["STRATEGY_PRESET_NAMES", "Offload"],
    },
)
