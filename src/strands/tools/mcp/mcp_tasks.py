"""The messages of the MCP tasks extension, with which a server finishes a tool call after it has replied."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from mcp import types
from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, TypeAdapter, model_validator
from pydantic.alias_generators import to_camel
from typing_extensions import Self, TypedDict

MCPTaskStatus = Literal["working", "input_required", "completed", "failed", "cancelled"]
MCPCallToolResult = types.CallToolResult
MCPInputRequest = types.ElicitRequest | types.CreateMessageRequest | types.ListRootsRequest
MCPInputResponse = (
    types.ElicitResult | types.CreateMessageResult | types.CreateMessageResultWithTools | types.ListRootsResult
)
MCPInputRequests = dict[str, MCPInputRequest]
MCPInputResponses = dict[str, MCPInputResponse]


class TasksConfig(TypedDict, total=False):
    """Turns tasks on; `{}` takes the defaults.

    Attributes:
        poll_timeout: For the whole task.
        request_timeout: For each request about it.
        poll_interval: Between polls, if the server suggests nothing.
        ttl: How long the server should keep the task. Only mcp 1.x sends it.
    """

    poll_timeout: timedelta
    request_timeout: timedelta
    poll_interval: timedelta
    ttl: timedelta


DEFAULT_TASK_CONFIG: TasksConfig = {
    "poll_timeout": (DEFAULT_TASK_POLL_TIMEOUT := timedelta(seconds=300)),
    "request_timeout": (DEFAULT_TASK_REQUEST_TIMEOUT := timedelta(seconds=60)),
    "poll_interval": (DEFAULT_TASK_POLL_INTERVAL := timedelta(seconds=1)),
    "ttl": (DEFAULT_TASK_TTL := timedelta(seconds=60)),
}

_MOMENT = TypeAdapter[datetime](AwareDatetime)
_PAYLOAD_OF_STATUS = {"input_required": "input_requests", "completed": "result", "failed": "error"}


def _with_time_zone(text: str) -> str:
    _MOMENT.validate_python(text)
    return text


_Timestamp = Annotated[str, AfterValidator(_with_time_zone)]
_Milliseconds = Annotated[int, Field(strict=True, ge=0)]


class _Message(types.Result):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class MCPTaskError(_Message):
    """The JSON-RPC error with which a task failed.

    Attributes:
        code: The JSON-RPC error code.
        message: The server's words for it.
        data: Any details that the server added.
    """

    code: int
    message: str
    data: Any = None


class MCPTask(_Message):
    """Where a task stands.

    Attributes:
        task_id: Names the task in later requests.
        status: "completed", "failed" and "cancelled" are final.
        status_message: What the server says about the status.
        created_at: An ISO 8601 time with a time zone.
        last_updated_at: The time of the last change, in the same form.
        ttl_ms: How long the server keeps the task, or None for no limit.
        poll_interval_ms: The pause between polls that the server suggests.
    """

    task_id: Annotated[str, Field(min_length=1)]
    status: MCPTaskStatus
    status_message: str | None = None
    created_at: _Timestamp
    last_updated_at: _Timestamp
    ttl_ms: _Milliseconds | None
    poll_interval_ms: _Milliseconds | None = None

    @model_validator(mode="after")
    def _updated_after_creation(self) -> Self:
        if _MOMENT.validate_python(self.last_updated_at) < _MOMENT.validate_python(self.created_at):
            raise ValueError("lastUpdatedAt lies before createdAt")
        return self


class MCPCreateTaskResult(MCPTask):
    """The handle that a server returns in place of a tool's result.

    Attributes:
        result_type: Always "task", which tells it from a tool's own result.
    """

    result_type: Literal["task"]


class MCPGetTaskResult(MCPTask):
    """A task with the one payload that goes with its status.

    Attributes:
        result_type: Always "complete". It describes this reply, and not the task.
        input_requests: The open questions by key, if the status is "input_required".
        result: What the tool returned, if it is "completed".
        error: What went wrong, if it is "failed".
    """

    result_type: Literal["complete"]
    input_requests: MCPInputRequests | None = None
    result: types.CallToolResult | None = None
    error: MCPTaskError | None = None

    @model_validator(mode="after")
    def _payload_fits_status(self) -> Self:
        due = _PAYLOAD_OF_STATUS.get(self.status)
        if due and getattr(self, due) is None:
            raise ValueError(f"a task that is {self.status} must have {to_camel(due)}")
        if stray := self.model_fields_set.intersection(_PAYLOAD_OF_STATUS.values()) - {due}:
            raise ValueError(f"a task that is {self.status} cannot have {to_camel(min(stray))}")
        return self


class _Acknowledgement(_Message):
    """A reply that only says that a request has arrived.

    Attributes:
        result_type: Always "complete". It describes this reply, and not the task.
    """

    model_config = ConfigDict(extra="forbid")

    result_type: Literal["complete"]


class MCPUpdateTaskResult(_Acknowledgement):
    """The server has taken the answers."""


class MCPCancelTaskResult(_Acknowledgement):
    """The server has heard the request to cancel. The task may finish all the same."""
