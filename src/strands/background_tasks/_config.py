"""The settings of background tasks."""

from collections.abc import Sequence
from typing import TypedDict

from ..types.tools import AgentTool


class BackgroundTasksConfig(TypedDict, total=False):
    """Which tool calls run in the background, and within what bounds. Every key is optional.

    The three lists take tools, tool names, or "*" for each tool that no list names.

    Attributes:
        agentic: Tools for which the model decides, call by call. It is ["*"] unless another list has the "*".
        always: Tools whose calls all go to the background.
        never: Tools whose calls all stay in the foreground.
        wait_for_completion: If False, a call of the agent may return while tasks are running, and a later call gives
            the model their results. It is True by default.
        max_concurrency: How many tasks may run at once, 4 by default. The others wait in line.
        timeout: The seconds that a task may run each time it starts or is answered. There is no limit by default.
        manage_tool_name: What to call the tool with which the model lists, reads and cancels tasks, in place of
            "strands_manage_background_task". Stored histories contain this name.
    """

    manage_tool_name: str
    wait_for_completion: bool
    agentic: Sequence[AgentTool | str]
    always: Sequence[AgentTool | str]
    never: Sequence[AgentTool | str]
    max_concurrency: int
    timeout: float
