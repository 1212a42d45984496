"""How this package names itself to servers and to telemetry backends."""

import functools

NAME = "strands-agents"


@functools.cache
def version() -> str:
    from importlib import metadata

    try:
        return metadata.version(NAME)
    except metadata.PackageNotFoundError:  # Bundled without its metadata.
        return "unknown"


def user_agent_extra(boto_config: object) -> str:
    """Add this package to whatever the user's botocore `Config` names."""
    own = getattr(boto_config, "user_agent_extra", None)
    return f"{own} {NAME}" if own and isinstance(own, str) else NAME
