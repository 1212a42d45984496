"""Where a store keeps the state of its agents, Graphs and Swarms, found without walking their histories."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..storage._blobs import HIDDEN_PREFIX
from ..storage._folder_blobs import FolderBlobs
from ..types.exceptions import StorageError
from ._stores import Reader
from ._stores import Store as Store

AGENT, TEAM = "agent", "multi_agent"


class Layout(NamedTuple):
    """One way to store an owner of a pause.

    Attributes:
        folder: The owner's folder. The first `*` is the session's id, and the second the owner's.
        pause_at: The fields that lead from the top of the file to what holds `interrupt_state`.
    """

    kind: str
    folder: Sequence[str]
    file: str
    pause_at: Sequence[str]


_LATEST = "snapshots/snapshot_latest.json"
_SNAPSHOTS = [
    Layout(AGENT, ("*", "scopes", "agent", "*"), _LATEST, ("data",)),
    Layout(TEAM, ("*", "scopes", "multiAgent", "*"), _LATEST, ("data", "state", "_internal_state")),
]
_LAYOUTS = [
    Layout(AGENT, ("session_*", "agents", "agent_*"), "agent.json", ("_internal_state",)),
    Layout(TEAM, ("session_*", "multi_agents", "multi_agent_*"), "multi_agent.json", ("_internal_state",)),
    *(layout._replace(folder=("session", *layout.folder)) for layout in _SNAPSHOTS),
    *_SNAPSHOTS,  # In a storage that is a namespace.
]


class Place(NamedTuple):
    session_id: str
    owner_id: str
    layout: Layout
    folder: str

    @property
    def key(self) -> str:
        return self.folder + self.layout.file


def find_places(blobs: Reader, session_id: str | None) -> Iterator[Place]:
    if session_id is not None and (session_id in ("", ".", "..") or os.path.basename(session_id) != session_id):
        raise ValueError(f"{session_id!r} cannot be the id of a session")
    if isinstance(blobs, FolderBlobs):
        return _places_on_disk(blobs.root, session_id)
    prefixes = [""] if session_id is None else [_session_folder(layout, session_id) for layout in _LAYOUTS]
    keys = (key for prefix in dict.fromkeys(prefixes) for key in blobs.list(prefix))
    places = (_place_of(key.split("/"), layout) for key in keys for layout in _LAYOUTS)
    return iter(dict.fromkeys(place for place in places if place and session_id in (None, place.session_id)))


def place_at(key: str) -> Place | None:
    """Give the owner whose record has this key."""
    places = (_place_of(key.split("/"), layout) for layout in _LAYOUTS)
    return next((place for place in places if place is not None and place.key == key), None)


def pause_in(record: Any, layout: Layout) -> dict[str, Any]:
    """Give the part of a stored file that `InterruptState.load` reads. Empty if the owner has never had one."""
    *required, last = layout.pause_at
    for name in required:
        record = record[name]
    holder = record[last] if last == "data" else record.get(last, {})
    if not isinstance(holder, dict):
        raise TypeError(f"{last} should be a JSON object")
    return holder


def _session_depth(layout: Layout) -> int:
    return 1 if layout.folder[0].endswith("*") else 2


def _session_folder(layout: Layout, session_id: str) -> str:
    return "/".join(layout.folder[: _session_depth(layout)]).replace("*", session_id) + "/"


def _place_of(names: list[str], layout: Layout) -> Place | None:
    """Match the key of anything in an owner's folder."""
    if len(names) <= len(layout.folder):
        return None
    ids = []
    for name, pattern in zip(names, layout.folder, strict=False):
        if pattern.endswith("*") and name.startswith(pattern[:-1]):
            ids.append(name[len(pattern) - 1 :])
        elif name != pattern:
            return None
    return Place(ids[0], ids[1], layout, "/".join(names[: len(layout.folder)]) + "/")


def _places_on_disk(root: str, session_id: str | None) -> Iterator[Place]:
    for layout in _LAYOUTS:
        depth = _session_depth(layout)
        *above, session_stem = "/".join(layout.folder[:depth]).removesuffix("*").split("/")
        *between, owner_stem = "/".join(layout.folder[depth:]).removesuffix("*").split("/")
        start, middle = "".join(f"{name}/" for name in above), "/".join(between)
        for session in _folders(f"{root}/{start}", session_stem) if session_id is None else [session_id]:
            owners = f"{start}{session_stem}{session}/{middle}/"
            try:
                found = _folders(f"{root}/{owners}", owner_stem)
            except StorageError:  # Reading will fail too, and names it as one damaged session.
                found = ["*"] if layout.kind == AGENT and (above or session_stem) else []
            yield from (Place(session, owner, layout, f"{owners}{owner_stem}{owner}/") for owner in found)


def _folders(path: str, stem: str) -> list[str]:
    """Give what follows `stem` in the names of the subfolders that start with it."""
    try:
        with os.scandir(path) as entries:
            names = [entry.name for entry in entries if entry.name.startswith(stem) and entry.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StorageError(f"Failed to list {path}: {error}") from error
    return [name[len(stem) :] for name in names if not name.startswith(HIDDEN_PREFIX)]
