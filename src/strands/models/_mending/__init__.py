"""Mends the histories that Bedrock and Anthropic are known to refuse, on their way out.

A block stays in the history, so one that is refused would fail every later turn. Nothing here changes its argument,
and what a message becomes depends only on the messages up to its own turn, so prompt caches keep hitting.

The messages may be in this package's form or in Converse's, which have the same shape.
"""

from .blocks import mend_blocks
from .calls import pair_calls
from .rules import Rules, WireMessage

__all__ = ["Rules", "mend"]

_OPENING = "[The conversation begins.]"


def mend(messages: list[WireMessage], rules: Rules) -> list[WireMessage]:
    """Give a new list. It shares the messages that needed no change."""
    mended = mend_blocks(pair_calls(messages, rules), rules)
    if not mended:
        return mended
    if rules.user_first and mended[0]["role"] == "assistant":
        mended.insert(0, {"role": "user", "content": [{"text": _OPENING}]})
    last = mended[-1]
    if last["role"] == "assistant" and last["content"] and "text" in last["content"][-1]:
        # Claude refuses to continue from an answer that ends in white space.
        ending = {"text": last["content"][-1]["text"].rstrip()}
        mended[-1] = {**last, "content": [*last["content"][:-1], ending]}
    return mended
