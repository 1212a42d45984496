"""A skill, and the ways to load one on the host."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...tools._text_file import decode_text
from ._front_matter import split_front_matter

__all__ = ["Skill"]

logger = logging.getLogger(__name__)

_FETCH_SECONDS = 30
_FIELDS = ("name", "description", "allowed-tools", "allowed_tools", "metadata", "license", "compatibility")
_NAME_RULES = (
    (r".{1,64}", "is over the 64 character limit"),
    (r"[a-z0-9](.*[a-z0-9])?", "should start and end with a lowercase alphanumeric character"),
    (r"[a-z0-9-]+", "should hold only lowercase alphanumeric characters and hyphens"),
    (r"(?!.*--).*", "has consecutive hyphens"),
)


@dataclass
class Skill:
    """Instructions that the model reads only once it needs them. Until then it sees the name and description.

    Loaders warn of a name that breaks the Agent Skills rules, or with `strict` refuse it.

    Attributes:
        name: What the model calls the skill by.
        description: Tells the model when to use the skill.
        instructions: What the model gets when it opens the skill.
        path: The folder of its SKILL.md, if it came from one.
        allowed_tools: Tool names that are shown to the model. They are not enforced.
        metadata: The header's `metadata` mapping, for your own use.
        license: The header's `license`.
        compatibility: What the skill needs of its environment. The model is shown this.
    """

    name: str
    description: str
    instructions: str = ""
    path: Path | None = None
    allowed_tools: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    license: str | None = None
    compatibility: str | None = None

    @classmethod
    def from_content(cls, content: str, *, strict: bool = False) -> Skill:
        """Parse the text of a SKILL.md.

        Args:
            content: A header between two `---` lines, and then the instructions.
            strict: Refuse a name that breaks the Agent Skills rules, instead of only warning.

        Raises:
            ValueError: The header is missing or malformed, or lacks a name or a description.
        """
        fields, instructions = split_front_matter(content)
        # Composed, as the model will spell it when it asks for the skill.
        name = unicodedata.normalize("NFC", _required(fields, "name"))
        description = _required(fields, "description")
        if broken := next((problem for rule, problem in _NAME_RULES if not re.fullmatch(rule, name)), None):
            _object(f"The skill name {name!r} {broken}", strict)
        if unread := _unread_fields(fields):
            logger.warning("the skill %r has header fields that have no effect: %s", name, "; ".join(unread))
        metadata = fields.get("metadata")
        return cls(
            name,
            description,
            instructions,
            allowed_tools=_tool_names(fields.get("allowed-tools") or fields.get("allowed_tools")),
            metadata={str(key): metadata[key] for key in metadata} if isinstance(metadata, dict) else {},
            license=_optional(fields, "license"),
            compatibility=_optional(fields, "compatibility"),
        )

    @classmethod
    def from_file(cls, skill_path: str | Path, *, strict: bool = False) -> Skill:
        """Load one skill from this machine.

        Args:
            skill_path: Its folder, or the SKILL.md in it.
            strict: Refuse a name that breaks the Agent Skills rules, instead of only warning.

        Raises:
            FileNotFoundError: There is no SKILL.md there.
            ValueError: The file is no valid skill.
        """
        file = Path(skill_path).resolve()
        if file.is_dir():
            file = _manifest_in(file) or file / "SKILL.md"
        if not (file.is_file() and manifest_among([file.name])):
            raise FileNotFoundError(f"No SKILL.md at {skill_path}; give a skill's folder, or the SKILL.md in it")
        return parse_manifest(file.read_bytes(), file, strict, cls)

    @classmethod
    def from_directory(cls, skills_dir: str | Path, *, strict: bool = False) -> list[Skill]:
        """Load each subfolder that has a SKILL.md. One that cannot be loaded is logged and left out.

        Args:
            skills_dir: The folder that holds the skills' folders. Deeper levels are not searched.
            strict: Refuse a name that breaks the Agent Skills rules, instead of only warning.

        Raises:
            FileNotFoundError: It is not a folder.
        """
        parent = Path(skills_dir).resolve()
        if not parent.is_dir():
            raise FileNotFoundError(f"{skills_dir} is not a folder; give the one that holds the skills' folders")
        skills = []
        for folder in sorted(filter(Path.is_dir, parent.iterdir())):
            try:
                if _manifest_in(folder):
                    skills.append(cls.from_file(folder, strict=strict))
            except (OSError, ValueError) as error:
                logger.warning("skipping skill: %s", error)
        return skills

    @classmethod
    def from_url(cls, url: str, *, strict: bool = False) -> Skill:
        """Download a skill.

        Args:
            url: The `https://` address of the raw SKILL.md.
            strict: Refuse a name that breaks the Agent Skills rules, instead of only warning.

        Raises:
            ValueError: The address is not HTTPS, or the file is no valid skill.
            RuntimeError: The download failed.
        """
        import urllib.request
        from http.client import HTTPException

        if not url.startswith("https://"):
            raise ValueError(f"{url!r} is not a valid HTTPS URL")
        try:
            with urllib.request.urlopen(urllib.request.Request(url), timeout=_FETCH_SECONDS) as response:
                if str(response.url).startswith(("http:", "ftp:")):
                    raise OSError("it redirects to an address without TLS")
                data = response.read()
        except (OSError, HTTPException) as error:
            raise RuntimeError(f"Failed to fetch the skill at {url}: {error}") from error
        return cls.from_content(decode_text(data, Path("SKILL.md")), strict=strict)


def manifest_among(names: Iterable[str]) -> str | None:
    """Pick the SKILL.md among file names, in any letter case. Capitals win."""
    return min((name for name in names if name.lower() == "skill.md"), default=None)


def parse_manifest(data: bytes, file: Path, strict: bool, kind: type[Skill] = Skill) -> Skill:
    """Make a skill of a SKILL.md's bytes. Every error names the file."""
    text = decode_text(data, file)
    try:
        skill = kind.from_content(text, strict=strict)
        folder = unicodedata.normalize("NFC", file.parent.name)
        if folder and folder != skill.name:
            _object(f"The skill name {skill.name!r} does not match parent directory {folder!r}", strict)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    skill.path = file.parent
    return skill


def _manifest_in(folder: Path) -> Path | None:
    name = manifest_among(entry.name for entry in folder.iterdir() if entry.is_file())
    return folder / name if name else None


def _object(problem: str, strict: bool) -> None:
    if strict:
        raise ValueError(problem)
    logger.warning("%s", problem)


def _unread_fields(fields: dict[str, Any]) -> list[str]:
    """Name the fields that a `Skill` does not keep, such as another product's `disable-model-invocation`."""
    unread = [f"{key!r} is not known" for key in fields if key not in _FIELDS]
    if not isinstance(fields.get("metadata"), dict | None):
        unread.append("'metadata' must be indented lines of `key: value`")
    for key in ("allowed-tools", "allowed_tools"):
        if not isinstance(fields.get(key), str | list | None):
            unread.append(f"{key!r} must be a list, or names separated by spaces")
    if fields.get("allowed-tools") and fields.get("allowed_tools"):
        unread.append("'allowed_tools' gives way to 'allowed-tools'")
    return unread


def _optional(fields: dict[str, Any], key: str) -> str | None:
    return None if fields.get(key) is None else str(fields[key])


def _required(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if value is None or value == "":
        raise ValueError(f"A skill's header must have a '{key}' field; this one has {list(fields)}")
    if not isinstance(value, str):
        raise ValueError(f"A skill's header must have a '{key}' field that is text; put quotes around its value")
    return value


def _tool_names(value: object) -> list[str] | None:
    if isinstance(value, list):
        return [str(name) for name in value if name]
    # Spaces or commas separate them, except inside a pattern such as `Bash(git add:*)`.
    return re.findall(r"(?:\([^)]*\)|[^\s,])+", value) if isinstance(value, str) else None
