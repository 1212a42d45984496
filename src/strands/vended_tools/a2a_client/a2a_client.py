"""The `a2a_client` tool."""

from __future__ import annotations

from typing import Any, Literal

from ..._base.extras import needs_extra
from ...agent._a2a import TASK_STATE
from ...agent.a2a_agent import A2AAgent
from ...tools.decorator import DecoratedFunctionTool, tool

with needs_extra("a2a"):
    from a2a.client import ClientConfig

DEFAULT_A2A_CLIENT_DESCRIPTION = (
    "Talk to an agent on another server over A2A. `discover` tells you what that agent can do. `send_message` gives "
    "it a task and returns its reply. It remembers nothing of your earlier messages."
)

AllowedEndpoint = str | tuple[str, ClientConfig]


class A2AClientError(RuntimeError):
    """The request was refused, the server could not be reached, or its task did not complete."""


def make_a2a_client(
    *, name: str = "a2a_client", description: str | None = None, allowed_endpoints: list[AllowedEndpoint]
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that reads remote agents' cards and sends them tasks.

    A remote agent's question pauses the calling agent, and the answer continues the same remote task.

    Args:
        name: The tool's name.
        description: Replaces what the model is told, which by default ends with the endpoints.
        allowed_endpoints: The only base URLs that the model can use. Pair one with a `ClientConfig` to give it an
            HTTP client of your own, with credentials.

    Raises:
        ValueError: There is no endpoint.
        TypeError: An entry is neither a URL nor such a pair.
    """
    configs = _configs_by_url(allowed_endpoints)
    if description is None:
        description = f"{DEFAULT_A2A_CLIENT_DESCRIPTION} The endpoints are: {', '.join(configs)}."

    # It may be entered again, because the remote call is journaled and goes on from where it was.
    @tool(name=name, description=description, cascade=True, idempotent=True)
    async def a2a_client(
        operation: Literal["discover", "send_message"], endpoint: str, message: str | None = None
    ) -> dict[str, Any]:
        """Make one request.

        Args:
            operation: What to do.
            endpoint: One of the permitted URLs, exactly as it is listed.
            message: For `send_message`: the task, with every fact that it takes.
        """
        if endpoint not in configs:
            raise A2AClientError(f"{endpoint!r} is not in the allowed endpoints list. Use one of {list(configs)}.")
        remote = A2AAgent(endpoint, client_config=configs[endpoint])
        if operation == "discover":
            return await _read_card(remote)
        if operation != "send_message":
            raise A2AClientError(f"operation takes 'discover' or 'send_message', not {operation!r}")
        if not message:
            raise A2AClientError("'message' is required with send_message: say what the remote agent is to do.")
        return await _send(remote, message)

    return a2a_client


def _configs_by_url(entries: list[AllowedEndpoint]) -> dict[str, ClientConfig | None]:
    if not entries:
        raise ValueError("allowed_endpoints must contain at least one endpoint, or the tool could reach nobody")
    if isinstance(entries, str):
        raise TypeError(f"allowed_endpoints takes a list: write [{entries!r}]")
    configs: dict[str, ClientConfig | None] = {}
    for entry in entries:
        match entry:
            case str(url):
                configs[url] = None
            case (str(url), ClientConfig() | None as config):
                configs[url] = config
            case _:  # The entry is not shown, since a config may hold credentials.
                raise TypeError("Each allowed endpoint must be a string URL, alone or paired with a ClientConfig")
    return configs


async def _read_card(remote: A2AAgent) -> dict[str, Any]:
    try:
        card = await remote.get_agent_card()
    except Exception as error:
        raise A2AClientError(f"Failed to discover the agent at {remote.endpoint}: {error}") from error
    return card.model_dump(mode="json", exclude_none=True)


async def _send(remote: A2AAgent, message: str) -> dict[str, Any]:
    try:
        result = await remote.invoke_async(message)
    except Exception as error:
        raise A2AClientError(
            f"Failed to send message to {remote.endpoint}, or to read its reply: {error}. The task may have run."
        ) from error
    state = result.state.get(TASK_STATE, "cancelled" if result.stop_reason == "cancelled" else "completed")
    if state != "completed":
        raise A2AClientError(f"The task at {remote.endpoint} did not complete ({state}): {str(result).strip()}")
    return {"message": result.message}
