"""Read and write the folders under changes/, which hold our own lines and no text of upstream's.

A folder has `files/` (new files, by their path in the Python project), `insertions.txt` (lines to add to files of the
release), `page.md` (the docs page) and `PULL_REQUEST.md` (the title and the description).
"""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

VERSION = "1.70.0"
REQUIREMENT = f"strands-agents=={VERSION}"
CHANGES = Path(__file__).resolve().parent / "changes"
NAMES = ("stop-on-failure", "cascade-interrupts")


def blob_id(content: bytes) -> str:
    """Return the id under which Git stores this content."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass
class Edit:
    """Lines to add to one file of the release.

    Attributes:
        path: The file's path in the Python project, such as `src/strands/interrupt.py`.
        blob: Git's id for the released file. The line numbers hold for that content alone.
        insertions: The text to add after each line number.
    """

    path: str
    blob: str
    insertions: dict[int, str] = field(default_factory=dict)

    def apply(self, released: bytes) -> bytes:
        """Return the released file with our lines in it. The caller has verified the file against `blob`."""
        lines = released.splitlines(keepends=True)
        for number in sorted(self.insertions, reverse=True):
            lines.insert(number, self.insertions[number].encode())
        return b"".join(lines)


@dataclass
class Change:
    """One pull request.

    Attributes:
        name: The name of its branch and of its folder.
        edits: What it adds to files of the release.
        new_files: The content of each new file, by its path in the Python project.
        page: Its docs page.
        title: The title of the pull request.
        summary: The "Description" section of the pull request.
    """

    name: str
    edits: list[Edit]
    new_files: dict[str, bytes]
    page: bytes
    title: str
    summary: str


def read_change(folder: Path) -> Change:
    """Load a change. Files are read as text, so that a checkout with CRLF line ends gives the same commits."""
    files = folder / "files"
    pull_request = (folder / "PULL_REQUEST.md").read_text("utf-8")
    return Change(
        name=folder.name,
        edits=_parse_edits((folder / "insertions.txt").read_text("utf-8")),
        new_files={
            path.relative_to(files).as_posix(): path.read_text("utf-8").encode() for path in sorted(files.rglob("*.py"))
        },
        page=(folder / "page.md").read_text("utf-8").encode(),
        title=pull_request.splitlines()[0].removeprefix("# "),
        summary=pull_request.split("\n## Description\n")[1].split("\n## ")[0].strip(),
    )


def format_edits(edits: list[Edit]) -> str:
    """Return the text of insertions.txt. It is not a patch on purpose: Git would apply that to any base."""
    lines = []
    for edit in edits:
        lines.append(f"file {edit.path} {edit.blob}\n")
        for number, text in edit.insertions.items():
            lines.append(f"after {number}\n")
            lines.extend(f"+{line}" for line in text.splitlines(keepends=True))
    return "".join(lines)


def _parse_edits(text: str) -> list[Edit]:
    edits: list[Edit] = []
    number = 0
    for line in text.splitlines():
        if line.startswith("+"):
            edits[-1].insertions[number] += f"{line[1:]}\n"
            continue
        match line.split():
            case ["file", path, blob]:
                edits.append(Edit(path, blob))
            case ["after", digits]:
                number = int(digits)
                edits[-1].insertions[number] = ""
            case _:
                raise ValueError(f"A line of insertions.txt must begin with 'file', 'after' or '+': {line!r}")
    return edits
