"""Memory entries in the forms that Bedrock takes and gives."""

import json
import logging
from collections.abc import Sequence
from typing import Any

from ...memory.types import MemoryEntry, Metadata
from .types import BedrockKnowledgeBaseAccessControlEntry

logger = logging.getLogger(__name__)

Attributes = dict[str, dict[str, Any]]
Rules = Sequence[BedrockKnowledgeBaseAccessControlEntry]


def attributes_of(metadata: Metadata) -> Attributes:
    attributes: Attributes = {}
    for name, value in metadata.items():
        match value:
            case bool():
                attributes[name] = {"type": "BOOLEAN", "booleanValue": value}
            case int() | float():
                attributes[name] = {"type": "NUMBER", "numberValue": value}
            case str():
                attributes[name] = {"type": "STRING", "stringValue": value}
            case [_, *_] if all(isinstance(item, str) for item in value):
                attributes[name] = {"type": "STRING_LIST", "stringListValue": list(value)}
            case _:
                logger.warning("The metadata %r is left out: Bedrock keeps scalars and lists of strings only", name)
    return attributes


def inline_document(document_id: str, text: str, attributes: Attributes, rules: Rules) -> dict[str, Any]:
    """Describe an entry of a custom data source."""
    if rules and not attributes:
        raise ValueError(
            "Bedrock takes an access_control_list only beside some metadata. Set a scope, or pass metadata"
        )
    inline = {"type": "TEXT", "textContent": {"data": text}}
    custom = {"sourceType": "IN_LINE", "customDocumentIdentifier": {"id": document_id}, "inlineContent": inline}
    document: dict[str, Any] = {"content": {"dataSourceType": "CUSTOM", "custom": custom}}
    if attributes:
        pairs = [{"key": name, "value": value} for name, value in attributes.items()]
        document["metadata"] = {"type": "IN_LINE_ATTRIBUTE", "inlineAttributes": pairs}
    if rules:
        document["metadata"]["accessControlList"] = list(rules)
    return document


def metadata_file(attributes: Attributes, rules: Rules) -> str:
    """Write the file that gives an object in S3 its attributes. There, the fields of a rule have capitals."""
    for_filters = {name: {"value": value, "includeForEmbedding": False} for name, value in attributes.items()}
    fields: dict[str, Any] = {"metadataAttributes": for_filters}
    if rules:
        fields["accessControlList"] = [{name.title(): value for name, value in rule.items()} for rule in rules]
    return json.dumps(fields, separators=(",", ":"))


def entry_of(result: dict[str, Any]) -> MemoryEntry:
    """Read one result of `Retrieve`."""
    content = result.get("content", {})
    # A knowledge base over a database gives rows, and no text.
    cells = (f"{cell.get('columnName')}: {cell.get('columnValue')}" for cell in content.get("row", ()))
    origin = {"_source_location": result.get("location"), "_relevance_score": result.get("score")}
    metadata = result.get("metadata", {}) | {name: value for name, value in origin.items() if value is not None}
    return MemoryEntry(content.get("text") or "\n".join(cells), metadata=metadata)
