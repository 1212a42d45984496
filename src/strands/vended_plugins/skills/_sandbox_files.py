"""Skills and their resource files, as an agent's sandbox sees them."""

import logging
from pathlib import Path

from ...sandbox.base import Sandbox
from .skill import Skill, manifest_among, parse_manifest

logger = logging.getLogger(__name__)

_RESOURCE_FOLDERS = ("scripts", "references", "assets")
_RESOURCE_DEPTH = 3


async def skills_at(sandbox: Sandbox, path: Path, strict: bool, *, descend: bool = True) -> list[Skill]:
    """Load a SKILL.md, a skill's folder, or a folder of those. What cannot be loaded is logged and left out."""
    try:
        if manifest_among([path.name]):
            return [parse_manifest(await sandbox.read_file(path.as_posix()), path, strict)]
        entries = await sandbox.list_files(path.as_posix())
    except (OSError, ValueError) as error:
        logger.warning("failed to load skill: %s", error)
        return []
    if manifest := manifest_among(entry.name for entry in entries if not entry.is_dir):
        return await skills_at(sandbox, path / manifest, strict)
    for entry in entries:
        if entry.name.lower() == "skill.md.txt":  # What Notepad makes of the name.
            logger.warning("failed to load skill: rename %s to SKILL.md", path / entry.name)
    folders = sorted(entry.name for entry in entries if descend and entry.is_dir)
    return [skill for name in folders for skill in await skills_at(sandbox, path / name, strict, descend=False)]


async def resources_of(sandbox: Sandbox, folder: Path, limit: int) -> list[str]:
    """List a skill's resource files, relative to its folder. More than `limit` means that there may be others."""
    found: list[str] = []

    async def collect(relative: str, levels: int) -> None:
        try:
            entries = await sandbox.list_files((folder / relative).as_posix())
        except OSError:
            return
        for entry in sorted(entries, key=lambda info: info.name):
            if not entry.is_dir:
                found.append(f"{relative}/{entry.name}")
            elif levels > 1 and len(found) <= limit:
                await collect(f"{relative}/{entry.name}", levels - 1)

    for name in _RESOURCE_FOLDERS:
        await collect(name, _RESOURCE_DEPTH)
    return found
