"""The conditions of an offload strategy, each of which is a count or a share."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from ..models._model_info import DEFAULT_CONTEXT_WINDOW_LIMIT

if TYPE_CHECKING:
    from ..models.model import Model
    from ._types import ContextState

Amount = int | Fraction
"""An `int` is a count, and a `Fraction` a share."""

# Below this, a number is much more likely to be a percentage than a size.
_FEWEST_TOKENS = 1000


@dataclass(frozen=True)
class Conditions:
    utilization: Amount | None = None
    size: Amount | None = None
    recent: Amount | None = None

    @classmethod
    def parse(cls, context_utilization: object, block_threshold: object, preserve_recent: object) -> Conditions:
        return cls(
            _utilization(context_utilization),
            _below_whole("block_threshold", block_threshold, "a number of tokens above 0", zero=False),
            _below_whole("preserve_recent", preserve_recent, "a number of messages", zero=True) or None,
        )

    @property
    def waits(self) -> bool:
        """Whether the model gets to read content before it is offloaded."""
        return self.utilization is not None or self.recent is not None

    def met(self, state: ContextState) -> bool:
        if self.utilization is None or state.overflow:
            return True
        whole = _window(state.agent.model) if isinstance(self.utilization, int) else 1
        return state.utilization >= float(self.utilization / whole)

    def threshold(self, model: Model) -> int | None:
        return None if self.size is None else _count(self.size, _window(model))

    def all_but_recent(self, positions: list[int]) -> list[int]:
        return positions[: max(len(positions) - _count(self.recent or 0, len(positions)), 0)]


def _window(model: Model) -> int:
    return model.context_window_limit or DEFAULT_CONTEXT_WINDOW_LIMIT


def _count(amount: Amount, whole: int) -> int:
    return amount if isinstance(amount, int) else math.ceil(amount * whole)


def _percentage(value: object) -> Fraction | None:
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?%", value, re.ASCII):
        return Fraction(value[:-1]) / 100
    return None


def _utilization(value: object) -> Amount | None:
    if value is None:
        return None
    share = _percentage(value)
    if isinstance(value, (int, float)) and not isinstance(value, bool) and math.isfinite(value):
        if value >= _FEWEST_TOKENS and value == int(value):
            return int(value)
        share = Fraction(value)
    if share is not None and 0 < share <= 1:
        return share
    raise ValueError(
        f'context_utilization={value!r} is invalid: give a share of the window, as in 0.8 or "80%", '
        f"or a number of tokens from {_FEWEST_TOKENS} up"
    )


def _below_whole(name: str, value: object, counted: str, *, zero: bool) -> Amount | None:
    if value is None:
        return None
    amount = value if type(value) is int else _percentage(value)
    if amount is not None and (amount > 0 or (zero and amount == 0)) and (isinstance(amount, int) or amount < 1):
        return amount
    raise ValueError(f'{name}={value!r} is invalid: give {counted} as an int, or a share under 100%, as in "25%"')
