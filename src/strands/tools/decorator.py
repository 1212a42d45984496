"""`@tool`, which makes a tool of a function or method."""

import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, overload

from ..types.tools import JSONSchema
from ._decorated import DecoratedFunctionTool
from ._metadata import FunctionToolMetadata
from ._policy import Condition

__all__ = ["DecoratedFunctionTool", "FunctionToolMetadata", "tool"]

P = ParamSpec("P")
R = TypeVar("R")


@overload
def tool(
    func: Callable[P, R],
    description: str | None = None,
    inputSchema: JSONSchema | None = None,
    name: str | None = None,
    context: bool | str = False,
    *,
    typed_input: bool = False,
    cascade: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    needs_approval: bool | Condition = False,
) -> DecoratedFunctionTool[P, R]: ...
@overload
def tool(
    func: None = None,
    description: str | None = None,
    inputSchema: JSONSchema | None = None,
    name: str | None = None,
    context: bool | str = False,
    *,
    typed_input: bool = False,
    cascade: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    needs_approval: bool | Condition = False,
) -> Callable[[Callable[P, R]], DecoratedFunctionTool[P, R]]: ...
def tool(
    func: Callable[..., Any] | None = None,
    description: str | None = None,
    inputSchema: JSONSchema | None = None,
    name: str | None = None,
    context: bool | str = False,
    *,
    typed_input: bool = False,
    cascade: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    needs_approval: bool | Condition = False,
) -> Any:
    """Make a tool of a sync function, an async function or an async generator, with or without options.

    The model learns the tool's name, purpose and parameters from the signature and the docstring.

    Args:
        func: The function, when no options are given or `tool` is called directly.
        description: Replaces the text from the docstring.
        inputSchema: Replaces the schema that the model sees. Input is still checked against the signature.
        name: Replaces the function's name.
        context: Pass a `ToolContext` as `tool_context`, or as the parameter that a string names.
        typed_input: Pass pydantic models and dataclasses as instances, and not as dicts.
        cascade: Pause as soon as an agent called inside the tool pauses, and raise its questions to the caller.
        idempotent: Running twice does no harm, so a resume may repeat a call whose outcome is unknown.
        timeout: Seconds after which the call gets an error result.
        needs_approval: Ask a person before it runs: always, or when this function of the call says so. It is a strict
            policy that goes wherever the tool does, also to raw threads and other processes.

    Raises:
        TypeError: What is decorated is not callable, or a flag is not a bool.
        ValueError: The function takes a `ToolContext` that `context` does not name, or `timeout` is not positive.

    Example:
        @tool(needs_approval=lambda call: call["input"]["amount"] > 100)
        def refund(order: str, amount: int) -> str:
            '''Pay an order back. The amount is in dollars.'''
            return f"Refunded {amount} for {order}."

        agent = Agent(tools=[refund])
    """
    context_param = _context_parameter(context)
    _check_options(name, timeout, cascade=cascade, idempotent=idempotent)

    if not (isinstance(needs_approval, bool) or callable(needs_approval)):
        raise TypeError(f"needs_approval takes True, False or a function of the call, not {needs_approval!r}")

    def decorate(function: Callable[..., Any]) -> DecoratedFunctionTool[..., Any]:
        if not callable(function):
            raise TypeError(f"@tool takes a function, not {function!r}. Give options by keyword: @tool(name=...)")
        metadata = FunctionToolMetadata(function, context_param, typed_input=typed_input)
        spec: Any = metadata.extract_metadata()
        overrides = {"name": name, "description": description, "inputSchema": inputSchema}
        spec.update((key, value) for key, value in overrides.items() if value is not None)
        made = DecoratedFunctionTool(spec["name"], spec, function, metadata)
        made.cascade = cascade
        made.idempotent = idempotent
        made.call_timeout = timeout
        # A tool that is decorated again keeps the approval that it needed.
        made.needs_approval = needs_approval or made.needs_approval
        return made

    return decorate if func is None else decorate(func)


def _context_parameter(context: bool | str) -> str | None:
    if not isinstance(context, str):
        return "tool_context" if context else None
    if not context.strip():
        raise ValueError("Context parameter name cannot be empty: pass True, or the parameter's name")
    return context.strip()


def _check_options(name: object, timeout: object, **flags: object) -> None:
    if not isinstance(name, str | None):
        raise ValueError(f"Tool name must be a string, not {name!r}")
    for flag, value in flags.items():
        if not isinstance(value, bool):
            raise TypeError(f"{flag} must be True or False, not {value!r}")
    if timeout is None:
        return
    if isinstance(timeout, bool) or not isinstance(timeout, (int, float)) or not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a positive number of seconds, or None for no limit, not {timeout!r}")
