"""The settings of a knowledge base store."""

from dataclasses import dataclass
from typing import Any, Literal

from typing_extensions import Required, TypedDict

from ...memory.types import MemoryStoreConfig


class BedrockKnowledgeBaseS3Config(TypedDict, total=False):
    """Where entries are uploaded. Choose a place that the data source reads, or its next sync drops them.

    Attributes:
        bucket: The bucket's name.
        prefix: The folder within it.
        client: An S3 client of your own.
    """

    bucket: Required[str]
    prefix: Required[str]
    client: Any


class BedrockKnowledgeBaseConfig(TypedDict, total=False):
    """How to reach a knowledge base. Several stores may share it.

    Attributes:
        knowledge_base_id: Its id.
        knowledge_base_type: Saves the `GetKnowledgeBase` call that would find it out.
        data_source_type: Only "CUSTOM" and "S3" can be written to.
        data_source_id: The data source that takes new entries.
        s3: Needed for writing to an "S3" data source.
        scope_metadata_key: The attribute that holds an entry's scope. By default "namespace".
        runtime_client: A `bedrock-agent-runtime` client of your own.
        agent_client: A `bedrock-agent` client of your own.
        region_name: The region of the clients that you do not supply.
    """

    knowledge_base_id: Required[str]
    knowledge_base_type: Literal["MANAGED", "VECTOR", "KENDRA", "SQL"]
    data_source_type: Literal["CUSTOM", "S3", "OTHER"]
    data_source_id: str
    s3: BedrockKnowledgeBaseS3Config
    scope_metadata_key: str
    runtime_client: Any
    agent_client: Any
    region_name: str


class BedrockKnowledgeBaseAccessControlEntry(TypedDict):
    """One rule on who may read an entry.

    Attributes:
        access: Whether the rule lets them in or keeps them out.
        name: Whom it is about, such as an email address.
        type: What kind of name that is, such as "USER".
    """

    access: Literal["ALLOW", "DENY"]
    name: str
    type: str


class BedrockKnowledgeBaseStoreConfig(MemoryStoreConfig, total=False):
    """The arguments of `BedrockKnowledgeBaseStore`, beside those of every store.

    Attributes:
        config: The knowledge base.
        scope: A label, such as a user's id. New entries get it, and searches find only entries that have it.
        filter: A Bedrock retrieval filter. It replaces the scope in searches.
        access_control_list: Rules that each new entry gets.
        min_score: Leave out results that score lower.
        max_score: Leave out results that score higher, where the score is a distance. Not together with `min_score`.
    """

    config: Required[BedrockKnowledgeBaseConfig]
    scope: str
    filter: dict[str, Any]
    access_control_list: list[BedrockKnowledgeBaseAccessControlEntry]
    min_score: float
    max_score: float


@dataclass
class BedrockKnowledgeBaseAddResult:
    """What `add` returns.

    Attributes:
        document_id: Bedrock's name for the entry: a UUID, or for an S3 data source the object's URI.
    """

    document_id: str
