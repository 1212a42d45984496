"""Read a Git repository and add commits to it, without using its index, its working tree or its HEAD."""

import os
import subprocess
import tempfile
from pathlib import Path

# Git sets these for hooks and aliases, and they would win over the folder that the user names.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class Refusal(Exception):
    """The work cannot be done. The message gives the cause and the way out."""


class Clone:
    """A Git repository."""

    def __init__(self, folder: Path) -> None:
        """Use the repository that holds a folder."""
        self.folder = folder

    def git(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> str:
        """Run Git and return its output.

        Raises:
            Refusal: If Git fails.
        """
        done = self._run(*arguments, stdin=stdin, index=index)
        if done.returncode:
            raise Refusal(f"git {arguments[0]} failed in {self.folder}:\n{done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace").strip()

    def resolve(self, name: str) -> str | None:
        """Return the id of the object that a name stands for, or None."""
        done = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return None if done.returncode else done.stdout.decode().strip()

    def read(self, name: str) -> bytes | None:
        """Return the content of a file, named by its blob id or as `COMMIT:PATH`, or None if there is none."""
        done = self._run("cat-file", "blob", name)
        return None if done.returncode else done.stdout

    def merge(self, current: bytes, base: bytes, changed: bytes) -> tuple[bytes, bool]:
        """Carry the difference from `base` to `changed` into `current`. Return the result, and whether it is clean."""
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, name) for name in ("current", "base", "changed")]
            for path, content in zip(paths, (current, base, changed), strict=True):
                path.write_bytes(content)
            labels = ["-L", "your clone", "-L", "the release", "-L", "this change"]
            done = self._run("-c", "merge.conflictStyle=merge", "merge-file", "--stdout", *labels, *map(str, paths))
        # A status of up to 127 counts the conflicts.
        if not 0 <= done.returncode <= 127:
            raise Refusal(f"git merge-file failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout, done.returncode == 0

    def write_tree(self, commit: str, files: dict[str, bytes]) -> str:
        """Store the tree of a commit with some files added or replaced, and return its id."""
        entries = []
        for path, content in files.items():
            mode = self.git("ls-tree", "--full-tree", commit, "--", path).partition(" ")[0] or "100644"
            blob = self.git("hash-object", "-w", "--stdin", stdin=content)
            entries.append(f"{mode} {blob}\t{path}\n")
        with tempfile.TemporaryDirectory() as scratch:
            index = Path(scratch, "index")
            self.git("read-tree", "--no-sparse-checkout", commit, index=index)
            self.git("update-index", "--index-info", stdin="".join(entries).encode(), index=index)
            return self.git("write-tree", index=index)

    def _run(
        self, *arguments: str, stdin: bytes = b"", index: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        if index is not None:
            environment["GIT_INDEX_FILE"] = str(index)
        # A split index would keep part of our temporary index in the repository.
        command = ["git", "-C", str(self.folder), "-c", "core.splitIndex=false", *arguments]
        try:
            return subprocess.run(command, input=stdin, capture_output=True, env=environment)
        except FileNotFoundError:
            raise Refusal("Git is not on the PATH. Install it, and run this again.") from None
