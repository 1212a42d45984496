"""Tools as the loop and the models see them."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from typing_extensions import NotRequired, TypedDict

from .._base.overrides import ChecksOverrides
from ._tool_context import ToolContext as ToolContext
from .citations import SearchResultBlock
from .media import DocumentContent, ImageContent
from .offload import OffloadedBlock

JSONSchema = dict[str, Any]
ToolResultStatus = Literal["success", "error"]


class ToolSpec(TypedDict):
    """What a model is told of a tool.

    Attributes:
        name: What the model calls it by: 1 to 64 ASCII letters, digits, `_` or `-`.
        description: Tells the model what the tool does, and when to use it.
        inputSchema: The arguments, as `{"json": <a JSON Schema>}`.
        outputSchema: The shape of the result, in the same form.
        annotations: Hints from an MCP server, such as "readOnlyHint".
    """

    name: str
    description: str
    inputSchema: JSONSchema
    outputSchema: NotRequired[JSONSchema]
    annotations: NotRequired[dict[str, object]]


class Tool(TypedDict):
    """An item of `ToolConfig.tools`.

    Attributes:
        toolSpec: The name, the description and the schema of one tool.
    """

    toolSpec: ToolSpec


class ToolUse(TypedDict):
    """A model's request to run a tool.

    Attributes:
        toolUseId: Pairs the request with its result.
        name: The `name` in the tool's spec.
        input: The arguments that the model wrote, normally a dict.
        reasoningSignature: A token that ties the call to the model's reasoning. The provider wants it back unchanged.
    """

    toolUseId: str
    name: str
    input: Any
    reasoningSignature: NotRequired[str]


class ToolResultContent(TypedDict, total=False):
    """One item of a result. Set one key.

    Attributes:
        text: Plain words, which every provider takes.
        json: Any JSON value. A provider that takes only text gets it serialised.
        image: A picture, for a model that can see.
        document: A file to read, such as a PDF.
        searchResult: Retrieved passages that the model can cite.
        offloaded: The trace of content that was taken out to save room.
    """

    text: str
    json: Any
    image: ImageContent
    document: DocumentContent
    searchResult: SearchResultBlock
    offloaded: OffloadedBlock


class ToolResult(TypedDict):
    """What the model is told of a call.

    Attributes:
        toolUseId: The id of the call that this answers.
        status: "error" tells the model that the call failed, and that `content` says why.
        content: What the model reads, such as `[{"text": "Done."}]`.
    """

    toolUseId: str
    status: ToolResultStatus
    content: list[ToolResultContent]


@dataclass
class ToolResultBlock:
    """A result as an object.

    Attributes:
        tool_use_id: The id of the call that this answers.
        status: "error" tells the model that the call failed, and that `content` says why.
        content: What the model reads, such as `[{"text": "Done."}]`.
    """

    tool_use_id: str
    status: ToolResultStatus
    content: list[ToolResultContent]

    def to_dict(self) -> dict[str, ToolResult]:
        """Give the content block that holds this result."""
        return {"toolResult": ToolResult(toolUseId=self.tool_use_id, status=self.status, content=self.content)}


class ToolChoiceAuto(TypedDict):
    """The model may call tools."""


class ToolChoiceAny(TypedDict):
    """The model has to call some tool."""


class ToolChoiceTool(TypedDict):
    """The model has to call this tool.

    Attributes:
        name: The `name` in the spec of a tool that is on offer.
    """

    name: str


ToolChoiceToolDict = dict[Literal["tool"], ToolChoiceTool]
ToolChoiceAnyDict = dict[Literal["any"], ToolChoiceAny]
ToolChoiceAutoDict = dict[Literal["auto"], ToolChoiceAuto]
ToolChoice = ToolChoiceToolDict | ToolChoiceAnyDict | ToolChoiceAutoDict


class ToolConfig(TypedDict):
    """The tools of one request, in the shape of Bedrock's Converse API.

    Attributes:
        toolChoice: Whether the model may, or has to, call one.
        tools: All that are on offer.
    """

    toolChoice: ToolChoice
    tools: list[Tool]


ToolGenerator = AsyncGenerator[Any, None]
RunToolHandler = Callable[[ToolUse], AsyncGenerator[dict[str, Any], None]]


class ToolFunc(Protocol):
    """The function of a module tool."""

    __name__: str

    def __call__(self, *args: Any, **kwargs: Any) -> ToolResult | Awaitable[ToolResult]:
        """Serve one call, and give its whole `ToolResult`.

        Args:
            *args: The `ToolUse`, as the only one.
            **kwargs: The items of the invocation state, among them `agent`.
        """


class AgentTool(ChecksOverrides, ABC):
    """Anything that an agent can call.

    Attributes:
        cascade: A pause of an agent called inside it pauses the call at once.
        idempotent: Running it twice with one `idempotency_key` is safe, so a lost result needs no question.
        call_timeout: Seconds after which the call gets an error result. Many tools have a `timeout` of their own.
        blocking: It runs on a thread, which cannot be stopped.
        needs_approval: True, or a function of the call, puts a strict approval policy on the tool wherever it is used.
    """

    cascade: bool = False
    idempotent: bool = False
    call_timeout: float | None = None
    blocking: bool = False
    needs_approval: bool | Callable[[ToolUse], bool | Awaitable[bool]] = False
    _is_dynamic: bool = False

    def __init__(self) -> None:
        self._is_dynamic = False

    @abstractmethod
    def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        """Yield any progress, and last the `ToolResult`.

        Args:
            tool_use: The call's id, the tool's name, and the input that the model wrote.
            invocation_state: The dict that the agent's caller passed, with the agent under "agent".
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @property
    @abstractmethod
    def tool_spec(self) -> ToolSpec:
        """What the model is told."""

    @property
    @abstractmethod
    def tool_name(self) -> str:
        """The name in the spec."""

    @property
    @abstractmethod
    def tool_type(self) -> str:
        """A word for the kind of tool, such as "function"."""

    @property
    def is_dynamic(self) -> bool:
        """Whether it was loaded from a path."""
        return self._is_dynamic

    @property
    def supports_hot_reload(self) -> bool:
        """Whether it may take the place of a registered tool of the same name."""
        return False

    def mark_dynamic(self) -> None:
        """Note that it was loaded from a path."""
        self._is_dynamic = True

    def get_display_properties(self) -> dict[str, str]:
        """Give labelled facts for a user interface."""
        return {"Name": self.tool_name, "Type": self.tool_type}
