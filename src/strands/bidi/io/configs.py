"""Settings of inputs and outputs."""

from typing_extensions import TypedDict


class ConsoleIOConfig(TypedDict, total=False):
    """What the console prints (everything, by default), and the hint in its empty input line."""

    show_text: bool
    show_transcript: bool
    show_reasoning: bool
    show_tools: bool
    placeholder: str
