"""Decisions through decisionapi.net."""

from typing import Any

import httpx

from ..types.exceptions import StructuredOutputException
from ._hosted import HostedModel
from .types import DecisionInput, DecisionResult, Question

_MOST_QUESTIONS = 8


class DecisionsAPIDecisionModel(HostedModel):
    """Asks a scoring model at decisionapi.net, up to eight questions at a time. It takes text and JSON, but no bytes.

    Args:
        api_key: By default, the value of `JEV_API_KEY`.
        model_id: The model to use.
        default_min_confidence: An answer that scores lower is `Uncertain`, unless its question says otherwise.
        http_client: A client that you open and close. Without one, each call has its own, with 30 seconds to answer.

    Raises:
        ValueError: There is no key, or an argument is blank or out of range.
    """

    _provider_name = "decisions_api"
    _url = "https://decisionapi.net/v1/systemone"
    _key_variable = "JEV_API_KEY"

    def __init__(
        self,
        *,
        api_key: str | None = None,
        model_id: str = "~typesafe/jev-latest",
        default_min_confidence: float = 0.5,
        http_client: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(api_key, model_id, default_min_confidence, http_client)

    async def _ask(self, state: DecisionInput, questions: dict[str, Question], **kwargs: Any) -> DecisionResult:
        if len(questions) > _MOST_QUESTIONS:
            raise ValueError(
                f"decisionapi.net takes at most {_MOST_QUESTIONS} questions. Split them over several calls"
            )
        return await super()._ask(state, questions, **kwargs)

    async def _send(self, body: bytes) -> Any:
        """The service may wrap its reply in an envelope, which can report a failure under HTTP 200."""
        reply = await super()._send(body)
        if not (isinstance(reply, dict) and reply.keys() & {"code", "data"}):
            return reply
        code = reply.get("code")
        if code is False or code != 0:
            raise StructuredOutputException(f"decisionapi.net sent error code {code}: {reply.get('message', '')}")
        for part in ("data", "result"):
            reply = reply.get(part)
            if not isinstance(reply, dict):
                raise StructuredOutputException(f"In the envelope from decisionapi.net, {part} must be an object")
        return {"model": self._model_id} | reply
