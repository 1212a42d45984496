"""The shell tool under its former name."""

from typing import Any

from typing_extensions import deprecated

from ..tools.decorator import DecoratedFunctionTool
from .shell import make_shell

bash = make_shell(name="bash")


@deprecated("make_bash is deprecated: call make_shell")
def make_bash(*, name: str = "bash", **kwargs: Any) -> DecoratedFunctionTool[..., Any]:
    """Call `make_shell`, with `bash` as the default name."""
    return make_shell(name=name, **kwargs)
