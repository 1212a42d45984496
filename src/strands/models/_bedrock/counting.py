"""Exact token counts, from Bedrock's CountTokens."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from botocore.exceptions import ClientError

from .errors import has_code, says

logger = logging.getLogger("strands.models.bedrock")


class TokenCounter:
    """Asks Bedrock, except about a model for which it has refused to count."""

    def __init__(self) -> None:
        self.refused: set[str] = set()

    def count(self, client: Any, model_id: str, build_request: Callable[[], Mapping[str, Any]]) -> int | None:
        """Count a Converse request's input. A count is only advice, so a failure gives None."""
        try:
            request = build_request()
            counted = {part: request[part] for part in ("messages", "system", "toolConfig") if part in request}
            return int(client.count_tokens(modelId=model_id, input={"converse": counted})["inputTokens"])
        except Exception as error:
            if isinstance(error, ClientError) and _is_lasting(error):
                self.refused.add(model_id)
                logger.warning("tokens for %s are estimated from now on: %s", model_id, error)
            else:
                logger.debug("tokens for %s are estimated this time: %s", model_id, error)
            return None


def _is_lasting(error: ClientError) -> bool:
    return has_code(error, "AccessDeniedException") or says(error, "ValidationException", "support counting tokens")
