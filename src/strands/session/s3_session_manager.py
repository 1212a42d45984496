"""A session as JSON objects in an S3 bucket."""

from typing import Any

import boto3
from botocore.config import Config as BotocoreConfig
from typing_extensions import deprecated

from .._base.codec import dumps
from .._base.patching import is_unpatched
from ..storage._aws import aws_client, new_session, refuse_beside_client
from ..storage._blobs import Blobs
from ..storage._s3_blobs import LEASE_SECONDS, S3Blobs
from ._blob_repository import (
    AGENT_PREFIX,
    MESSAGE_FILENAME_PATTERN,
    MESSAGE_PREFIX,
    MULTI_AGENT_PREFIX,
    SESSION_PREFIX,
    multi_agent_key,
)
from ._blob_session_manager import BlobSessionManager
from ._overrides import read_json, refuse_other_layout, write_json, write_through

__all__ = [
    "AGENT_PREFIX",
    "MESSAGE_FILENAME_PATTERN",
    "MESSAGE_PREFIX",
    "MULTI_AGENT_PREFIX",
    "SESSION_PREFIX",
    "S3SessionManager",
]

_JSON = {"ContentType": "application/json"}


@deprecated("S3SessionManager is deprecated; new code can pass storage=S3Storage(bucket) to SnapshotSessionManager.")
class S3SessionManager(BlobSessionManager):
    """Keeps a session in an S3 bucket.

    Args:
        session_id: The session's name.
        bucket: The bucket, which has to exist.
        prefix: What stands before each key.
        boto_session: Supplies the credentials and the region.
        boto_client_config: Settings for the client, such as its retries.
        region_name: The region, if no session is given.
        endpoint_url: Another server that speaks S3.
        lease_seconds: How long a dead worker's claim keeps others from resuming.
        client: A ready boto3 S3 client, in place of the arguments that build one.
        durable: Claim every turn and record its steps, as a resume does.
        **kwargs: Accepted for subclasses, and not used.
    """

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
        client: Any = None,
        durable: bool = False,
        **kwargs: Any,
    ) -> None:
        refuse_other_layout(self, S3SessionManager)
        self.bucket = bucket
        self.prefix = prefix
        refuse_beside_client(
            client,
            boto_session=boto_session,
            boto_client_config=boto_client_config,
            region_name=region_name,
            endpoint_url=endpoint_url,
        )
        if client is None:
            session = boto_session or new_session(boto3.Session, region_name=region_name)
            client = aws_client(session, "s3", boto_client_config, endpoint_url=endpoint_url)
        self.client = client
        blobs = S3Blobs(lambda: self.client, bucket, self._path_of_blob(""), _JSON, lease_seconds)
        super().__init__(session_id, blobs, durable=durable)

    # Existing subclasses call the next three methods, and replace the last two.

    def _get_multi_agent_path(self, session_id: str, multi_agent_id: str) -> str:
        return self._path_of_blob(multi_agent_key(session_id, multi_agent_id)).rpartition("/")[0] + "/"

    def _read_s3_object(self, key: str) -> dict[str, Any] | None:
        return read_json(*self.__find(key))

    def _write_s3_object(self, key: str, data: dict[str, Any]) -> None:
        write_json(*self.__find(key), key, data)

    def _path_of_blob(self, key: str) -> str:
        return f"{self.prefix.strip('/')}/".lstrip("/") + key

    def __find(self, path: str) -> tuple[Blobs, str]:
        """Give the blobs and the key of an object. The session's own blobs know its claims."""
        if path.startswith(folder := self._path_of_blob("")):
            return self.blobs, path.removeprefix(folder)
        return S3Blobs(lambda: self.client, self.bucket, "", _JSON, LEASE_SECONDS), path

    def _read_blob(self, key: str) -> bytes | None:
        if is_unpatched(self, "_read_s3_object"):
            return super()._read_blob(key)
        record = self._read_s3_object(self._path_of_blob(key))
        return None if record is None else dumps(record).encode()

    def _write_blob(self, key: str, data: bytes, *, overwrite: bool) -> bool:
        if is_unpatched(self, "_write_s3_object"):
            return super()._write_blob(key, data, overwrite=overwrite)
        if not overwrite and self.blobs.read(key) is not None:
            return False
        write_through(self._write_s3_object, self._path_of_blob(key), data, overwrite=overwrite)
        return True
