"""Vectors from a Bedrock model."""

import json
from typing import Any

from ..._base.bridge import run_in_thread
from ...types.exceptions import StorageError
from .._aws import Connection
from .embedder import Embedder

DEFAULT_EMBEDDER_MODEL_ID = "amazon.titan-embed-text-v2:0"


class BedrockEmbedder(Embedder):
    """Calls any model that takes `inputText` and gives `embedding`, as the Titan ones do.

    Args:
        model_id: The embedding model. Its vectors have to be as long as those of the index.
        region_name: The AWS region, if no session is given.
        boto_session: Supplies the credentials and the region. By default a new one finds them.
        boto_client_config: botocore's settings, such as timeouts and retries.

    Raises:
        ValueError: Both a region and a session are given.
    """

    def __init__(
        self,
        *,
        model_id: str = DEFAULT_EMBEDDER_MODEL_ID,
        region_name: str | None = None,
        boto_session: Any = None,
        boto_client_config: Any = None,
    ) -> None:
        if region_name is not None and boto_session is not None:
            raise ValueError("Cannot specify both a region and a session. Give the region to boto3.Session.")
        self._model_id = model_id
        self._connection = Connection("bedrock-runtime", boto_session, region_name, boto_client_config)

    async def embed(self, text: str) -> list[float]:
        vector = (await run_in_thread(self._invoke, {"inputText": text})).get("embedding")
        if not isinstance(vector, list):
            raise StorageError(f"{self._model_id} did not return a Titan-shaped `embedding`. Write an Embedder for it.")
        return vector

    def _invoke(self, request: dict[str, str]) -> Any:
        kinds = dict.fromkeys(("contentType", "accept"), "application/json")
        reply = self._connection.client().invoke_model(modelId=self._model_id, body=json.dumps(request), **kinds)
        return json.load(reply["body"])
