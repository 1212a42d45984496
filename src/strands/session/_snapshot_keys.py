"""Where snapshots lie, within the `session` namespace of a storage.

```
<session>/scopes/agent/<id>/snapshots/snapshot_latest.json
<session>/scopes/agent/<id>/snapshots/immutable_history/snapshot_<uuid7>.json
<session>/scopes/multiAgent/<id>/snapshots/snapshot_latest.json
```
"""

from .._identifier import Identifier, is_uuid7, validate


def session_folder(session_id: str) -> str:
    return _segment(session_id, Identifier.SESSION) + "/"


def latest_key(session_id: str, owner_id: str, scope: str = "agent") -> str:
    return _snapshots_folder(session_id, owner_id, scope) + "snapshot_latest.json"


def history_prefix(session_id: str, agent_id: str) -> str:
    """Give what stands before the id in the key of each of an agent's kept snapshots."""
    return _snapshots_folder(session_id, agent_id, "agent") + "immutable_history/snapshot_"


def history_key(session_id: str, agent_id: str, snapshot_id: str) -> str:
    return f"{history_prefix(session_id, agent_id)}{checked_snapshot_id(snapshot_id)}.json"


def checked_snapshot_id(snapshot_id: str) -> str:
    if not is_uuid7(snapshot_id):
        raise ValueError(f"{snapshot_id!r} is not a valid snapshot id. Take one from list_snapshot_ids().")
    return snapshot_id


def _snapshots_folder(session_id: str, owner_id: str, scope: str) -> str:
    return f"{session_folder(session_id)}scopes/{scope}/{_segment(owner_id, Identifier.AGENT)}/snapshots/"


def _segment(name: str, kind: Identifier) -> str:
    # Here an id is a whole part of the key, so these would name a neighbour's folder, or everyone's.
    if name.strip() in ("", ".", "..") or "\\" in name:
        raise ValueError(f"{name!r} is not a valid {kind.value} identifier: it must be usable as a folder's name.")
    return validate(name, kind)
