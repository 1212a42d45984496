"""The errors that the SDK raises."""

from typing import Any


class EventLoopException(Exception):
    """Wraps an unexpected error of the agent loop, with the request state at that time.

    Args:
        original_exception: The error itself, whose text this one repeats.
        request_state: What tools had written to `invocation_state["request_state"]`.
    """

    def __init__(self, original_exception: Exception, request_state: Any = None) -> None:
        super().__init__(str(original_exception))
        self.original_exception = original_exception
        self.request_state = {} if request_state is None else request_state


class MaxTokensReachedException(Exception):
    """The model ran out of output tokens in the middle of its answer.

    Args:
        message: What went wrong. It is also the `str` of the error.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)


class ContextWindowOverflowException(Exception):
    """The request is too long for the model. The conversation manager gets a chance to shorten it."""


class ModelThrottledException(Exception):
    """The provider asks the caller to slow down. The retry strategy handles it.

    Args:
        message: What went wrong. It is also the `str` of the error.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class ModelNetworkException(Exception):
    """The connection to the provider could not be made, or broke.

    Args:
        message: What went wrong. It is also the `str` of the error.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class ProviderTokenCountError(Exception):
    """A provider's own token counter gave no usable answer."""


class StructuredOutputException(Exception):
    """The model would not answer in the requested structure.

    Args:
        message: What went wrong. It is also the `str` of the error.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class MCPClientInitializationError(Exception):
    """An MCP session could not be started, or is not running."""


class ToolProviderException(Exception):
    """A tool provider could not load or release its tools."""


class SessionException(Exception):
    """A session could not be read or written."""


class SnapshotException(Exception):
    """A snapshot could not be taken or loaded."""


class CheckpointException(Exception):
    """A checkpoint cannot be resumed."""


class StorageError(Exception):
    """A storage backend failed, or was given a key that it cannot take."""


class ConcurrencyException(Exception):
    """The agent is busy with another invocation."""


class ResumeConflictError(ConcurrencyException):
    """Another worker is resuming this pause, or has moved the session on since it was loaded.

    Args:
        message: What went wrong. It is also the `str` of the error.

    Attributes:
        held: The first of the two. That worker may yet fail, so the answers are worth sending again later.
        tools_run: The names of the tools that this worker had started in the call that raised this. None if it did not
            come out of a call.
    """

    def __init__(self, message: str = "", *, held: bool = False) -> None:
        super().__init__(message)
        self.held = held
        self.tools_run: list[str] | None = None

    def __str__(self) -> str:
        if self.tools_run is None:
            return super().__str__()
        done = f"This worker had already started {', '.join(self.tools_run)}." if self.tools_run else "Nothing ran."
        return f"{super().__str__()} {done}"


class IdempotencyAbortedError(Exception):
    """The invocation that a duplicate call waited for ended without a result."""


class ReplayError(Exception):
    """A resumed tool called its sub-agents differently than before the pause. The pause is intact."""


class OutcomeUnknownError(Exception):
    """A tool sent its request and lost the reply, so the work may or may not have been done.

    Raise it from a tool to have the record of answers say "unknown". If a strict policy approved the call, the run
    asks a person what happened.
    """


class AggregateMemoryError(Exception):
    """One or more memory stores failed; `errors` has each failure.

    Args:
        message: What went wrong. It is also the `str` of the error.
        errors: What each failed store raised.
    """

    def __init__(self, message: str, errors: list[BaseException]) -> None:
        super().__init__(message)
        self.errors = errors
