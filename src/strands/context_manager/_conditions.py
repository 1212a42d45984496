"""The conditions that `.when(...)` puts on an offload strategy."""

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

# What each option takes, for the error that a wrong value gets.
_ACCEPTED = {
    "context_utilization": 'a share of the window, as in 0.8 or "80%", or a number of tokens from 1000 up',
    "block_threshold": 'a number of tokens above 0 as an int, or a share under 100%, as in "25%"',
    "preserve_recent": 'a number of messages as an int, or a share under 100%, as in "25%"',
}


@dataclass(frozen=True)
class Count:
    """So many tokens or messages, however many there are in all."""

    number: int

    def count_of(self, whole: int) -> int:
        return self.number

    def share_of(self, whole: int) -> float:
        return self.number / whole


@dataclass(frozen=True)
class Share:
    """A part of the context window, or of the matching messages. The fraction is exact, so 7% of 100 is 7."""

    fraction: Fraction

    def count_of(self, whole: int) -> int:
        return math.ceil(self.fraction * whole)

    def share_of(self, whole: int) -> float:
        return float(self.fraction)


@dataclass(frozen=True)
class Conditions:
    """The options of `.when(...)`, under their own names. None stands for an option that restricts nothing."""

    context_utilization: Count | Share | None = None
    block_threshold: Count | Share | None = None
    preserve_recent: Count | Share | None = None

    @classmethod
    def from_options(cls, **options: object) -> Conditions:
        return cls(**{option: _read(option, value) for option, value in options.items() if value is not None})

    @property
    def waits(self) -> bool:
        """Whether the model gets to read content before it is offloaded."""
        return self.context_utilization is not None or self.preserve_recent is not None

    def is_full_enough(self, state: ContextState) -> bool:
        """Tell whether the request is large enough for the strategy to act. One that the model refused always is."""
        if state.overflow or self.context_utilization is None:
            return True
        return state.utilization >= self.context_utilization.share_of(_window_size(state.agent.model))

    def threshold_tokens(self, model: Model) -> int | None:
        """Give the size up to which a block or a message is left alone."""
        if self.block_threshold is None:
            return None
        return self.block_threshold.count_of(_window_size(model))

    def without_recent(self, positions: list[int]) -> list[int]:
        """Leave out the positions of the latest matching messages, which are to be spared."""
        spared = self.preserve_recent.count_of(len(positions)) if self.preserve_recent else 0
        return positions[:-spared] if spared else positions


def _window_size(model: Model) -> int:
    return model.context_window_limit or DEFAULT_CONTEXT_WINDOW_LIMIT


def _read(option: str, given: object) -> Count | Share | None:
    """Read an option's value. Each case below is one form that is accepted."""
    is_percentage = isinstance(given, str) and re.fullmatch(r"[0-9]+(\.[0-9]+)?%", given)
    value = Fraction(str(given).removesuffix("%")) / 100 if is_percentage else given
    match option, value:
        case _, bool():
            pass  # Python counts True as an int, but nobody means 1 by it.
        case "context_utilization", int() | float() | Fraction() as share if 0 < share <= 1:
            return Share(Fraction(share))
        # A number such as 80 is refused, since it was probably meant as a percentage.
        case "context_utilization", int() | float() as tokens if tokens >= 1000 and tokens % 1 == 0:
            return Count(int(tokens))
        case "preserve_recent", int() | Fraction() as amount if amount == 0:
            return None
        case "block_threshold" | "preserve_recent", int() as number if number > 0:
            return Count(number)
        case "block_threshold" | "preserve_recent", Fraction() as part if 0 < part < 1:
            return Share(part)
    raise ValueError(f"{option}={given!r} is invalid: give {_ACCEPTED[option]}")
