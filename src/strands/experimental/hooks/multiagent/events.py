"""A deprecated import path of the Graph and Swarm hook events."""

import warnings

from ....hooks import (
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    BeforeMultiAgentInvocationEvent,
    BeforeNodeCallEvent,
    MultiAgentInitializedEvent,
)

__all__ = [
    "AfterMultiAgentInvocationEvent",
    "AfterNodeCallEvent",
    "BeforeMultiAgentInvocationEvent",
    "BeforeNodeCallEvent",
    "MultiAgentInitializedEvent",
]

warnings.warn(
    "strands.experimental.hooks.multiagent is deprecated: import from strands.hooks", DeprecationWarning, stacklevel=2
)
