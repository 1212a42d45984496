"""Choosing among several models for each request, and changing to another when one fails."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .classifier_strategy import ClassifierStrategy
    from .fallback_strategy import FallbackStrategy
    from .router import CandidateInput, ModelRouter, RoutingCandidate
    from .strategy import RoutingAttempt, RoutingContext, RoutingStrategy

__all__ = [
    "CandidateInput",
    "ClassifierStrategy",
    "FallbackStrategy",
    "ModelRouter",
    "RoutingAttempt",
    "RoutingCandidate",
    "RoutingContext",
    "RoutingStrategy",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".classifier_strategy": ["ClassifierStrategy"],
        ".fallback_strategy": ["FallbackStrategy"],
        ".router": ["CandidateInput", "ModelRouter", "RoutingCandidate"],
        ".strategy": ["RoutingAttempt", "RoutingContext", "RoutingStrategy"],
    },
)
