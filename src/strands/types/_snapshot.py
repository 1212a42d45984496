"""An agent's state at one moment, as data."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Literal, get_args

from .._base.codec import copy_tree
from .exceptions import SnapshotException

Scope = Literal["agent", "multiAgent"]
SnapshotPreset = Literal["session"]
SnapshotField = Literal[
    "messages", "state", "conversation_manager_state", "interrupt_state", "system_prompt", "model_state"
]

SNAPSHOT_SCHEMA_VERSION = "1.0"
ALL_SNAPSHOT_FIELDS: tuple[SnapshotField, ...] = get_args(SnapshotField)
SNAPSHOT_PRESETS = {"session": tuple(name for name in ALL_SNAPSHOT_FIELDS if name != "system_prompt")}


@dataclass
class Snapshot:
    """What `take_snapshot` gives and `load_snapshot` takes.

    Attributes:
        scope: "agent", or "multiAgent" for a Graph or Swarm.
        schema_version: The version of this format, which `validate` checks.
        data: The captured fields, by name.
        app_data: The caller's own data, which is never read.
        created_at: An ISO 8601 time in UTC. By default, now.
    """

    scope: Scope
    schema_version: str
    data: dict[str, Any]
    app_data: dict[str, Any]
    created_at: str = ""

    def __post_init__(self) -> None:
        self.created_at = self.created_at or datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def validate(self) -> None:
        """Raise `SnapshotException` unless this release can load the snapshot."""
        if self.schema_version != SNAPSHOT_SCHEMA_VERSION:
            raise SnapshotException(
                f"Unsupported snapshot schema version: {self.schema_version!r}; {SNAPSHOT_SCHEMA_VERSION} can be read"
            )
        if self.scope not in get_args(Scope):
            raise SnapshotException(f"Invalid snapshot scope: {self.scope!r} is not one of {get_args(Scope)}")

    def to_dict(self) -> dict[str, Any]:
        """Give a copy of the fields, which `from_dict` reads."""
        names = ("scope", "schema_version", "created_at", "data", "app_data")
        return {name: copy_tree(getattr(self, name)) for name in names}

    @classmethod
    def from_dict(cls, d: dict[str, Any]) -> "Snapshot":
        """Read and validate what `to_dict` gave.

        Args:
            d: A dict with at least "schema_version" and "data".

        Raises:
            SnapshotException: The version or the scope is unknown.
        """
        fields = {"scope": "agent", "schema_version": "", "app_data": {}, "created_at": "", **d}
        snapshot = cls(*(fields[name] for name in ("scope", "schema_version", "data", "app_data", "created_at")))
        snapshot.validate()
        return snapshot


def resolve_snapshot_fields(
    *,
    preset: SnapshotPreset | None = None,
    include: list[SnapshotField] | None = None,
    exclude: list[SnapshotField] | None = None,
) -> set[SnapshotField]:
    """Start from the preset, add `include`, and take `exclude` away."""
    for name in (*(include or ()), *(exclude or ())):
        if name not in ALL_SNAPSHOT_FIELDS:
            raise SnapshotException(f"Invalid snapshot field: {name!r}. Choose from {sorted(ALL_SNAPSHOT_FIELDS)}")
    if preset is not None and preset not in SNAPSHOT_PRESETS:
        raise SnapshotException(f"Invalid snapshot preset: {preset!r}. Choose from {sorted(SNAPSHOT_PRESETS)}")
    chosen = {*SNAPSHOT_PRESETS.get(preset or "", ()), *(include or ())}.difference(exclude or ())
    if not chosen:
        raise SnapshotException("No snapshot fields are left to capture. Pass preset='session', or a list as include.")
    return chosen
