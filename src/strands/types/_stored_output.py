"""Getting a structured output back after a restart."""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._base.codec import json_form

if TYPE_CHECKING:
    from pydantic import BaseModel

    from .content import Message

logger = logging.getLogger(__name__)


def rebuild_output(model: type[BaseModel], dump: Any, message: Message) -> BaseModel:
    """Give the output whose JSON form is `dump`. `message` is the result's, with what the model wrote.

    The dump alone will not do: it has been through the validators, lacks excluded fields, and has stars for secrets.
    """
    calls = [block["toolUse"] for block in message["content"] if "toolUse" in block]
    written = [call["input"] for call in calls if call["name"] == model.__name__]
    valid = []
    for fields in [*written, *(_with_defaults(each, dump) for each in written), dump]:
        with suppress(ValueError):
            valid.append(model.model_validate(fields, by_name=True))
            if json_form(valid[-1]) == dump:
                return valid[-1]
    if not valid:
        return model.model_validate(dump, by_name=True)  # Raises, and names the field.
    logger.warning("%s does not validate to the same values as before the restart", model.__name__)
    return valid[0]


def _with_defaults(written: Any, dump: Any) -> Any:
    """Take what the model left out from the dump, since a default may be made anew each time."""
    if isinstance(written, dict) and isinstance(dump, dict):
        return {**dump, **{name: _with_defaults(value, dump.get(name)) for name, value in written.items()}}
    if isinstance(written, list) and isinstance(dump, list) and len(written) == len(dump):
        return [*map(_with_defaults, written, dump)]
    return written
