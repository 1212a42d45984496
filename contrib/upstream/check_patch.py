"""Show that the feature tests fail on a scratch install of upstream, and pass once cascade.patch is applied."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
PATCH = HERE / "cascade.patch"
TESTS = HERE / "test_cascaded_interrupts.py"
TESTS_IN_PATCH = f"tests/strands/{TESTS.name}"
UPSTREAM = "strands-agents==1.70.0"


def run(*command: str | Path, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def install_upstream(scratch: Path) -> Path:
    """Lay the release out as in upstream's repository, with its dependencies in a fresh environment."""
    python = scratch / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if uv := shutil.which("uv"):
        run(uv, "venv", "-q", "--python", sys.executable, ".venv", cwd=scratch)
        run(uv, "pip", "install", "-q", "--python", python, UPSTREAM, "pytest", cwd=scratch)
    else:
        run(sys.executable, "-m", "venv", ".venv", cwd=scratch)
        run(python, "-m", "pip", "install", "-q", "--no-compile", UPSTREAM, "pytest", cwd=scratch)
    packages = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", cwd=scratch).strip()
    # A copy, because uv links the installed files to its cache.
    shutil.copytree(Path(packages, "strands"), scratch / "src" / "strands")
    run("git", "init", "-q", cwd=scratch)
    return python


def outcomes(python: Path, scratch: Path, tests: Path, *options: str) -> Counter[str]:
    """Run a test file against scratch/src, and count its tests by outcome."""
    report = scratch / "report.xml"
    report.unlink(missing_ok=True)
    command = [str(python), "-m", "pytest", "-q", "--disable-warnings", f"--junitxml={report}", *options, str(tests)]
    subprocess.run(command, cwd=scratch, env={**os.environ, "PYTHONPATH": str(scratch / "src")})
    kinds = ("error", "failure", "skipped")
    cases = ElementTree.parse(report).iter("testcase")
    return Counter(next((kind for kind in kinds if case.find(kind) is not None), "passed") for case in cases)


def check(scratch: Path) -> None:
    python = install_upstream(scratch)
    print(f"{UPSTREAM} without the patch:", flush=True)
    before = outcomes(python, scratch, Path(shutil.copy(TESTS, scratch)), "--tb=no", "--no-summary")
    if before["passed"] or before["error"] or not before["failure"]:
        sys.exit(f"Every test should run and fail without the patch, but: {dict(before)}")

    run("git", "apply", "--unidiff-zero", PATCH, cwd=scratch)
    if (scratch / TESTS_IN_PATCH).read_text(encoding="utf-8") != TESTS.read_text(encoding="utf-8"):
        sys.exit(f"The patch holds another version of {TESTS.name}. Use --export and --update to rebuild it.")
    print("With the patch:", flush=True)
    after = outcomes(python, scratch, scratch / TESTS_IN_PATCH)
    if after["passed"] != before["failure"] or after["failure"] or after["error"]:
        sys.exit(f"Every test should pass with the patch, but: {dict(after)}")
    print(f"{after['passed']} tests fail without the patch and pass with it.")


def export(folder: Path) -> None:
    """Leave a patched copy to edit. Git's index holds the release, so that `update` can tell what is ours."""
    folder.mkdir(parents=True)
    install_upstream(folder)
    (folder / ".gitignore").write_text("__pycache__\n")
    run("git", "add", "src", cwd=folder)
    run("git", "apply", "--unidiff-zero", PATCH, cwd=folder)


def update(folder: Path) -> None:
    """Write the patch anew from an exported copy and the current tests, with no text of upstream's in it."""
    shutil.copy(TESTS, folder / TESTS_IN_PATCH)
    run("git", "add", "--intent-to-add", "src", "tests", cwd=folder)
    lines = run("git", "diff", "--unified=0", "--no-color", "--no-ext-diff", cwd=folder).splitlines()
    if any(line.startswith("-") and not line.startswith("--- ") for line in lines):
        sys.exit("The copy changes or removes lines of upstream's. The patch may only add lines.")
    # Git ends a hunk's header with a line from the file.
    lines = [line[: line.index(" @@") + 3] if line.startswith("@@ ") else line for line in lines]
    PATCH.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--export", type=Path, metavar="NEW_FOLDER", help="only make a patched copy to edit")
    mode.add_argument("--update", type=Path, metavar="FOLDER", help="only rebuild the patch from such a copy")
    args = parser.parse_args()
    if args.export:
        export(args.export.resolve())
    elif args.update:
        update(args.update.resolve())
    else:
        with tempfile.TemporaryDirectory(prefix="upstream-patch-") as scratch:
            check(Path(scratch))


if __name__ == "__main__":
    main()
