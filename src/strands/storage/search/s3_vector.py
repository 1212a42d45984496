"""Search by meaning, through an index in Amazon S3 Vectors."""

import math
from typing import TYPE_CHECKING, Any

from ..._base.bridge import run_to_completion
from .._aws import Connection
from ..embeddings.bedrock import BedrockEmbedder
from ..embeddings.embedder import Embedder
from ..storage import StorageSearchResult

if TYPE_CHECKING:
    from ..s3_storage import S3Storage


class S3VectorSearchStrategy:
    """Keeps a vector for each text entry, under its object's key, in an index that you have created.

    Args:
        vector_bucket_name: The S3 Vectors bucket that holds the index.
        index_name: The index, whose dimension has to match the embedder's.
        embedder: Turns text into vectors. By default a `BedrockEmbedder`.
        max_results: How many neighbours to ask for. Namespaces share the index, so a search within one may give fewer.
        boto_session: Supplies the credentials and the region. By default they are those of the first storage that uses
            this.
        boto_client_config: botocore's settings, such as timeouts and retries.
    """

    def __init__(
        self,
        *,
        vector_bucket_name: str,
        index_name: str,
        embedder: Embedder | None = None,
        max_results: int = 10,
        boto_session: Any = None,
        boto_client_config: Any = None,
    ) -> None:
        self._index = {"vectorBucketName": vector_bucket_name, "indexName": index_name}
        self._embedder = embedder
        self._max_results = max_results
        self._session = boto_session
        self._config = boto_client_config
        self._connection: Connection | None = None

    async def index(self, storage: "S3Storage", key: str, data: bytes, **kwargs: Any) -> None:
        """Replace the entry's vector. One that is blank, or not UTF-8, gets none.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
            data: The value that has just been stored.
            **kwargs: Accepted, and not used.
        """
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = ""
        if not text.strip():
            return await self.remove(storage, key)
        entry = {"key": storage.prefix + key, "data": await self._vector(storage, text)}
        await self._send(storage, "put_vectors", vectors=[entry])

    async def remove(self, storage: "S3Storage", key: str) -> None:
        """Drop the entry's vector.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
        """
        await self._send(storage, "delete_vectors", keys=[storage.prefix + key])

    async def search(self, storage: "S3Storage", query: str, **kwargs: Any) -> list[StorageSearchResult]:
        """Give the nearest entries, each scored 1 / (1 + distance).

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            query: What to look for, in plain words.
            **kwargs: Accepted, and not used.
        """
        if not query.strip():
            return []
        ask = {"queryVector": await self._vector(storage, query), "topK": self._max_results, "returnDistance": True}
        page = await self._send(storage, "query_vectors", **ask)
        nearest = page["vectors"]
        while page.get("nextToken"):
            page = await self._send(storage, "query_vectors", **ask, nextToken=page["nextToken"])
            nearest += page["vectors"]
        return [
            StorageSearchResult(found["key"].removeprefix(storage.prefix), 1 / (1 + found.get("distance", math.inf)))
            for found in nearest
            if "key" in found and found["key"].startswith(storage.prefix)
        ]

    async def _vector(self, storage: "S3Storage", text: str) -> dict[str, list[float]]:
        if self._embedder is None:
            aws = self._connect(storage)
            self._embedder = BedrockEmbedder(
                region_name=aws.region, boto_session=aws.session, boto_client_config=self._config
            )
        return {"float32": await self._embedder.embed(text)}

    async def _send(self, storage: "S3Storage", operation: str, **request: Any) -> Any:
        aws = self._connect(storage)
        return await run_to_completion(lambda: getattr(aws.client(), operation)(**self._index, **request))

    def _connect(self, storage: "S3Storage") -> Connection:
        if self._connection is None:
            session = self._session or storage.boto_session
            self._connection = Connection("s3vectors", session, None if session else storage.region_name, self._config)
        return self._connection
