"""Store the source and tests of the two branches of a clone under changes/, after you have edited them there.

The branches must start from release 1.70.0, and may only add lines to its files. Edit the docs pages and the
descriptions under changes/ directly.
"""

import argparse
import re
import shutil
import sys
from pathlib import Path

from clone import Clone, Refusal
from make_branches import find_project
from stored_change import CHANGES, NAMES, Edit, blob_id, format_edits

HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def find_insertions(clone: Clone, base: str, branch: str, path: str) -> dict[int, str]:
    """Return the text that a branch adds after each line number of a file."""
    content = clone.read(f"{branch}:{path}")
    if content is None:
        raise Refusal(f"{branch} deletes {path}. A change may only add lines.")
    lines = content.splitlines(keepends=True)
    options = ["--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff"]
    diff = clone.git("diff", *options, base, branch, "--", f":/{path}")
    insertions = {}
    for after, removed, first, count in HUNK.findall(diff):
        if removed != "0":
            raise Refusal(f"{branch} changes or removes line {after} of {path}. A change may only add lines.")
        start = int(first) - 1
        insertions[int(after)] = b"".join(lines[start : start + int(count or 1)]).decode()
    return insertions


def read_branch(clone: Clone, release: str, branch: str) -> dict[str, bytes]:
    """Return the files that store a branch, by their path in its folder."""
    project = find_project(clone, release)
    edits = []
    stored = {}
    changed = clone.git("diff", "--name-only", "--no-renames", release, branch, "--", f":/{project}*.py")
    for path in changed.splitlines():
        name = path.removeprefix(project)
        released = clone.read(f"{release}:{path}")
        if released is None:
            stored[f"files/{name}"] = clone.read(f"{branch}:{path}") or b""
        elif name.startswith("src/"):
            edits.append(Edit(name, blob_id(released), find_insertions(clone, release, branch, path)))
        else:
            raise Refusal(f"{branch} edits {path}, which is not part of the package. Put those lines in a new file.")
    stored["insertions.txt"] = format_edits(edits).encode()
    return stored


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT", help="the clone that holds both branches")
    parser.add_argument("release", metavar="COMMIT", help="the commit of the release, where both branches start")
    arguments = parser.parse_args()
    try:
        branches = {name: read_branch(Clone(arguments.checkout), arguments.release, name) for name in NAMES}
    except Refusal as refusal:
        sys.exit(f"Nothing was stored. {refusal}")
    for name, stored in branches.items():
        files = CHANGES / name / "files"
        if files.exists():
            shutil.rmtree(files)
        for path, content in stored.items():
            target = CHANGES / name / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


if __name__ == "__main__":
    main()
