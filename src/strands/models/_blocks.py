"""What providers do with the blocks that they have no form for: write them as text, or leave them out."""

import logging
from collections.abc import Mapping
from typing import Any

from ..types.citations import SearchResultBlock

_MEDIA = frozenset({"image", "document", "video", "audio"})


def search_result_text(result: SearchResultBlock) -> str:
    """Write out a search result with its title and source, so that the model can still name them."""
    return "\n".join([f"{result['title']} ({result['source']})", *(passage["text"] for passage in result["content"])])


def is_given_by_location(block: Mapping[str, Any]) -> bool:
    """Tell whether a block refers to stored media instead of holding its bytes."""
    if _MEDIA.isdisjoint(block):
        return False
    return any("location" in block[kind].get("source", ()) for kind in block.keys() & _MEDIA)


def log_left_out(logger: logging.Logger, skipped: Mapping[str, int]) -> None:
    """Log each reason for leaving blocks out of a request once, with how many it concerned."""
    for reason, count in skipped.items():
        logger.warning("count=<%d> | %s", count, reason)
