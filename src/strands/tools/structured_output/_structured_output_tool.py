"""The tool through which a model hands over structured output."""

import re
import weakref
from typing import Any

from pydantic import BaseModel, ValidationError

from ..._base.codec import copy_tree
from ...types._events import ToolResultEvent
from ...types.tools import AgentTool, ToolGenerator, ToolResultStatus, ToolSpec, ToolUse
from .._json_text import validate_reading_json_text
from .structured_output_utils import convert_pydantic_to_tool_spec

_PURPOSE = "Call this last, once all other work is done: its input is the final answer that the caller receives."

# Building a schema takes far longer than a cycle, and each invocation makes a new tool.
_specs = weakref.WeakKeyDictionary[type[BaseModel], ToolSpec]()


class StructuredOutputTool(AgentTool):
    """Validates its input against a pydantic model. A refusal tells the model what to correct.

    Attributes:
        outputs: The validated objects, by the id of the call that gave them.
    """

    def __init__(self, structured_output_model: type[BaseModel]) -> None:
        super().__init__()
        self._model = structured_output_model
        self._tool_spec: ToolSpec = copy_tree(_spec_for(structured_output_model))
        self.outputs: dict[str, BaseModel] = {}

    @property
    def structured_output_model(self) -> type[BaseModel]:
        return self._model

    @property
    def tool_name(self) -> str:
        return self._tool_spec["name"]

    @property
    def tool_spec(self) -> ToolSpec:
        return self._tool_spec

    @property
    def tool_type(self) -> str:
        return "structured_output"

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        call_id = str(tool_use.get("toolUseId", ""))
        status: ToolResultStatus = "error"
        try:
            given = tool_use.get("input", {})
            self.outputs[call_id] = validate_reading_json_text(lambda fields: self._model(**fields), given)
            status = "success"
            text = f"Successfully validated {self.tool_name} structured output"
        except ValidationError as refusal:
            heading = f"Validation failed for {self.tool_name}. Correct these and call it again:"
            text = "\n".join([heading, *map(_fault, refusal.errors())])
        except Exception as error:
            text = f"Unexpected error validating {self.tool_name}: {error}"
        yield ToolResultEvent({"toolUseId": call_id, "status": status, "content": [{"text": text}]})


def _fault(error: Any) -> str:
    return f"- Field '{' -> '.join(map(str, error['loc'])) or 'root'}': {error['msg']}"


def _spec_for(model: type[BaseModel]) -> ToolSpec:
    if model not in _specs:
        spec = convert_pydantic_to_tool_spec(model)
        spec["description"] = f"{_PURPOSE} <description>{spec['description']}</description>"
        # A generic model is named like `Page[User]`, which is not a valid tool name.
        spec["name"] = re.sub(r"[^A-Za-z0-9_-]", "_", spec["name"])[:64]
        _specs[model] = spec
    return _specs[model]
