"""The defaults of the `subagent` tool."""

from ...multiagent.spec import Preset

DEFAULT_SUBAGENT_DESCRIPTION = (
    "Have a new agent do one task, and get its report. Its steps stay out of your conversation, so this suits long "
    "searches and other work of which you need just the outcome."
)

DEFAULT_SUBAGENT_MAX_DEPTH = 2

GENERALIST = Preset(
    description="takes on any kind of task",
    instructions=(
        "Another agent has given you one task. That agent cannot reply to you, so where the task leaves something "
        "open, decide sensibly and say what you decided. Check your work before you stop. It will read your last "
        "message and nothing else, so that message has to hold your findings and every action that you took."
    ),
)
