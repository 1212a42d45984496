"""The defaults of the sleep tool."""

DEFAULT_MAX_DURATION = 60.0


def sleep_description(max_duration: float) -> str:
    """Give the default description of a sleep tool.

    Args:
        max_duration: The limit in seconds, which the text tells the model.
    """
    return f"Wait before you go on, for instance between two checks on a slow job. At most {max_duration:g} seconds."


SLEEP_DESCRIPTION = sleep_description(DEFAULT_MAX_DURATION)
