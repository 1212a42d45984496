"""The constants of the handoff tool."""

HANDOFF_INTERRUPT_NAME = "strands:handoff-to-user"

DEFAULT_HANDOFF_TO_USER_DESCRIPTION = (
    "Put a question to the person you work for. Work pauses until they reply, so keep it for a fact or a decision "
    "that only they can give."
)
