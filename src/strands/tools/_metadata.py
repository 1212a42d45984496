"""What `@tool` reads from a function: its spec, and how to turn a model's input into its arguments."""

import inspect
import threading
from collections.abc import Callable
from functools import cached_property
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin, get_type_hints

from .._base.overrides import ChecksOverrides
from .._base.replay import load
from ..types.tools import ToolContext, ToolSpec, ToolUse
from ._docstring import parameter_descriptions, tool_description
from ._plain_input import Parameter, PlainInput

if TYPE_CHECKING:
    from docstring_parser import Docstring
    from pydantic import BaseModel


class FunctionToolMetadata(ChecksOverrides):
    """A function's signature and docstring, seen as a tool's.

    The model never sees `self`, `cls`, `agent`, `*args`, `**kwargs` or the parameter named by `context_param`.

    Args:
        func: The function.
        context_param: The name of the parameter that gets a `ToolContext`, if there is one.
        typed_input: Pass pydantic models and dataclasses as instances, and not as dicts.
    """

    def __init__(
        self, func: Callable[..., Any], context_param: str | None = None, *, typed_input: bool = False
    ) -> None:
        self.func = func
        self.signature = inspect.signature(func)
        self.type_hints = get_type_hints(func, include_extras=True)
        self._docstring = inspect.getdoc(func) or ""
        self.param_descriptions = parameter_descriptions(self._docstring)
        self._typed_input = typed_input

        declared = self.signature.parameters
        self._check_context(context_param)
        self._context_param = context_param if context_param in declared else None
        self._takes_agent = "agent" in declared
        self._parameters = [
            self._describe(parameter)
            for name, parameter in declared.items()
            if name not in ("self", "cls", "agent", context_param)
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        self._warn_of_positional_only()
        self._plain = PlainInput.of(self._parameters)
        self._model: type[BaseModel] | None = None if self._plain else self._build_model()

    @property
    def input_model(self) -> "type[BaseModel]":
        """The pydantic model of the input. A plain signature gets one only when it is asked for."""
        if self._model is None:
            self._model = self._build_model()
        return self._model

    @input_model.setter
    def input_model(self, model: "type[BaseModel]") -> None:
        self._model = model
        self._plain = None

    @cached_property
    def doc(self) -> "Docstring":
        from docstring_parser import parse

        return parse(self._docstring)

    def extract_metadata(self) -> ToolSpec:
        """Build a new spec, which the caller may edit."""
        schema = _trim(self._new_schema())
        name = self.func.__name__
        # An `Args:` section that could not be parsed stays in the description, where the model still reads it.
        is_unparsed = self._parameters and not self.param_descriptions
        description = self._docstring.strip() if is_unparsed else tool_description(self._docstring)
        return {"name": name, "description": description or name, "inputSchema": {"json": schema}}

    @cached_property
    def _whole_schema(self) -> dict[str, Any]:
        """What the input is checked against. The spec lacks the types of a dict's values."""
        return self._new_schema()

    def _new_schema(self) -> dict[str, Any]:
        return self._plain.schema() if self._plain else self.input_model.model_json_schema()

    def validate_input(self, input_data: dict[str, Any]) -> dict[str, Any]:
        """Return the function's arguments, defaults included.

        Args:
            input_data: The input that the model wrote.

        Raises:
            ValueError: It does not fit the signature.
        """
        if self._plain and (arguments := self._plain.accept(input_data)) is not None:
            return arguments

        from ._model_input import arguments_from

        try:
            return arguments_from(self.input_model, input_data, typed=self._typed_input)
        except Exception as error:
            raise ValueError(f"Validation failed for input parameters: {error}") from error

    @property
    def _takes_surroundings(self) -> bool:
        return bool(self._context_param or self._takes_agent)

    def inject_special_parameters(
        self,
        validated_input: dict[str, Any],
        tool_use: ToolUse,
        invocation_state: dict[str, Any],
        tool_context: ToolContext | None = None,
    ) -> None:
        """Add the context and the agent to the arguments, if the function takes them.

        Args:
            validated_input: What `validate_input` gave. It is changed in place.
            tool_use: The call's id, the tool's name, and the input that the model wrote.
            invocation_state: The dict that the agent's caller passed, with the agent under "agent".
            tool_context: The context to pass. By default a new one is made.
        """
        if self._context_param:
            validated_input[self._context_param] = tool_context or _new_context(tool_use, invocation_state)
        if self._takes_agent and "agent" in invocation_state:
            validated_input["agent"] = invocation_state["agent"]

    def _check_context(self, context_param: str | None) -> None:
        hints = ((name, self.type_hints.get(name)) for name in self.signature.parameters)
        name = next((name for name, hint in hints if (get_origin(hint) or hint) is ToolContext), context_param)
        if name == context_param:
            return
        fix = "@tool(context=True)" if name == "tool_context" else f"@tool(context={name!r})"
        if context_param is None:
            raise ValueError(f"@tool(context) must be set if passing in ToolContext param: write {fix}")
        raise ValueError(f"the ToolContext param must be named {context_param!r}: rename {name!r}, or write {fix}")

    def _warn_of_positional_only(self) -> None:
        declared = self.signature.parameters
        names = [
            each.name for each in self._parameters if declared[each.name].kind is inspect.Parameter.POSITIONAL_ONLY
        ]
        if names:
            load("strands._base.warn").warn_caller(
                f"A model cannot call {self.func.__name__}: it passes arguments by name, and {names} are "
                "positional-only. Remove the / from the signature."
            )

    def _describe(self, parameter: inspect.Parameter) -> Parameter:
        name = parameter.name
        annotation = parameter.annotation
        # Only strings are resolved: on Python 3.10 the resolved hint of `x: int = None` would be optional.
        if isinstance(annotation, str):
            annotation = self.type_hints.get(name, annotation)
        elif annotation is parameter.empty:
            annotation = Any
        annotation, *notes = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
        descriptions = [self.param_descriptions.get(name, f"Parameter {name}")]
        descriptions += _texts_among([*_notes_under_optional(annotation), *notes])
        default = ... if parameter.default is parameter.empty else parameter.default
        return Parameter(name, annotation, default, descriptions[-1], tuple(notes))

    def _build_model(self) -> "type[BaseModel]":
        from ._model_input import build_model

        return build_model(self.func.__name__, self._parameters)


def _notes_under_optional(annotation: Any) -> tuple[Any, ...]:
    """Give the notes of `Annotated[T, ...] | None`, which describe the whole parameter."""
    if get_origin(annotation) not in (Union, UnionType):
        return ()
    choices = [choice for choice in get_args(annotation) if choice is not NoneType]
    if len(choices) == 1 and get_origin(choices[0]) is Annotated:
        return get_args(choices[0])[1:]
    return ()


def _texts_among(notes: list[Any]) -> list[str]:
    """Give what the notes of an `Annotated` say in words: a string, a `Field`'s description or a `Doc`."""
    said = [getattr(note, "description", None) or getattr(note, "documentation", note) for note in notes]
    return [text for text in said if isinstance(text, str)]


def _trim(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop what only costs tokens: titles, and the `null` choice of a property that can simply be left out."""
    for name, field in schema.get("properties", {}).items():
        choices = field.get("anyOf", ())
        not_null = [choice for choice in choices if choice.get("type") != "null"]
        if (len(choices), len(not_null)) == (2, 1) and name not in schema.get("required", ()):
            del field["anyOf"]
            field.update(not_null[0])
        _trim(field)
    schema.pop("title", None)
    schema.pop("additionalProperties", None)
    return schema


def _new_context(tool_use: ToolUse, invocation_state: dict[str, Any]) -> ToolContext:
    agent = invocation_state["agent"]
    signal = getattr(agent, "cancel_signal", None) or threading.Event()
    return ToolContext(tool_use=tool_use, agent=agent, invocation_state=invocation_state, cancel_signal=signal)


def whole_schema(metadata: FunctionToolMetadata) -> dict[str, Any]:
    """Give the schema that a tool's input is checked against, which has more detail than the one in its spec."""
    return metadata._whole_schema  # noqa: SLF001
