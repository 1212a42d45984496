"""The public path of `InvocationContext`."""

from ..types._invocation_context import InvocationContext, InvocationContextUsage, ModelUsage

__all__ = ["InvocationContext", "InvocationContextUsage", "ModelUsage"]
