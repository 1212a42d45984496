"""Where the services differ in what they refuse."""

import re
from dataclasses import dataclass
from typing import Any

Block = dict[str, Any]
WireMessage = Any

CLAUDE_IDS = re.compile(r"[A-Za-z0-9_-]+")
CLAUDE_ON_CONVERSE_IDS = re.compile(r"[A-Za-z0-9_-]{1,64}")
CONVERSE_IDS = re.compile(r"[A-Za-z0-9_.:-]{1,64}")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What one service asks of the messages for one model.

    Attributes:
        call_ids: The pattern of a tool call's id.
        claude: The model is Claude, which takes only text in an error result, and no answer that ends in thinking.
        result_status: A tool result may have a status.
        user_first: The first message must be the user's.
        named_documents: Each document needs a plain name of its own, and text beside it.
        user_only: The kinds of block that an assistant message cannot hold.
    """

    call_ids: re.Pattern[str]
    claude: bool
    result_status: bool
    user_first: bool
    named_documents: bool
    user_only: frozenset[str]
