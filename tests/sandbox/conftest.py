"""Every sandbox, on real processes. `docker` and `ssh` are small scripts that run the command on this machine."""

import os
import sys

import pytest

from strands.sandbox.docker import DockerSandbox
from strands.sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from strands.sandbox.ssh import SshSandbox

collect_ignore_glob = ["*"] if sys.platform == "win32" else []

NOTE_ARGUMENTS = '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.arguments"\n'
CLIENTS = {
    "ssh": 'while [ "$1" != -- ]; do shift; done\nexec sh -c "$3"\n',
    "docker": """shift
while [ "$1" != -- ]; do
  case $1 in -w) cd "$2" || exit 126;; -e) export "$2";; esac
  shift 2
done
shift 2
exec "$@"
""",
}


@pytest.fixture
def clients(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("clients")
    for name, script in CLIENTS.items():
        (folder / name).write_text(NOTE_ARGUMENTS + script)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture(params=["host", "docker", "ssh"])
def sandbox(request, clients, tmp_path):
    if request.param == "docker":
        return DockerSandbox("box", working_dir=str(tmp_path))
    if request.param == "ssh":
        return SshSandbox("box.invalid", working_dir=str(tmp_path))
    return NotASandboxLocalEnvironment()
