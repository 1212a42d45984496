"""The keyword arguments of a call to an agent."""

from __future__ import annotations

import threading
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..types._invocation_context import InvocationContext

if TYPE_CHECKING:
    from pydantic import BaseModel

_NOT_OPTIONS = frozenset({"self", "prompt", "kwargs"})


def given_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Give the keyword arguments that a call was really passed, from its `locals()`."""
    named = {name: value for name, value in arguments.items() if value is not None and name not in _NOT_OPTIONS}
    return {**named, **arguments["kwargs"]}


@dataclass
class Request:
    """The arguments of a call, beside its prompt, and the agent's defaults for them."""

    invocation_state: dict[str, Any]
    context: InvocationContext
    output_model: type[BaseModel] | None = None
    output_prompt: str | None = None
    default_output_model: type[BaseModel] | None = None
    token: Any = None
    cancel_signal: threading.Event | None = None
    checkpointing: bool = False
    while_paused: str | None = None

    @classmethod
    def read(
        cls,
        options: dict[str, Any],
        output_model: type[BaseModel] | None,
        output_prompt: str | None,
        checkpointing: bool,
    ) -> Request:
        """Take the known options out. Those that are left join the invocation state, which is deprecated."""
        take = options.pop
        shared = take("invocation_state", None)
        request = cls(
            {} if shared is None else shared,
            InvocationContext.open(take("invocation_context", None), take("limits", None)),
            take("structured_output_model", None),
            take("structured_output_prompt", output_prompt),
            output_model,
            take("idempotency_token", None),
            take("cancel_signal", None),
            checkpointing,
            take("while_paused", None),
        )
        if request.while_paused not in (None, "abandon", "reply"):
            raise ValueError(f'while_paused takes "abandon" or "reply", not {request.while_paused!r}')
        if options:
            warnings.warn("`**kwargs` parameter is deprecating: pass invocation_state={...} instead", stacklevel=4)
            request.invocation_state = options if shared is None else {**options, "invocation_state": shared}
        return request
