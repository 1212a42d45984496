"""Storage in an S3 bucket."""

import copy
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from ..types.exceptions import StorageError
from ._aws import Connection, refuse_beside_client
from ._built_in import BlobStorage
from ._s3_blobs import LEASE_SECONDS, S3Blobs
from .storage import folder_prefix

if TYPE_CHECKING:
    from .search.types import SearchStrategy


class S3Storage(BlobStorage):
    """Keeps each key as an object in a bucket. boto3 is loaded by the first operation.

    Args:
        bucket: The bucket's name. It has to exist.
        prefix: The folder inside the bucket.
        region_name: The AWS region, if no session is given.
        boto_session: Supplies the credentials and the region. By default a new one finds them.
        boto_client_config: botocore's settings, such as timeouts and retries.
        search_strategy: Ranks the hits of `search`. By default it counts shared words.
        put_object_kwargs: Sent with every write, for encryption, tags or a storage class.
        lease_seconds: How long the claim of a worker that died in a resume keeps others out.
        client: A ready boto3 S3 client, in place of the three arguments that build one. A search strategy cannot use
            it, so give that its own `boto_session`.

    Raises:
        StorageError: Both a region and a session are given, or `put_object_kwargs` set what the storage has to choose.
        ValueError: `client` is given together with an argument that builds one.
    """

    blobs: S3Blobs

    def __init__(
        self,
        bucket: str,
        *,
        prefix: str = "",
        region_name: str | None = None,
        boto_session: Any = None,
        boto_client_config: Any = None,
        search_strategy: "SearchStrategy[S3Storage] | None" = None,
        put_object_kwargs: dict[str, Any] | None = None,
        lease_seconds: float = LEASE_SECONDS,
        client: Any = None,
    ) -> None:
        refuse_beside_client(
            client, region_name=region_name, boto_session=boto_session, boto_client_config=boto_client_config
        )
        if region_name is not None and boto_session is not None:
            raise StorageError("Cannot specify both a region and a session. Give the region to boto3.Session.")
        self._connection = Connection("s3", boto_session, region_name, boto_client_config, client)
        options = _checked_put_options(put_object_kwargs or {})
        super().__init__(
            S3Blobs(self._connection.client, bucket, folder_prefix(prefix), options, lease_seconds), search_strategy
        )
        self._label = f"S3 bucket {bucket!r}"

    @property
    def region_name(self) -> str | None:
        """The region that was asked for, directly or through the session."""
        return self._connection.region or getattr(self.boto_session, "region_name", None)

    @property
    def boto_session(self) -> Any:
        """The session that was given, if any."""
        return self._connection.session

    @property
    def prefix(self) -> str:
        """What stands before each key in the bucket: `a/b/`, or nothing."""
        return self.blobs.prefix

    def namespace(self, prefix: str) -> Self:
        """Give a storage of the keys under `prefix`, on the same client.

        Args:
            prefix: The folder, such as "tenants/acme". Keys are then given without it.
        """
        return self._narrowed(blobs=self.blobs.under(folder_prefix(prefix)))


def _checked_put_options(options: dict[str, Any]) -> dict[str, Any]:
    for name in options:
        if name in ("Bucket", "Key", "Body", "ContentType"):
            raise StorageError(f"put_object_kwargs cannot set {name}, which is the storage's to choose.")
        if name.startswith("SSECustomer"):
            raise StorageError(f"put_object_kwargs cannot set {name}: reads would lack the key. Use SSE-KMS.")
    return copy.deepcopy(options)
