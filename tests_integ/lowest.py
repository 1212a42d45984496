"""Run the tests on Python 3.10, with each dependency at exactly the lowest version in pyproject.toml.

Those versions do not all fit together, so they are spread over four environments.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
DECLARED = {"core": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}
# Not moto[server], which needs a newer jsonschema.
TOOLS = [
    "pytest<10",
    "pytest-asyncio<1.5",
    "pytest-timeout",
    "pytest-xdist",
    "moto[s3]>=5.1,<5.2.7",
    "flask",
    "flask-cors",
]

PROVIDER_TESTS = [
    "tests_integ/providers",
    "tests_integ/vendors",
    "tests_integ/approvals/test_desk_models.py",
    "tests_integ/bedrock/test_mending.py",
]
A2A_TESTS = ["tests/a2a_local", "tests_integ/a2a_remote"]
EVERY_MODULE_TESTS = [
    "tests/test_public_surface.py",
    "tests/test_docs.py",
    "tests/test_docstrings.py",
    "tests/test_unused_overrides_of_roots.py",
]


def floors(parts):
    """Give exact pins, so that a floor which cannot be installed fails the run."""
    return {
        str(requirement).partition(str(requirement.specifier))[0] + f"=={bound.version}"
        for part in parts
        for requirement in map(Requirement, DECLARED[part])
        for bound in requirement.specifier
        if bound.operator == ">="
        and (requirement.marker is None or requirement.marker.evaluate({"python_version": "3.10"}))
    }


class Group(NamedTuple):
    """The parts of `DECLARED` to hold at their floors, pytest's arguments, and what else to install."""

    parts: list[str]
    tests: list[str]
    beside: tuple[str, ...] = ()


GROUPS = {
    "core": Group(
        ["core", "otel", "bidi-io", "bidi-openai"],
        [f"--ignore={path}" for path in PROVIDER_TESTS + A2A_TESTS + EVERY_MODULE_TESTS],
        (".[inbox,programmatic-tool-caller,sql,web-fetch]",),
    ),
    "providers": Group(
        ["anthropic", "gemini", "llamaapi", "mistral", "ollama", "openai", "writer"],
        [*PROVIDER_TESTS, "-k", "not litellm and not responses"],
        tuple(sorted(pin for pin in floors(["core"]) if pin.startswith(("boto", "httpx")))),  # SageMaker, llama.cpp.
    ),
    "extras": Group(
        [
            *("sql", "postgres", "inbox", "cedar", "web-fetch", "programmatic-tool-caller"),
            *("bidi-aec", "bidi-google", "bidi-openai-live"),
        ],
        [
            *("tests/storage", "tests/approvals", "tests/interventions", "tests/vended_tools"),
            *("tests_integ/stores", "tests_integ/vended_tools", "tests_integ/bidi"),
        ],
        (".[bidi-io,bidi-openai]",),
    ),
    # OpenAIResponsesModel has a floor of its own, which it checks on import.
    "rest": Group(
        ["a2a", "litellm"],
        [*A2A_TESTS, *EVERY_MODULE_TESTS, PROVIDER_TESTS[0], "-k", "not providers or litellm or responses"],
        (".[all]", "openai==2.0.0"),
    ),
}


def passes(group, options):
    pins = sorted(floors(group.parts))
    print(*pins, *group.beside, flush=True)
    with tempfile.TemporaryDirectory(prefix="lowest-") as folder:
        python = Path(folder, "Scripts/python.exe" if os.name == "nt" else "bin/python")
        uv = [sys.executable, "-m", "uv", "--quiet"]
        commands = [
            [*uv, "venv", "--python", "3.10", folder],
            [*uv, "pip", "install", "--compile-bytecode", "--python", python, ".", *pins, *group.beside, *TOOLS],
            # Old libraries warn of one another, so warnings are no errors here.
            [python, "-m", "pytest", "-n", "auto", "-q", "-rfEs", "-o", "filterwarnings=", *group.tests, *options],
        ]
        return all(subprocess.run(command, cwd=ROOT).returncode == 0 for command in commands)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.", allow_abbrev=False)
    parser.add_argument("--group", choices=GROUPS, help="run only this environment")
    arguments, options = parser.parse_known_args()
    installable = DECLARED.keys() - {"bidi-pyaudio"}  # It has no wheel for Linux, and builds only beside PortAudio.
    if untested := floors(installable) - floors(part for group in GROUPS.values() for part in group.parts):
        sys.exit(f"No group installs {', '.join(sorted(untested))}. Add its extra to GROUPS.")
    chosen = [arguments.group] if arguments.group else GROUPS
    if failed := [name for name in chosen if not passes(GROUPS[name], options)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
