"""Features whose interface may still change, and the old import paths of those that have settled."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from . import checkpoint, steering, tools
    from .agent_config import config_to_agent

__all__ = ["checkpoint", "config_to_agent", "steering", "tools"]

__getattr__ = lazy_exports(__name__, {".agent_config": ["config_to_agent"]})
