"""The store that searches a knowledge base, and adds documents to it."""

import logging
import math
import uuid
from typing import Any

import boto3
from botocore.exceptions import ClientError
from typing_extensions import Unpack

from ..._base.bridge import run_in_thread, run_to_completion
from ...memory.types import MemoryEntry, MemoryStore, Metadata, SearchOptions
from ...storage._aws import aws_client
from .._base import DEFAULT_MAX_SEARCH_RESULTS as DEFAULT_MAX_SEARCH_RESULTS
from .._base import check_new_entry, search_limit
from ._documents import Attributes, attributes_of, entry_of, inline_document, metadata_file
from .types import BedrockKnowledgeBaseAddResult, BedrockKnowledgeBaseConfig, BedrockKnowledgeBaseStoreConfig

logger = logging.getLogger(__name__)

_RUNTIME = "bedrock-agent-runtime"
_AGENT = "bedrock-agent"
_REQUIRED = {"name", "config", "knowledge_base_id"}
_NOT_INGESTED = ("FAILED", "IGNORED", "NOT_FOUND", "METADATA_UPDATE_FAILED")


class BedrockKnowledgeBaseStore(MemoryStore):
    """Searches by meaning. It is read-only unless `writable=True`.

    Args:
        **store_config: The fields of `BedrockKnowledgeBaseStoreConfig`. `name` and `config` are required.

    Raises:
        TypeError: An argument is unknown or missing.
        ValueError: The settings contradict each other, or lack something that writing needs.
    """

    def __init__(self, **store_config: Unpack[BedrockKnowledgeBaseStoreConfig]) -> None:
        _check_keys(store_config, BedrockKnowledgeBaseStoreConfig)
        self._config = config = store_config["config"]
        _check_keys(config, BedrockKnowledgeBaseConfig)
        self.name = store_config["name"]
        self.description = store_config.get("description")
        self.max_search_results = store_config.get("max_search_results")
        self.writable = store_config.get("writable", False)
        self.extraction = store_config.get("extraction")
        self.scope = store_config.get("scope")
        self.scope_metadata_key = config.get("scope_metadata_key") or "namespace"
        self.filter = store_config.get("filter")
        self.access_control_list = store_config.get("access_control_list")
        self.min_score = store_config.get("min_score")
        self.max_score = store_config.get("max_score")
        search_limit(self, None)
        if None not in (self.min_score, self.max_score):
            raise ValueError("min_score and max_score are mutually exclusive: a score is a similarity or a distance")
        if self.writable:
            _check_writable(config)
        self._kind: str | None = config.get("knowledge_base_type")
        self._clients = {_RUNTIME: config.get("runtime_client"), _AGENT: config.get("agent_client")}
        self._clients["s3"] = config["s3"].get("client") if config.get("s3") else None
        self._client(_RUNTIME)  # A missing region should show now, and not as a search that an agent passes over.

    async def initialize(self) -> None:
        """Find out the type of the knowledge base, unless it is known. The first search also does this."""
        if self._kind is None:
            found = await run_in_thread(self._call, _AGENT, "get_knowledge_base")
            self._kind = found["knowledgeBase"]["knowledgeBaseConfiguration"]["type"]

    async def search(self, query: str, options: SearchOptions | None = None) -> list[MemoryEntry]:
        """Give the best matches. The metadata of each has `_relevance_score` and `_source_location` added.

        Args:
            query: What to look for.
            options: `max_search_results`, which Bedrock caps at 100. The score bounds apply afterwards.
        """
        limit = search_limit(self, options)
        await self.initialize()
        results = await run_in_thread(self._retrieve, query, limit)
        lowest = -math.inf if self.min_score is None else self.min_score
        highest = math.inf if self.max_score is None else self.max_score
        return [entry_of(each) for each in results if each.get("score") is None or lowest <= each["score"] <= highest]

    async def add(self, content: str, metadata: Metadata | None = None) -> BedrockKnowledgeBaseAddResult:
        """Hand an entry to Bedrock, which indexes it a little later.

        Args:
            content: The text.
            metadata: Attributes to filter by: strings, numbers, bools and lists of strings.

        Raises:
            ValueError: The store is read-only, the text is blank, or the data source wants an `access_control_list`.
            RuntimeError: Bedrock reports that it has not taken the entry.
        """
        check_new_entry(self, content)
        _check_writable(self._config)
        labels = dict(metadata or {})
        if self.scope:
            if labels.get(self.scope_metadata_key, self.scope) != self.scope:
                logger.warning("The metadata %r is replaced by the scope of %r", self.scope_metadata_key, self.name)
            labels[self.scope_metadata_key] = self.scope
        document_id = await run_to_completion(self._write, content, attributes_of(labels))
        return BedrockKnowledgeBaseAddResult(document_id)

    def _retrieve(self, query: str, limit: int) -> list[dict[str, Any]]:
        search: dict[str, Any] = {"numberOfResults": limit}
        if self.filter or self.scope:
            search["filter"] = self.filter or {"equals": {"key": self.scope_metadata_key, "value": self.scope}}
        section = "managedSearchConfiguration" if self._kind == "MANAGED" else "vectorSearchConfiguration"
        request: dict[str, Any] = {"retrievalQuery": {"text": query}, "retrievalConfiguration": {section: search}}
        results: list[dict[str, Any]] = []
        while True:
            page = self._call(_RUNTIME, "retrieve", **request)
            results += page.get("retrievalResults") or ()
            request["nextToken"] = page.get("nextToken")
            if len(results) >= limit or not request["nextToken"]:
                return results[:limit]

    def _write(self, text: str, attributes: Attributes) -> str:
        document_id = str(uuid.uuid4())
        if self._config["data_source_type"] == "S3":
            document = self._upload(f"{document_id}.txt", text, attributes)
            document_id = document["content"]["s3"]["s3Location"]["uri"]
        else:
            document = inline_document(document_id, text, attributes, self.access_control_list or ())
        self._ingest(document)
        return document_id

    def _upload(self, file_name: str, text: str, attributes: Attributes) -> dict[str, Any]:
        document: dict[str, Any] = {}
        # The metadata goes first. If an upload then fails, no sync can find the text without its scope and rules.
        if attributes or self.access_control_list:
            body = metadata_file(attributes, self.access_control_list or ())
            location = self._put(f"{file_name}.metadata.json", body, "application/json")
            document["metadata"] = {"type": "S3_LOCATION", "s3Location": location}
        location = self._put(file_name, text, "text/plain; charset=utf-8")
        document["content"] = {"dataSourceType": "S3", "s3": {"s3Location": location}}
        return document

    def _put(self, file_name: str, body: str, content_type: str) -> dict[str, str]:
        place = self._config["s3"]
        key = f"{place['prefix'].removesuffix('/')}/{file_name}" if place["prefix"] else file_name
        self._client("s3").put_object(Bucket=place["bucket"], Key=key, Body=body, ContentType=content_type)
        return {"uri": f"s3://{place['bucket']}/{key}"}

    def _ingest(self, document: dict[str, Any]) -> None:
        request = {"dataSourceId": self._config["data_source_id"], "documents": [document]}
        try:
            reply = self._call(_AGENT, "ingest_knowledge_base_documents", **request)
        except ClientError as error:
            about_rules = "ValidationException" in str(error) and "accesscontrollist" in str(error).lower()
            if about_rules and not self.access_control_list:
                raise ValueError(
                    "This data source checks who may read. Give the store an access_control_list"
                ) from error
            raise
        match reply:
            case {"documentDetails": [{"status": status} as detail]} if status in _NOT_INGESTED:
                raise RuntimeError(f"Bedrock did not take the entry ({status}): {detail.get('statusReason', '')}")

    def _call(self, service: str, operation: str, **request: Any) -> Any:
        return getattr(self._client(service), operation)(knowledgeBaseId=self._config["knowledge_base_id"], **request)

    def _client(self, service: str) -> Any:
        if self._clients[service] is None:
            # The module stands in for a session, so that `boto3.setup_default_session` is honoured.
            self._clients[service] = aws_client(boto3, service, None, region_name=self._config.get("region_name"))
        return self._clients[service]


def _check_keys(given: Any, form: Any) -> None:
    """A misspelt `scope` would show one user's entries to another."""
    if unknown := sorted(given.keys() - form.__annotations__.keys()):
        raise TypeError(f"{form.__name__} has no {unknown}. Choose from {list(form.__annotations__)}")
    if missing := sorted(_REQUIRED.intersection(form.__annotations__) - given.keys()):
        raise TypeError(f"{form.__name__} needs {missing}")


def _check_writable(config: BedrockKnowledgeBaseConfig) -> None:
    kind = config.get("data_source_type")
    if kind not in ("CUSTOM", "S3"):
        raise ValueError(f"A writable store needs the data_source_type 'CUSTOM' or 'S3' in its config, not {kind!r}")
    for name in ("data_source_id", "s3") if kind == "S3" else ("data_source_id",):
        if not config.get(name):
            raise ValueError(f"A writable store of type {kind!r} needs {name} in its config")
