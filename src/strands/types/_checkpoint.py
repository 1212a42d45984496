"""A place between two steps of the loop at which a run with `checkpointing=True` stops."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from .exceptions import CheckpointException

CheckpointPosition = Literal["after_model", "after_tools"]
CHECKPOINT_SCHEMA_VERSION = "1.0"


@dataclass(frozen=True)
class Checkpoint:
    """It holds none of the agent's state. Resume with `{"checkpointResume": {"checkpoint": d}}`.

    Attributes:
        position: Whether the run stopped before the tools of a cycle ("after_model") or after them.
        cycle_index: Which cycle of the run that was, from 0.
        schema_version: The version of this format, which `from_dict` checks.
    """

    position: CheckpointPosition
    cycle_index: int = 0
    schema_version: str = field(default=CHECKPOINT_SCHEMA_VERSION, init=False)

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as JSON data."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Checkpoint":
        """Read what `to_dict` gave. Unknown keys are ignored.

        Args:
            data: A dict with "position", "cycle_index" and "schema_version".

        Raises:
            CheckpointException: The version or the position is unknown.
        """
        if (version := data.get("schema_version")) != CHECKPOINT_SCHEMA_VERSION:
            raise CheckpointException(
                f"Checkpoint schema version {version!r} is not compatible with current version "
                f"{CHECKPOINT_SCHEMA_VERSION!r}. Resume it with the release that made it."
            )
        if data.get("position") not in get_args(CheckpointPosition):
            raise CheckpointException(f"A checkpoint's position is one of {get_args(CheckpointPosition)}; got {data!r}")
        return cls(data["position"], data.get("cycle_index", 0))
