"""Plain-text forms of blocks, for providers that have no form of their own for them."""

from ..types.citations import SearchResultBlock


def search_result_text(result: SearchResultBlock) -> str:
    """Write out a search result with its title and source, so that the model can still name them."""
    return "\n".join([f"{result['title']} ({result['source']})", *(passage["text"] for passage in result["content"])])
