"""The values that a span attribute can hold."""

from collections.abc import Mapping, Sequence

AttributeValue = str | bool | float | int | Sequence[str] | Sequence[bool] | Sequence[int] | Sequence[float]
Attributes = Mapping[str, AttributeValue] | None
