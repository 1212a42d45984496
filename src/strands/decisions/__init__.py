"""Closed questions, answered by a model: yes or no, or one of a list."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .decision_model import DecisionModel
    from .decisions_api_decision_model import DecisionsAPIDecisionModel as DecisionsAPIDecisionModel
    from .llm_decision_model import LLMDecisionModel
    from .sagemaker_decision_model import SageMakerDecisionModel as SageMakerDecisionModel
    from .types import DecisionInput, DecisionMetadata, DecisionResult, Question, Uncertain, UncertaintyOptions
    from .typesafe_decision_model import TypeSafeDecisionModel as TypeSafeDecisionModel

# The hosted models are left out, so that `import *` loads neither httpx nor boto3.
__all__ = [
    "DecisionInput",
    "DecisionMetadata",
    "DecisionModel",
    "DecisionResult",
    "LLMDecisionModel",
    "Question",
    "Uncertain",
    "UncertaintyOptions",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".decision_model": ["DecisionModel"],
        ".decisions_api_decision_model": ["DecisionsAPIDecisionModel"],
        ".llm_decision_model": ["LLMDecisionModel"],
        ".sagemaker_decision_model": ["SageMakerDecisionModel"],
        ".types": [
            "DecisionInput",
            "DecisionMetadata",
            "DecisionResult",
            "Question",
            "Uncertain",
            "UncertaintyOptions",
        ],
        ".typesafe_decision_model": ["TypeSafeDecisionModel"],
    },
)
