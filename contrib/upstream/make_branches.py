"""Make the branches `stop-on-failure` and `cascade-interrupts` in your clone of the Strands Agents SDK.

Each change is rebuilt on the verified files of release 1.70.0, and merged three-way into your commit. Your current
branch, index and files stay as they are, and no existing branch moves. The exit status is 1 if a branch is not made.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from clone import Clone, Refusal
from stored_change import CHANGES, NAMES, REQUIREMENT, VERSION, Change, Edit, blob_id, read_change

PROJECT_FOLDERS = ("strands-py/", "")
SITE_PAGES = "site/src/content/docs/user-guide/sdk/"
CONFLICT = re.compile(r"^<{7} .*?^>{7} .*?$", re.MULTILINE | re.DOTALL)


def find_project(clone: Clone, commit: str) -> str:
    """Return the folder that holds the Python project, as a prefix for paths."""
    for folder in PROJECT_FOLDERS:
        if clone.resolve(f"{commit}:{folder}src/strands/__init__.py"):
            return folder
    raise Refusal(f"{clone.folder} has neither src/strands nor strands-py/src/strands. Name a clone of the SDK.")


def download_release(folder: Path) -> None:
    """Unpack the release into a folder, from the package index that uv or pip is set up for."""
    if uv := shutil.which("uv"):
        install = [uv, "pip", "install", "--python", sys.executable]
    else:
        install = [sys.executable, "-m", "pip", "install"]
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", str(folder)]
    print(f"The clone's history lacks files of {VERSION}. Downloading {REQUIREMENT}.", flush=True)
    if subprocess.run([*install, *options, REQUIREMENT], cwd=folder).returncode:
        raise Refusal(f"Could not download {REQUIREMENT}. Fetch the clone's whole history, or use --release.")


def read_release(folder: Path, edits: list[Edit]) -> dict[str, bytes]:
    """Return the files to edit from a folder that holds the `strands` package, once each is verified."""
    files = {}
    for edit in edits:
        path = folder / edit.path.removeprefix("src/")
        if not path.is_file():
            raise Refusal(f"{path} is missing. Use --release with the folder that holds the package of {VERSION}.")
        files[edit.path] = path.read_bytes()
        if blob_id(files[edit.path]) != edit.blob:
            raise Refusal(
                f"{path} fails verification: it is not the file that upstream released as {VERSION}. "
                "Use --release with an unmodified copy."
            )
    return files


def released_files(clone: Clone, edits: list[Edit], release: Path | None) -> dict[str, bytes]:
    """Return the verified files to edit: from the given folder, or the clone's history, or else a download."""
    if release is not None:
        return read_release(release, edits)
    files = {}
    for edit in edits:
        content = clone.read(edit.blob)
        if content is None or blob_id(content) != edit.blob:
            with tempfile.TemporaryDirectory() as scratch:
                download_release(Path(scratch))
                return read_release(Path(scratch), edits)
        files[edit.path] = content
    return files


def describe_conflicts(path: str, merged: bytes) -> str:
    """Show each place where the clone and the change disagree."""
    places = "\n...\n".join(CONFLICT.findall(merged.decode(errors="replace")))
    return f"{path} has changed where this change adds lines:\n{textwrap.indent(places, '    ')}"


def merged_files(clone: Clone, commit: str, change: Change, released: dict[str, bytes]) -> dict[str, bytes]:
    """Return each file of a change as it would stand on top of a commit, by its path in the repository.

    Raises:
        Refusal: With every conflict, if there is any.
    """
    project = find_project(clone, commit)
    files = {project + path: content for path, content in change.new_files.items()}
    if clone.resolve(f"{commit}:{SITE_PAGES}"):
        files[f"{SITE_PAGES}{change.name}.mdx"] = change.page
    else:
        files[f"{project}docs/{change.name}.md"] = change.page
    conflicts = [f"{path} exists already." for path in files if clone.resolve(f"{commit}:{path}")]

    for edit in change.edits:
        path = project + edit.path
        current = clone.read(f"{commit}:{path}")
        if current is None:
            conflicts.append(f"{path} was moved or deleted.")
            continue
        base = released[edit.path]
        files[path], clean = clone.merge(current, base, edit.apply(base))
        if not clean:
            conflicts.append(describe_conflicts(path, files[path]))

    if conflicts:
        remedy = (
            f"To resolve it in Git, run this again with `--only {change.name} --onto python/v{VERSION}`, "
            f"and then `git rebase {commit[:12]} {change.name}`."
        )
        raise Refusal("\n".join([f"it conflicts with {commit[:12]}.", *conflicts, remedy]))
    return files


def make_branch(clone: Clone, commit: str, change: Change, released: dict[str, bytes]) -> str:
    """Commit a change on a new branch, and return what to tell the user."""
    reference = f"refs/heads/{change.name}"
    tree = clone.write_tree(commit, merged_files(clone, commit, change, released))
    if clone.resolve(reference):
        if clone.resolve(f"{reference}^") == commit and clone.resolve(f"{reference}^{{tree}}") == tree:
            return "is up to date."
        raise Refusal(f"another branch has that name. Keep it with `git branch -m {change.name} NEW_NAME`, and retry.")

    message = f"{change.title}\n\n{change.summary}\n"
    new_commit = clone.git("commit-tree", tree, "-p", commit, stdin=message.encode())
    # With an empty old value, Git refuses to move a branch that has appeared meanwhile.
    clone.git("update-ref", "-m", "make_branches.py", reference, new_commit, "")
    return f"made as {new_commit[:12]}."


def make_branches(checkout: Path, names: list[str], onto: str, release: Path | None) -> bool:
    """Make each branch that can be made, report on all, and return whether all are there."""
    clone = Clone(checkout)
    clone.git("rev-parse", "--git-dir")
    commit = clone.resolve(f"{onto}^{{commit}}")
    if commit is None:
        raise Refusal(f"{onto} is not a commit in {checkout}. Fetch it, or name another with --onto.")
    find_project(clone, commit)
    changes = [read_change(CHANGES / name) for name in names]
    released = released_files(clone, [edit for change in changes for edit in change.edits], release)

    print(f"On top of {onto} ({commit[:12]}):", flush=True)
    made = []
    for change in changes:
        try:
            outcome = make_branch(clone, commit, change, released)
        except Refusal as refusal:
            print(f"{change.name}: NOT made, because {refusal}", file=sys.stderr)
        else:
            made.append(change)
            description = CHANGES / change.name / "PULL_REQUEST.md"
            print(f"{change.name}: {outcome} Its description is {description}", flush=True)
    if made:
        print("A clean merge can still break. Run `hatch run prepare` on a branch before you push it.")
    return len(made) == len(changes)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT", help="your clone of the SDK")
    parser.add_argument("--only", choices=NAMES, help="make this branch alone")
    parser.add_argument("--onto", default="HEAD", metavar="COMMIT", help="where the branches start (default: HEAD)")
    parser.add_argument(
        "--release",
        type=Path,
        metavar="FOLDER",
        help=f"a folder with the `strands` package of {VERSION} (default: the clone's history, or else a download)",
    )
    arguments = parser.parse_args()
    names = [arguments.only] if arguments.only else list(NAMES)
    try:
        complete = make_branches(arguments.checkout, names, arguments.onto, arguments.release)
    except Refusal as refusal:
        sys.exit(f"No branch was made. {refusal}")
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    main()
