"""Gating tools on a person's approval, and finding what is waiting for one."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._policy import RequireApproval

__all__ = ["RequireApproval"]

__getattr__ = lazy_exports(__name__, {"._policy": ["RequireApproval"]})
