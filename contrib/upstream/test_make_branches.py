"""The scripts, run as a user runs them. A small made-up package and two made-up changes stand in for the real ones."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BRANCHES = {"stop-on-failure": "stop", "cascade-interrupts": "cascade"}
RELEASED = "".join(f"value_{number} = {number}\n" for number in range(1, 21))
SITE = "site/src/content/docs/user-guide/sdk"


def git(folder, *arguments, **options):
    done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True, **options)
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, newline="\n")


def commit(clone, files):
    write(clone, files)
    git(clone, "add", "--all")
    git(clone, "commit", "--message=work")


def package(folder="src/", text=RELEASED):
    return {f"{folder}strands/{name}.py": text for name in ("__init__", *BRANCHES.values())}


def with_our_line(text):
    return text.replace("value_10 = 10\n", "value_10 = 10\n\nours = True\n")


def branches(clone):
    return set(git(clone, "branch", "--format=%(refname:short)").split())


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def no_settings_and_no_package_index(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    write(tmp_path, {"gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    (tmp_path / "wheels").mkdir()
    for name in ("PIP_NO_INDEX", "UV_OFFLINE", "UV_NO_CACHE", "UV_NO_CONFIG"):
        monkeypatch.setenv(name, "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(tmp_path / "wheels"))


@pytest.fixture
def scripts(tmp_path):
    folder = tmp_path / "scripts"
    shutil.copytree(HERE, folder, ignore=shutil.ignore_patterns("changes", "__pycache__"))
    blob = git(tmp_path, "hash-object", "--stdin", input=RELEASED).strip()
    for name, module in BRANCHES.items():
        stored = {
            "insertions.txt": f"file src/strands/{module}.py {blob}\nafter 10\n+\n+ours = True\n",
            f"files/tests/test_{module}.py": f"# Tests of {name}\n",
            "page.md": f"About {name}\n",
            "PULL_REQUEST.md": f"# feat: {name}\n\n## Description\n\nWhy.\n\n## Testing\n\nHow.\n",
        }
        write(folder / "changes" / name, stored)
    return folder


@pytest.fixture
def run(scripts):
    def run_script(*arguments, script="make_branches.py", status=0):
        done = subprocess.run([sys.executable, scripts / script, *arguments], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run_script


@pytest.fixture
def empty_clone(tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "my clone")
    return tmp_path / "my clone"


@pytest.fixture
def clone(empty_clone):
    commit(empty_clone, package())
    git(empty_clone, "tag", "python/v1.70.0")
    return empty_clone


@pytest.fixture
def clone_without_history(empty_clone):
    commit(empty_clone, package(text=f"# Later\n{RELEASED}"))
    return empty_clone


def publish(tmp_path, text):
    """Put a wheel where the script's download finds it."""
    details = "strands_agents-1.70.0.dist-info"
    files = package("", text)
    files[f"{details}/METADATA"] = "Metadata-Version: 2.1\nName: strands-agents\nVersion: 1.70.0\n"
    files[f"{details}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{details}/RECORD"] = "".join(f"{name},,\n" for name in files)
    with zipfile.ZipFile(tmp_path / "wheels" / "strands_agents-1.70.0-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)


@pytest.mark.parametrize(
    ("project", "others", "page"),
    [("", {}, "docs/{}.md"), ("strands-py/", {f"{SITE}/index.mdx": "Start\n"}, SITE + "/{}.mdx")],
)
@pytest.mark.parametrize("from_subfolder", [False, True])
def test_each_branch_is_one_commit_with_its_own_change(run, empty_clone, project, others, page, from_subfolder):
    commit(empty_clone, package(f"{project}src/") | others)

    run(empty_clone / project / "src" if from_subfolder else empty_clone)

    for name, module in BRANCHES.items():
        expected = {
            f"{project}src/strands/{module}.py": with_our_line(RELEASED),
            f"{project}tests/test_{module}.py": f"# Tests of {name}\n",
            page.format(name): f"About {name}\n",
        }
        changed = git(empty_clone, "diff", "--name-only", "main", name).split()
        assert {path: git(empty_clone, "show", f"{name}:{path}") for path in changed} == expected
        assert git(empty_clone, "log", "--format=%an: %B", f"main..{name}") == f"Tester: feat: {name}\n\nWhy.\n\n"


def test_drift_is_merged(run, clone):
    drifted = "# One\n# Two\n# Three\n" + RELEASED.replace("value_15 = 15\n", "")
    (clone / "src/strands/stop.py").chmod(0o755)
    commit(clone, package(text=drifted))

    run(clone)

    for name, module in BRANCHES.items():
        assert git(clone, "show", f"{name}:src/strands/{module}.py") == with_our_line(drifted)
        assert "mode change" not in git(clone, "diff", "--summary", "main", name)


def test_a_conflict_is_shown_and_its_remedy_leads_to_a_rebase(run, clone):
    commit(clone, {"src/strands/stop.py": RELEASED.replace("value_10 = 10", "theirs = 10")})

    output = run(clone, status=1)

    assert branches(clone) == {"main", "cascade-interrupts"}
    for part in ("stop-on-failure: NOT made", "src/strands/stop.py", "theirs = 10", "ours = True"):
        assert part in output
    options, rebase = output.split("To resolve it")[1].split("`")[1:4:2]
    run(clone, *options.split())
    assert subprocess.run(rebase.split(), cwd=clone, capture_output=True).returncode == 1
    assert "UU src/strands/stop.py" in git(clone, "status", "--short")


def test_a_missing_file_and_a_file_in_the_way_are_both_reported(run, clone):
    (clone / "src/strands/stop.py").unlink()
    commit(clone, {"tests/test_stop.py": "# Theirs\n"})

    output = run(clone, status=1)

    assert "src/strands/stop.py was moved or deleted" in output
    assert "tests/test_stop.py exists already" in output
    assert branches(clone) == {"main", "cascade-interrupts"}


def test_a_dirty_checkout_gains_two_branches_and_nothing_else(run, clone, monkeypatch):
    git(clone, "switch", "--create", "mine")
    write(clone, {"src/strands/stop.py": "staged\n"})
    git(clone, "add", "--all")
    write(clone, {"src/strands/stop.py": "not staged\n", "tests/test_stop.py": "not tracked\n"})
    before = files_in(clone)
    monkeypatch.setenv("GIT_INDEX_FILE", str(clone / ".git/index"))

    run(clone)

    after = files_in(clone)
    assert {path: after[path] for path in before} == before
    added = {path.name for path in after.keys() - before.keys() if path.parts[:2] != (".git", "objects")}
    assert added == set(BRANCHES)
    assert git(clone, "show", "stop-on-failure:src/strands/stop.py") == with_our_line(RELEASED)


def test_a_branch_of_the_same_name_is_kept(run, clone):
    git(clone, "branch", "stop-on-failure")

    output = run(clone, status=1)

    assert "git branch -m stop-on-failure" in output
    assert git(clone, "rev-parse", "stop-on-failure") == git(clone, "rev-parse", "main")
    assert "cascade-interrupts" in branches(clone)


def test_a_second_run_changes_nothing(run, clone):
    run(clone)
    before = git(clone, "show-ref")

    assert run(clone).count("is up to date") == 2
    assert git(clone, "show-ref") == before


@pytest.mark.parametrize("source", ["download", "folder"])
def test_a_clone_without_history_gets_the_release_elsewhere(run, clone_without_history, tmp_path, source):
    if source == "download":
        publish(tmp_path, RELEASED)
        run(clone_without_history)
    else:
        write(tmp_path, package("release/"))
        run(clone_without_history, "--release", tmp_path / "release")

    merged = git(clone_without_history, "show", "stop-on-failure:src/strands/stop.py")
    assert merged == f"# Later\n{with_our_line(RELEASED)}"


@pytest.mark.parametrize("source", ["download", "folder"])
def test_a_release_that_fails_verification_makes_no_branch(run, clone_without_history, tmp_path, source):
    altered = RELEASED.replace("= 20", "= 21")
    if source == "download":
        publish(tmp_path, altered)
        output = run(clone_without_history, status=1)
    else:
        write(tmp_path, package("release/") | {"release/strands/cascade.py": altered})
        output = run(clone_without_history, "--release", tmp_path / "release", status=1)

    assert "fails verification" in output
    assert branches(clone_without_history) == {"main"}


def test_a_release_that_cannot_be_found_is_reported(run, clone_without_history, tmp_path):
    assert "Could not download" in run(clone_without_history, status=1)
    assert "is missing" in run(clone_without_history, "--release", tmp_path, status=1)


def test_a_wrong_folder_or_commit_is_reported(run, empty_clone, tmp_path):
    assert "not a git repository" in run(tmp_path / "wheels", status=1)
    assert "HEAD is not a commit" in run(empty_clone, status=1)
    commit(empty_clone, {"README.md": "Another project\n"})
    assert "Name a clone of the SDK" in run(empty_clone, status=1)


def test_an_edited_branch_is_stored_as_our_lines_alone(run, scripts, clone):
    run(clone)
    git(clone, "switch", "stop-on-failure")
    edited = f"first = 1\n{with_our_line(RELEASED)}last = 2\n"
    commit(clone, {"src/strands/stop.py": edited, "src/strands/new.py": "new = 3\n"})

    run(clone, "main", script="store_branches.py")

    assert not any(b"value_" in content for content in files_in(scripts / "changes").values())
    git(clone, "branch", "--move", "edited")
    run(clone, "--onto", "main")
    assert git(clone, "diff", "edited", "stop-on-failure") == ""


def test_a_branch_that_removes_a_released_line_is_not_stored(run, scripts, clone):
    run(clone)
    git(clone, "switch", "cascade-interrupts")
    commit(clone, {"src/strands/cascade.py": RELEASED.replace("value_3 = 3\n", "")})
    before = files_in(scripts / "changes")

    assert "may only add lines" in run(clone, "main", script="store_branches.py", status=1)
    assert files_in(scripts / "changes") == before


@pytest.mark.parametrize("name", BRANCHES)
def test_a_description_keeps_to_the_word_limits_of_upstreams_template(name):
    text = (HERE / "changes" / name / "PULL_REQUEST.md").read_text("utf-8")
    sections = dict(section.split("\n", 1) for section in text.split("\n## ")[1:])

    assert len(sections["Description"].split()) <= 150
    assert len(sections["Testing"].split()) <= 100
