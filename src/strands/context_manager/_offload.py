"""`Offload`, and the strategies that have names."""

from ._methods import Drop, Summarize, Truncate
from ._rule import Rule
from ._types import ContextStrategy, OffloadStrategy, OffloadTarget, SummarizeConfig, TruncateConfig


class Offload:
    """Builds strategies, as in `Offload.truncate("tool_results").when(block_threshold=2500)`."""

    @staticmethod
    def drop(target: OffloadTarget) -> OffloadStrategy:
        """Leave only a note of the content's size.

        Args:
            target: Which blocks: "*", "tool_results", "tool_result_errors", "assistant_text", "user_text" or "media". A
                list names tools, and a leading `!` leaves one out.

        Raises:
            ValueError: The target is unknown, or can match nothing.
        """
        return Rule(Drop(), target)

    @staticmethod
    def truncate(target: OffloadTarget, config: TruncateConfig | None = None) -> OffloadStrategy:
        """Leave the content's beginning and end.

        Args:
            target: Which blocks: "*", "tool_results", "tool_result_errors", "assistant_text", "user_text" or "media". A
                list names tools, and a leading `!` leaves one out.
            config: How much stays, and of which end.

        Raises:
            ValueError: The target is unknown, or can match nothing.
        """
        return Rule(Truncate(config or {}), target)

    @staticmethod
    def summarize(target: OffloadTarget, config: SummarizeConfig | None = None) -> OffloadStrategy:
        """Leave a model's summary. If none can be had, text stays as it is.

        Args:
            target: Which blocks: "*", "tool_results", "tool_result_errors", "assistant_text", "user_text" or "media". A
                list names tools, and a leading `!` leaves one out.
            config: Which model writes the summary, and under what instructions.

        Raises:
            ValueError: The target is unknown, or can match nothing.
        """
        return Rule(Summarize(config or {}), target)


_PRESETS = {
    "proactive_summarization": Offload.summarize("*").when(context_utilization=0.7, preserve_recent="70%"),
    "large_tool_offloading": Offload.truncate("tool_results").when(block_threshold=2500),
    "overflow_protection": Offload.drop("*").when(context_utilization=1.0, preserve_recent=4),
    "stale_tool_cleanup": Offload.drop("tool_results").when(preserve_recent=5),
}
STRATEGY_PRESET_NAMES: tuple[str, ...] = tuple(_PRESETS)


def as_strategy(entry: ContextStrategy | str) -> ContextStrategy:
    found = _PRESETS.get(entry) if isinstance(entry, str) else entry
    if found is None or not callable(getattr(found, "apply", None)):
        raise ValueError(f"Unknown strategy {entry!r}: give an object with `apply`, or one of {list(_PRESETS)}")
    return found


def standard_strategies(largest_result: int, summarize_at: float) -> list[ContextStrategy | str]:
    return [
        Offload.truncate("tool_results", {"preview_tokens": 750}).when(block_threshold=largest_result),
        Offload.summarize("*").when(context_utilization=summarize_at, preserve_recent=4),
    ]
