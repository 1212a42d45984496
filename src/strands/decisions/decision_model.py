"""The interface of decision models."""

import abc
from dataclasses import dataclass
from typing import Any

from ..types._invocation_context import InvocationContext
from ._questions import check_questions
from ._span import traced
from .types import DecisionInput, DecisionResult, Question


class DecisionModel(abc.ABC):
    """Answers closed questions. Implement `_ask` to add a provider."""

    async def ask(
        self,
        state: DecisionInput,
        questions: dict[str, Question],
        *,
        invocation_context: InvocationContext | None = None,
        **kwargs: Any,
    ) -> DecisionResult:
        """Answer all the questions in one call.

        Args:
            state: What they are about: text, content blocks or messages.
            questions: The questions, under keys of your choice. The answers have the same keys.
            invocation_context: A request that the tokens count towards. Its limits never stop a decision.
            **kwargs: Passed on to `_ask`.

        Raises:
            ValueError: There is no question, or one is malformed.
            StructuredOutputException: The reply lacks an answer, or has one that was not on offer.
        """
        check_questions(questions)
        request = InvocationContext.open(invocation_context, None)
        result = await traced(list(questions), lambda: self._ask(state, questions, **kwargs))
        if result.usage is not None:
            request.record_usage(result.usage, self._billed_model(result))
        return result

    @abc.abstractmethod
    async def _ask(self, state: DecisionInput, questions: dict[str, Question], **kwargs: Any) -> DecisionResult:
        """Get the answers. The questions have been checked."""

    def _billed_model(self, result: DecisionResult) -> Any:
        """Give the model under which `usage_by_model` lists the tokens."""
        return _ReportedModel(result.metadata.provider_name, result.metadata.model_id)


@dataclass
class _ReportedModel:
    """Has as much of a `Model` as is needed to label usage."""

    _provider_name: str | None
    model_id: str | None

    def get_config(self) -> dict[str, str | None]:
        return {"model_id": self.model_id}
