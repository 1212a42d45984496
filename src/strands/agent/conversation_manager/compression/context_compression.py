"""Safe places to cut a history, and summaries of what is cut."""

from ...._history.boundaries import (
    MessageType,
    adjust_split_point_for_tool_pairs,
    find_valid_trim_point,
    matches_message_type,
)
from ...._history.summary import DEFAULT_SUMMARIZATION_PROMPT, as_user_summary, generate_summary

__all__ = [
    "DEFAULT_SUMMARIZATION_PROMPT",
    "MessageType",
    "adjust_split_point_for_tool_pairs",
    "as_user_summary",
    "find_valid_trim_point",
    "generate_summary",
    "matches_message_type",
]
