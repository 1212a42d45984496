"""Real model servers on 127.0.0.1, each started once and stopped at the end. docs/live-tests.md has the setup."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest

MODEL_FILES = Path(__file__).with_name("model")
PATIENCE = 120  # Seconds for a server to come up.


@pytest.fixture(scope="session")
def weights() -> Path:
    path = Path(os.environ.get("STRANDS_LIVE_MODEL") or Path.home() / ".cache" / "strands-live" / "model.gguf")
    if not path.is_file():
        pytest.skip(f"no model at {path}: run tests_live/model/convert.py, or set STRANDS_LIVE_MODEL")
    return path.resolve()


@pytest.fixture(scope="session")
def llama_server(weights, tmp_path_factory) -> Iterator[str]:
    port = _free_port()
    command = [_program("llama-server", "llama.cpp"), "--model", str(weights), "--offline"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1", "--ctx-size", "1024"]
    command += ["--jinja", "--chat-template-file", str(MODEL_FILES / "tool-calls.jinja")]
    command += ["--temp", "0", "--no-cache-prompt"]  # A reused prompt changes the rounding, and so the answer.
    url = f"http://127.0.0.1:{port}"
    with _serving(command, f"{url}/health", tmp_path_factory.mktemp("llama"), dict(os.environ)):
        yield url


@pytest.fixture(scope="session")
def ollama_server(weights, tmp_path_factory) -> Iterator[str]:
    """A private Ollama, with its own home, that holds the model as "smol"."""
    ollama, folder = _program("ollama", "ollama"), tmp_path_factory.mktemp("ollama")
    url = f"http://127.0.0.1:{_free_port()}"
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    environment = {**os.environ, **own}
    shutil.copy(MODEL_FILES / "Modelfile", folder)
    (folder / "model.gguf").symlink_to(weights)
    with _serving([ollama, "serve"], url, folder, environment):
        created = subprocess.run(
            [ollama, "create", "smol"], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert created.returncode == 0, created.stderr
        yield url
    shutil.rmtree(folder / "models")  # pytest keeps its folders, and this one holds a copy of the weights.


def _program(name: str, package: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH: install {package}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def _serving(command: list[str], health_url: str, folder: Path, environment: dict[str, str]) -> Iterator[None]:
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + PATIENCE
        while not _answers(health_url):
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not come up:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.1)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # The group, since Ollama runs the model in a child process.
        server.wait()


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False
