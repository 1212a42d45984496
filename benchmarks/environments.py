"""One virtual environment for each side, kept outside the checkout."""

from __future__ import annotations

import json
import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("BENCH_CACHE") or Path.home() / ".cache" / "strands-cascade-bench").resolve()
OURS, UPSTREAM, FLOOR = "cascade", "upstream", "floor"

ISOLATION = {
    "AGISOLATION": "false",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
LIST_VERSIONS = (
    "import importlib.metadata as m, json; print(json.dumps({d.name.lower(): d.version for d in m.distributions()}))"
)


class Side(NamedTuple):
    name: str
    title: str
    module: str
    package: str | None  # The one whose version is shown.
    requirements: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return CACHE / self.name

    @property
    def python(self) -> str:
        return str(self.folder / "bin" / "python")

    def install(self, *, fresh: bool = False) -> None:
        stamp = self.folder / "installed.json"
        wanted = json.dumps([platform.python_version(), self.requirements, self._own_requirements()])
        if not fresh and stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"Installing {self.title} in {self.folder}", file=sys.stderr)
        subprocess.run(["uv", "venv", "--quiet", "--clear", "--python", sys.executable, self.folder], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", self.python, *self.requirements], check=True)
        stamp.write_text(wanted)

    def _own_requirements(self) -> str:
        if self.name != OURS:
            return ""
        return (ROOT / "pyproject.toml").read_text().partition("\ndependencies = [")[2].partition("\n]")[0]

    def versions(self) -> dict[str, str]:
        return dict(sorted(json.loads(subprocess.check_output([self.python, "-I", "-c", LIST_VERSIONS])).items()))

    def start(self, module: str, *arguments: str, settings: dict[str, str] | None = None) -> subprocess.Popen[str]:
        command = [self.python, "-m", f"benchmarks.{module}", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(command, cwd=ROOT, env=_environment() | (settings or {}), text=True, **pipes)

    def run(self, module: str, *arguments: str, settings: dict[str, str] | None = None) -> str:
        child = self.start(module, *arguments, settings=settings)
        output, _ = child.communicate()
        if child.returncode:
            raise SideFailed(self)
        return output


class SideFailed(Exception):
    def __init__(self, side: Side) -> None:
        super().__init__(f"{side.title} did not do the work; its error is above")


def _environment() -> dict[str, str]:
    """Pass on no keys, exporters or interpreter flags. The warm-up fills one bytecode cache for every side."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR", "LANG") if name in os.environ}
    return {**kept, **ISOLATION, "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode")}


SDKS = ("anthropic", "boto3", "openai")
LANGCHAIN = ("langchain", "langchain-anthropic", "langchain-aws", "langchain-openai", "langgraph-checkpoint-sqlite")
SIDES = {
    side.name: side
    for side in (
        Side(OURS, "Cascade", "strands", "strands-agents", ("--editable", str(ROOT), *SDKS)),
        Side(UPSTREAM, "strands-agents", "strands", "strands-agents", ("strands-agents==1.70.0", *SDKS)),
        Side("agno", "Agno", "agno", "agno", ("agno", "sqlalchemy[asyncio]", "aiosqlite", *SDKS)),
        Side("langgraph", "LangGraph", "langgraph", "langgraph", LANGCHAIN),
        Side("openai-agents", "OpenAI Agents", "openai_agents", "openai-agents", ("openai-agents",)),
        Side(
            "pydantic-ai",
            "Pydantic AI",
            "pydantic_ai",
            "pydantic-ai-slim",
            ("pydantic-ai-slim[anthropic,bedrock,openai]",),
        ),
        Side(FLOOR, "Bare asyncio", "floor", None, SDKS),
    )
}
PEERS = [name for name in SIDES if name not in (OURS, UPSTREAM, FLOOR)]
