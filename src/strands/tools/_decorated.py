"""The tool that `@tool` makes."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable
from types import AsyncGeneratorType, GeneratorType
from typing import Any, Generic, ParamSpec, TypeVar, cast

from .._base.bridge import run_in_thread
from ..interrupt import InterruptException
from ..types._events import ToolInterruptEvent, ToolResultEvent, ToolStreamEvent
from ..types.tools import ToolGenerator, ToolResult, ToolSpec, ToolUse
from ._function_tool import FunctionTool
from ._metadata import FunctionToolMetadata

P = ParamSpec("P")
R = TypeVar("R")

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class DecoratedFunctionTool(FunctionTool, Generic[P, R]):
    """A tool that can still be called, and bound as a method, like the function that it wraps.

    Args:
        tool_name: The name by which the model calls the tool.
        tool_spec: What the model is told: the name, the description and the input schema.
        tool_func: The function that was decorated.
        metadata: Checks the model's input against the function's signature.
    """

    _tool_func: Callable[P, R]

    def __init__(
        self, tool_name: str, tool_spec: ToolSpec, tool_func: Callable[P, R], metadata: FunctionToolMetadata
    ) -> None:
        functools.update_wrapper(self, tool_func)  # First, so that the function's attributes cannot replace ours.
        super().__init__(tool_name, tool_spec, tool_func)
        self._metadata = metadata

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the plain function. No validation, hook, approval or timeout applies.

        Args:
            *args: Passed on as they are.
            **kwargs: Passed on as they are. A `ToolContext` is not supplied.
        """
        return self._tool_func(*args, **kwargs)

    def __get__(self, instance: Any, obj_type: type | None = None) -> "DecoratedFunctionTool[P, R]":
        if instance is None or inspect.ismethod(self._tool_func):
            return self
        method = self._tool_func.__get__(instance, type(instance))
        bound = object.__new__(type(self))
        vars(bound).update(vars(self), _tool_func=method, __wrapped__=method)
        return bound

    @property
    def _sees_agent(self) -> bool:
        """Whether the function is given the agent or a context, and so could edit the history."""
        return getattr(self._metadata, "_takes_surroundings", True)

    @property
    def tool_type(self) -> str:
        return "function"

    def get_display_properties(self) -> dict[str, str]:
        return {**super().get_display_properties(), "Function": self._tool_func.__name__}

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        """Yield what the function yields, and then its result, its error or its question.

        Args:
            tool_use: The call's id, the tool's name, and the input that the model wrote.
            invocation_state: The dict that the agent's caller passed, with the agent under "agent".
            **kwargs: Accepted, and not used.
        """
        call_id = tool_use.get("toolUseId", "unknown")
        function: Callable[..., Any] = self._tool_func
        last: ToolResultEvent | ToolInterruptEvent
        try:
            arguments = self._metadata.validate_input(tool_use.get("input", {}))
            self._metadata.inject_special_parameters(arguments, tool_use, invocation_state)
            value = await run_in_thread(function, **arguments) if self.blocking else function(**arguments)
            # Go by what came back: a sync decorator may hide an async function.
            if type(value) is not str and inspect.isawaitable(value):
                value = await value
            if isinstance(value, AsyncGeneratorType):
                updates = value
                value = None
                try:
                    async for value in updates:
                        yield ToolStreamEvent(tool_use, value)
                finally:
                    await updates.aclose()
            last = self._wrap_tool_result(call_id, value)
        except InterruptException as pause:
            last = ToolInterruptEvent(tool_use, [pause.interrupt])
        except Exception as error:
            last = self._wrap_tool_result(call_id, _as_failure(call_id, error), error)
        yield last

    def _wrap_tool_result(self, tool_use_id: str, result: Any, exception: Exception | None = None) -> ToolResultEvent:
        """Make the last event of a call. New Relic wraps this, to see the error that is being handled."""
        return ToolResultEvent(_as_result(tool_use_id, result), exception)


def _as_result(call_id: str, value: Any) -> ToolResult:
    if isinstance(value, dict) and "status" in value and "content" in value:
        result = {**value, "toolUseId": call_id}  # A copy: the function may return one dict every time.
        if value["status"] == "error" and not isinstance(value["content"], Iterable):
            result["content"] = [{"text": _as_text(value)}]  # Such as None, beside the tool's own "message" key.
        return cast(ToolResult, result)
    return {"toolUseId": call_id, "status": "success", "content": [{"text": _as_text(value)}]}


def _as_failure(call_id: str, error: Exception) -> ToolResult:
    kind = "" if isinstance(error, ValueError) else f"{type(error).__name__} - "
    return {"toolUseId": call_id, "status": "error", "content": [{"text": f"Error: {kind}{error}"}]}


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, GeneratorType):
        raise TypeError("the tool returned a generator, which was not run. Use `async def` to stream, or return a list")
    try:
        return value.model_dump_json() if hasattr(type(value), "model_dump_json") else _to_json(value)
    except (TypeError, ValueError):  # Pydantic's serialisation error is a ValueError.
        return str(value)
