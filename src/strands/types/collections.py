"""Containers."""

from typing import Generic, TypeVar

T = TypeVar("T")


class PaginatedList(list[T], Generic[T]):
    """One page of results. `pagination_token` asks for the next page, and is None on the last."""

    def __init__(self, data: list[T], token: str | None = None) -> None:
        self.pagination_token = token
        self.extend(data)
