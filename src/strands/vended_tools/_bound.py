"""The tools that a remote sandbox gives its agents."""

from ..sandbox.base import Sandbox
from ..types.tools import AgentTool
from .file_editor.file_editor import DEFAULT_FILE_EDITOR_DESCRIPTION, build_file_editor
from .shell.shell import make_shell
from .shell.types import SANDBOX_SHELL_DESCRIPTION


def sandbox_tools(sandbox: Sandbox, place: str, working_dir: str | None) -> list[AgentTool]:
    """Bind an editor and a shell to a sandbox, with descriptions that say where they act."""
    where = f" It acts on {place}."
    start = f" Commands start in {working_dir}." if working_dir else ""
    return [
        build_file_editor(
            sandbox=sandbox, name="sandbox_file_editor", description=DEFAULT_FILE_EDITOR_DESCRIPTION + where
        ),
        make_shell(sandbox=sandbox, name="sandbox_shell", description=SANDBOX_SHELL_DESCRIPTION + where + start),
    ]
