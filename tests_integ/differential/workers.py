"""The two sides of the comparison: a process for each implementation, and the environment of 1.70.0."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "1.70.0"


def upstream_python():
    """Give the Python of an environment with upstream's release. It is installed once, in the user's cache folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "strands-cascade"
    folder = cache / f"upstream-{RELEASE}-{sys.implementation.cache_tag}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    installed = folder / "installed"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (installed.exists() and python.exists()):
            uv = os.environ.get("HATCH_UV") or shutil.which("uv")
            venv = [sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if uv else []), folder]
            pip = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
            subprocess.run(venv, check=True)
            subprocess.run([*pip, "--quiet", f"strands-agents=={RELEASE}"], check=True, cwd=cache)
            installed.touch()
    return python


class Worker:
    """A process that runs programs on the `strands` package under `home`, and on no other."""

    def __init__(self, python, home, pythonpath=""):
        self._python = python
        self._home = home
        self._environment = {**os.environ, "PYTHONPATH": str(pythonpath), "AWS_EC2_METADATA_DISABLED": "true"}
        self._process = None

    def send(self, program):
        if self._process is None:
            self._start()
        print(json.dumps(program), file=self._process.stdin, flush=True)

    def receive(self):
        if line := self._process.stdout.readline():
            return json.loads(line)
        self.close()
        return [{"who": "program", "what": "hung or crashed"}]

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _start(self):
        command = [self._python, "-m", "tests_integ.differential.runner"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=ROOT, env=self._environment, text=True, **pipes)
        imported = json.loads(self._process.stdout.readline() or '"nowhere"')
        if not Path(imported).resolve().is_relative_to(self._home.resolve()):
            self.close()
            raise RuntimeError(f"{self._python} should import strands from {self._home}, but got it from {imported}")


class Pair:
    """Runs each program on 1.70.0 and on a checkout of this project, both at once."""

    def __init__(self, checkout=ROOT):
        python = upstream_python()
        source = Path(checkout).resolve() / "src"
        self._workers = [Worker(python, python.parents[1]), Worker(sys.executable, source, pythonpath=source)]

    def run(self, program):
        """Give the trace on 1.70.0, and the trace here."""
        for worker in self._workers:
            worker.send(program)
        return [worker.receive() for worker in self._workers]

    def close(self):
        for worker in self._workers:
            worker.close()
