"""Containers."""

from typing import Generic, TypeVar

T = TypeVar("T")


class PaginatedList(list[T], Generic[T]):
    """One page of results. `pagination_token` asks for the next page, and is None on the last.

    Args:
        data: The items of this page, which are copied into the list.
        token: Becomes `pagination_token`.
    """

    def __init__(self, data: list[T], token: str | None = None) -> None:
        self.pagination_token = token
        self.extend(data)
