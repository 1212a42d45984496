"""A person's approval before tools run."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .classifier import HumanInTheLoopClassifier, LLMClassifierConfig
    from .hitl import HumanInTheLoop

__all__ = ["HumanInTheLoop", "HumanInTheLoopClassifier", "LLMClassifierConfig"]

__getattr__ = lazy_exports(
    __name__, {".classifier": ["HumanInTheLoopClassifier", "LLMClassifierConfig"], ".hitl": ["HumanInTheLoop"]}
)
