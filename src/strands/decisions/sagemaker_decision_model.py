"""Decisions by a scoring model on your own SageMaker endpoint."""

import os
from contextlib import suppress
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from .._base.bridge import run_in_thread
from ..storage._aws import aws_client
from ..types.exceptions import ContextWindowOverflowException, ModelThrottledException, StructuredOutputException
from ._system_one import ERROR_OF_STATUS, SystemOneModel, parse_json

_JSON = "application/json"
_BUSY_CODES = {"ModelNotReadyException", "ServiceUnavailable", "ThrottlingException"}


class SageMakerDecisionModel(SystemOneModel):
    """Asks a real-time endpoint that speaks the System One protocol. It needs `sagemaker:InvokeEndpoint`.

    Args:
        endpoint_name: The endpoint to call.
        region_name: Its region. Otherwise that of the client config, of the session, or in `AWS_REGION`.
        boto_session: The session from which the client is built. Not together with `region_name`.
        boto_client_config: Settings for that client.
        client: A `sagemaker-runtime` client of your own, in place of the three arguments above.
        default_min_confidence: An answer that scores lower is `Uncertain`, unless its question says otherwise.

    Raises:
        ValueError: An argument is blank or out of range, or two exclude each other.
    """

    _provider_name = "sagemaker"

    def __init__(
        self,
        endpoint_name: str,
        *,
        region_name: str | None = None,
        boto_session: boto3.Session | None = None,
        boto_client_config: Config | None = None,
        client: Any = None,
        default_min_confidence: float = 0.5,
    ) -> None:
        super().__init__(default_min_confidence)
        self._endpoint_name = (endpoint_name or "").strip()
        if not self._endpoint_name:
            raise ValueError("A decision on SageMaker requires an endpoint_name")
        if client is None:
            client = _new_client(region_name, boto_session, boto_client_config)
        elif (region_name, boto_session, boto_client_config) != (None, None, None):
            raise ValueError("Cannot specify both client and the settings to build one. Give those to your client")
        self._client = client

    async def _send(self, body: bytes) -> Any:
        try:
            return parse_json(await run_in_thread(self._invoke, body))
        except ClientError as failure:
            if (kind := _error_kind(failure.response)) is None:
                raise
            raise kind(f"The call of endpoint {self._endpoint_name!r} failed: {failure}") from failure

    def _invoke(self, body: bytes) -> bytes:
        reply = self._client.invoke_endpoint(
            EndpointName=self._endpoint_name, Body=body, ContentType=_JSON, Accept=_JSON
        )
        content: bytes = reply["Body"].read()
        return content


def _new_client(region: str | None, session: Any, config: Any) -> Any:
    if region is not None and session is not None:
        raise ValueError("Cannot specify both region_name and boto_session. Set the region on the session")
    session = session or boto3.Session()
    regions = (region, getattr(config, "region_name", None), session.region_name, os.environ.get("AWS_REGION"))
    return aws_client(session, "sagemaker-runtime", config, region_name=next(filter(None, regions), None))


def _error_kind(response: dict[str, Any]) -> type[Exception] | None:
    if response.get("Error", {}).get("Code") in _BUSY_CODES:
        return ModelThrottledException
    # When the container refuses, SageMaker answers 424 and passes on the container's status and body.
    status = response.get("OriginalStatusCode") or response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    with suppress(StructuredOutputException):
        match status, parse_json(response.get("OriginalMessage") or ""):
            case 422, {"detail": str(detail)} if "context window" in detail.lower():
                return ContextWindowOverflowException
    return ERROR_OF_STATUS.get(status)
