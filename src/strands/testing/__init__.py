"""Aids for testing agents, and session stores, without a real model."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._claim_suite import ClaimSuite
    from ._scripted_model import ScriptedModel, tool_call

__all__ = ["ClaimSuite", "ScriptedModel", "tool_call"]

__getattr__ = lazy_exports(
    __name__, {"._claim_suite": ["ClaimSuite"], "._scripted_model": ["ScriptedModel", "tool_call"]}
)
