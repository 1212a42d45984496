"""How a request to Claude or to Bedrock demands a structured answer.

The strongest demand is a forced call of the output tool. The next is text that the provider constrains to the schema.
A provider sends each demand that `OutputDemands.each` gives until one is accepted. If none is, it offers the output
tool like any other.
"""

import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.warn import warn_caller
from ._model_info import ModelInfo
from ._output_schema import CannotConstrain, decoder_schema
from ._strict_schema import Schema

if TYPE_CHECKING:
    from pydantic import BaseModel

# Fragments of the providers' error texts.
_NO_FORCING = ('tool_choice: type "tool" and "any" are not supported', "doesn't support the toolConfig.toolChoice")
_NO_DECODER = ("doesn't support the outputConfig field", "output_config.format: Extra inputs are not permitted")
_NOT_THIS_SCHEMA = (
    "Schema is too complex",
    "Schemas contains too many",
    "output_config.format.schema",
    "Citations cannot be enabled when output format is set",
)


@dataclass
class _Refused:
    """What one model id has refused so far."""

    forcing: bool = False
    decoder: bool = False
    output_models: "weakref.WeakSet[type[BaseModel]]" = field(default_factory=weakref.WeakSet)


@dataclass(frozen=True)
class Demand:
    """One way to ask. With a `schema` the text is constrained to it, and without one the tool call is forced."""

    schema: Schema | None
    _output_model: "type[BaseModel]"
    _refused: _Refused

    def note_refusal(self, error_text: str) -> bool:
        """If the error refuses this demand, keep it from being made again and return True."""

        def says(fragments: tuple[str, ...]) -> bool:
            return any(fragment in error_text for fragment in fragments)

        if self.schema is None:
            if not says(_NO_FORCING):
                return False
            self._refused.forcing = True
        elif says(_NOT_THIS_SCHEMA):
            self._refused.output_models.add(self._output_model)
            name = self._output_model.__name__
            warn_caller(f"Native structured output rejected {name}, so it is offered as a tool: {error_text}")
        elif says(_NO_DECODER):
            self._refused.decoder = True
        else:
            return False
        return True


class OutputDemands:
    """Remembers what each model id refuses, so that a refusal costs one failed request at most."""

    def __init__(self) -> None:
        self._refused: dict[str, _Refused] = {}

    def each(
        self, model_id: str, info: ModelInfo, output_model: "type[BaseModel]", tool_choice: Mapping[Any, Any] | None
    ) -> Iterator[Demand]:
        """Yield the demands that are not known to fail, strongest first."""
        refused = self._refused.setdefault(model_id, _Refused())
        able = info.capabilities
        if forces_tool(tool_choice) and able.forced_tool_choice is not False and not refused.forcing:
            yield Demand(None, output_model, refused)
        if able.native_structured_output is False or refused.decoder or output_model in refused.output_models:
            return
        try:
            schema = decoder_schema(output_model)
        except CannotConstrain as obstacle:
            warn_caller(
                f"Native structured output cannot represent {output_model.__name__} ({obstacle}). "
                "A model that cannot be made to call a tool is only asked to."
            )
        else:
            yield Demand(schema, output_model, refused)


def forces_tool(tool_choice: Mapping[Any, Any] | None) -> bool:
    return not {"any", "tool"}.isdisjoint(tool_choice or ())
