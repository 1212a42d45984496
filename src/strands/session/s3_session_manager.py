"""A session as JSON objects in an S3 bucket."""

from typing import Any

import boto3
from botocore.config import Config as BotocoreConfig
from typing_extensions import deprecated

from ..storage._aws import aws_client
from ..storage._s3_blobs import LEASE_SECONDS, S3Blobs
from ._blob_repository import AGENT_PREFIX, MESSAGE_FILENAME_PATTERN, MESSAGE_PREFIX, MULTI_AGENT_PREFIX, SESSION_PREFIX
from ._blob_session_manager import BlobSessionManager

__all__ = [
    "AGENT_PREFIX",
    "MESSAGE_FILENAME_PATTERN",
    "MESSAGE_PREFIX",
    "MULTI_AGENT_PREFIX",
    "SESSION_PREFIX",
    "S3SessionManager",
]


@deprecated("S3SessionManager is deprecated; new code can pass storage=S3Storage(bucket) to SnapshotSessionManager.")
class S3SessionManager(BlobSessionManager):
    """Keeps a session under `prefix` in `bucket`. `endpoint_url` points it at another server that speaks S3."""

    _parallel_reads = 10  # The size of botocore's connection pool.

    def __init__(
        self,
        session_id: str,
        bucket: str,
        prefix: str = "",
        boto_session: "boto3.Session | None" = None,
        boto_client_config: BotocoreConfig | None = None,
        region_name: str | None = None,
        endpoint_url: str | None = None,
        *,
        lease_seconds: float = LEASE_SECONDS,
        **kwargs: Any,
    ) -> None:
        self.bucket = bucket
        self.prefix = prefix
        session = boto_session or boto3.Session(region_name=region_name)
        self.client = aws_client(session, "s3", boto_client_config, endpoint_url=endpoint_url)
        folder = f"{prefix.strip('/')}/".lstrip("/")
        options = {"ContentType": "application/json"}
        super().__init__(session_id, S3Blobs(lambda: self.client, bucket, folder, options, lease_seconds))
