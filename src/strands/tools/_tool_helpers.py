"""The results that stand in for tool calls which never gave one. strands-ai-functions imports from this path."""

from ..types.content import ContentBlock

INTERRUPTED = "Tool was interrupted."


def generate_missing_tool_result_content(tool_use_ids: list[str]) -> list[ContentBlock]:
    """Give an error result for each id, since models refuse a history in which a call has no result."""
    return [
        {"toolResult": {"toolUseId": call_id, "status": "error", "content": [{"text": INTERRUPTED}]}}
        for call_id in tool_use_ids
    ]
