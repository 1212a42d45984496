"""Make both branches on release 1.70.0 and on a drifted copy of it, and check their tests, lint and types.

Lint and types use upstream's settings, on the files that a branch touches. Everything happens in a scratch folder,
with an environment of its own. This needs the package index.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from clone import Clone
from stored_change import CHANGES, NAMES, REQUIREMENT, Change, read_change

MAKE_BRANCHES = Path(__file__).resolve().parent / "make_branches.py"
TOOLS = ["pytest>=9,<10", "pytest-asyncio>=1,<1.5", "pytest-timeout>=2,<3", "moto>=5.1,<5.2.7"]
TOOLS += ["ruff>=0.16,<0.18", "mypy>=2,<3"]
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "GIT_AUTHOR_NAME": "check",
    "GIT_AUTHOR_EMAIL": "check@example.com",
    "GIT_COMMITTER_NAME": "check",
    "GIT_COMMITTER_EMAIL": "check@example.com",
}


def run(*command: str | Path, cwd: Path) -> None:
    """Run a command, and end the check if it fails."""
    if subprocess.run(command, cwd=cwd).returncode:
        sys.exit(f"This failed in {cwd}: {' '.join(map(str, command))}")


def install_tools(scratch: Path) -> Path:
    """Make an environment with the release's dependencies and the checking tools, and return its interpreter."""
    python = scratch / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if uv := shutil.which("uv"):
        run(uv, "venv", "-q", "--python", sys.executable, "venv", cwd=scratch)
        run(uv, "pip", "install", "-q", "--python", python, "pip", REQUIREMENT, *TOOLS, cwd=scratch)
    else:
        run(sys.executable, "-m", "venv", "venv", cwd=scratch)
        run(python, "-m", "pip", "install", "-q", REQUIREMENT, *TOOLS, cwd=scratch)
    return python


def download_source(python: Path, scratch: Path) -> Path:
    """Unpack the source release, which has upstream's settings for pytest, ruff and mypy."""
    run(python, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "strands-agents", REQUIREMENT, cwd=scratch)
    (archive,) = scratch.glob("*.tar.gz")
    with tarfile.open(archive) as source:
        source.extractall(scratch, filter="data")
    return scratch / archive.name.removesuffix(".tar.gz")


def add_drift(project: Path, changes: list[Change]) -> None:
    """Move every line that the changes are anchored to, by a different distance in each part of each file."""
    for path in {project / edit.path for change in changes for edit in change.edits}:
        text = path.read_text("utf-8")
        text = re.sub(
            r'^( +"""[A-Z].*\.\n\n)( +)(?=\S)', r"\1\2A later release says more here.\n\n\2", text, flags=re.M
        )
        path.write_text(f"# A later release\n# has three more lines\n# at the top.\n{text}", "utf-8", newline="\n")


def make_clone(folder: Path) -> Clone:
    """Commit a folder as `main`, and make the branches there."""
    clone = Clone(folder)
    clone.git("init", "--initial-branch=main")
    clone.git("config", "core.autocrlf", "false")
    clone.git("add", "--all")
    clone.git("commit", "--no-verify", "--no-gpg-sign", "--message=base")
    run(sys.executable, MAKE_BRANCHES, folder, cwd=folder)
    return clone


def run_tests(python: Path, project: Path, changes: list[Change], *options: str) -> Counter[str]:
    """Run the changes' tests against the project's source, and count them by outcome."""
    report = python.parent / "report.xml"
    report.unlink(missing_ok=True)
    tests = [path for change in changes for path in change.new_files if path.startswith("tests/")]
    command = [str(python), "-m", "pytest", "-q", f"--junit-xml={report}", *options, *tests]
    subprocess.run(command, cwd=project, env={**os.environ, "PYTHONPATH": str(project / "src")})
    kinds = ("error", "failure", "skipped")
    cases = ElementTree.parse(report).iter("testcase")
    return Counter(next((kind for kind in kinds if case.find(kind) is not None), "passed") for case in cases)


def require_passing_tests(python: Path, project: Path, changes: list[Change]) -> None:
    """End the check unless the changes' tests run and pass."""
    outcomes = run_tests(python, project, changes)
    if not outcomes["passed"] or outcomes["failure"] or outcomes["error"]:
        sys.exit(f"Every test should pass, but: {dict(outcomes)}")


def check_branch(python: Path, clone: Clone, project: Path, change: Change) -> None:
    """Check one branch's tests, lint and types."""
    print(f"\n== {change.name} on {clone.folder.name}", flush=True)
    clone.git("switch", change.name)
    require_passing_tests(python, project, [change])
    touched = [*change.new_files, *(edit.path for edit in change.edits)]
    run(python, "-m", "ruff", "check", *touched, cwd=project)
    run(python, "-m", "ruff", "format", "--check", *touched, cwd=project)
    # The rest of the package is read but not reported on, since it needs every optional dependency.
    source = [path for path in touched if path.startswith("src/")]
    cache = python.parent / "mypy-cache"
    run(python, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={cache}", *source, cwd=project)


def check_together(python: Path, clone: Clone, changes: list[Change]) -> None:
    """Check that the branches merge with each other, and that no test passes without their source."""
    print("\n== both branches merged", flush=True)
    clone.git("switch", "--detach", "main")
    clone.git("merge", "--no-verify", "--no-gpg-sign", "--no-edit", *NAMES)
    require_passing_tests(python, clone.folder, changes)

    print("\n== their tests on the release alone, where each must fail", flush=True)
    clone.git("restore", "--source=main", "src")
    outcomes = run_tests(python, clone.folder, changes, "--tb=no", "--no-summary")
    clone.git("restore", "src")
    if outcomes["passed"] or outcomes["error"] or not outcomes["failure"]:
        sys.exit(f"Every test should run and fail without the changes, but: {dict(outcomes)}")


def check(scratch: Path) -> None:
    """Run the whole check in an empty folder."""
    python = install_tools(scratch)
    source = download_source(python, scratch)
    changes = [read_change(CHANGES / name) for name in NAMES]

    release = make_clone(Path(shutil.copytree(source, scratch / "release")))
    for change in changes:
        check_branch(python, release, release.folder, change)
    check_together(python, release, changes)

    # This copy has the other layout, and no history from which to take the release's files.
    project = Path(shutil.copytree(source, scratch / "drifted" / "strands-py"))
    add_drift(project, changes)
    drifted = make_clone(project.parent)
    for change in changes:
        check_branch(python, drifted, project, change)
    print("\nBoth branches pass on the release and on the drifted copy.")


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="NEW_FOLDER", help="work in this folder, and leave it there")
    arguments = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    if arguments.keep is None:
        with tempfile.TemporaryDirectory(prefix="upstream-branches-") as scratch:
            check(Path(scratch))
    elif arguments.keep.exists():
        parser.error(f"{arguments.keep} exists. Name a new folder.")
    else:
        arguments.keep.mkdir(parents=True)
        check(arguments.keep.resolve())


if __name__ == "__main__":
    main()
