"""Tool calls checked against Cedar policies. It needs the `cedar` extra."""

from ._tools import ToolDefinition
from .cedar_authorization import CedarAuthorization

__all__ = ["CedarAuthorization", "ToolDefinition"]
