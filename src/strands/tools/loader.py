"""Loading tools from files and modules.

A module offers its `@tool` functions. If it has none, it may have a `TOOL_SPEC` and a function named after itself.
"""

import contextlib
import importlib
import importlib.util
import io
import os
import sys
import tokenize
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from ..types.tools import AgentTool
from ._text_file import decode_text
from .decorator import DecoratedFunctionTool
from .tools import PythonAgentTool

__all__ = [
    "ToolLoader",
    "load_tool_from_string",
    "load_tools_from_file_path",
    "load_tools_from_module",
    "load_tools_from_module_path",
]


def load_reference(source: Any) -> list[AgentTool]:
    """Load an entry of `Agent(tools=...)` that points at tools: a module, a path, a string, or a dict with a path."""
    if isinstance(source, ModuleType):
        return load_tools_from_module(source, source.__name__.rpartition(".")[2])
    entry = source if isinstance(source, dict) else {"path": source}
    found = load_tool_from_string(os.fspath(entry["path"]))
    chosen = [tool for tool in found if tool.tool_name == entry.get("name", tool.tool_name)]
    if not chosen:
        names = ", ".join(tool.tool_name for tool in found)
        raise ValueError(f'Tool "{entry["name"]}" not found in "{entry["path"]}", which has: {names}')
    for tool in chosen:
        tool.mark_dynamic()
    return chosen


def load_tool_from_string(tool_string: str) -> list[AgentTool]:
    """Load the file that the string names if there is one, and otherwise the module.

    Args:
        tool_string: A file's path, in which `~` is expanded, or "package.module", or "package.module:function".

    Raises:
        AttributeError: It names neither a file nor a module, or there are no tools in it.
    """
    path = os.path.expanduser(tool_string)
    return load_tools_from_file_path(path) if os.path.isfile(path) else load_tools_from_module_path(tool_string)


def load_tools_from_file_path(tool_path: str) -> list[AgentTool]:
    """Run a Python file as a new module, and give its tools.

    Args:
        tool_path: The file. While it runs, it can import from its own folder.

    Raises:
        AttributeError: It has neither a `@tool` function nor a `TOOL_SPEC` with its function.
    """
    name = Path(tool_path).name.partition(".")[0]
    return load_tools_from_module(_run_file(tool_path, name), name)


def load_tools_from_module_path(module_tool_path: str) -> list[AgentTool]:
    """Load `package.module`, or the one `@tool` function `package.module:function`.

    Args:
        module_tool_path: The dotted name by which the module is imported, and any function after a colon.

    Raises:
        AttributeError: The module or the function is not found, or is no tool.
    """
    dotted, _, function = module_tool_path.partition(":")
    invalid = f'Tool string: "{module_tool_path}" is not a valid tool string'
    if not dotted or dotted.startswith(".") or "/" in module_tool_path or "\\" in module_tool_path:
        reason = "it is a folder, so name its files" if os.path.isdir(module_tool_path) else "there is no such file"
        raise AttributeError(f"{invalid}: {reason} (looked at {os.path.abspath(module_tool_path)})")
    try:
        module = importlib.import_module(dotted)
    except ModuleNotFoundError as error:
        raise AttributeError(f"{invalid}: it is not a file, and importing it failed: {error}") from error
    if not function:
        return load_tools_from_module(module, dotted.rpartition(".")[2])
    if not isinstance(tool := getattr(module, function, None), DecoratedFunctionTool):
        raise AttributeError(f"Tool {function} not found in module {dotted}: it must be a @tool function")
    return [tool]


def load_tools_from_module(module: ModuleType, module_name: str) -> list[AgentTool]:
    """Give a module's `@tool` functions or, if it has none, the tool that its `TOOL_SPEC` describes.

    Args:
        module: A module that has been imported.
        module_name: The name of the function that goes with `TOOL_SPEC`.

    Raises:
        AttributeError: The module has no tools.
        TypeError: What has that name is not callable.
    """
    return _tools_in(
        module,
        module_name,
        no_spec=f"The module {module_name} is not a valid module of tools: it has no @tool function and no TOOL_SPEC",
        no_function=f"Module-based tool {module_name} missing function {module_name}, which its TOOL_SPEC needs",
    )


def load_python_file(path: str, name: str) -> list[AgentTool]:
    """Load a file whose `TOOL_SPEC` function, if it has one, is `name` and not the file's own name."""
    if not os.path.exists(path):
        raise FileNotFoundError(f"Tool file not found: {os.path.abspath(path)}")
    if (suffix := Path(path).suffix.lower()) != ".py":
        raise ValueError(f"Unsupported tool file type: {suffix}. Tools load from .py files")
    return _named_tools(path, name)


def is_tool_file(path: Path) -> bool:
    """Pick the files of a tools folder, leaving out `__init__.py` and the hidden files of editors and macOS."""
    return path.suffix.lower() == ".py" and not path.name.startswith(("__", ".")) and path.is_file()


def _named_tools(path: str, name: str) -> list[AgentTool]:
    return _tools_in(
        _run_file(path, name),
        name,
        no_spec=f"Tool {name} missing TOOL_SPEC, and {path} has no @tool function either",
        no_function=f"Tool {name} missing function {name}, which its TOOL_SPEC needs",
    )


def _tools_in(module: ModuleType, name: str, *, no_spec: str, no_function: str) -> list[AgentTool]:
    members = (getattr(module, attribute, None) for attribute in dir(module))
    decorated: list[AgentTool] = [member for member in members if isinstance(member, DecoratedFunctionTool)]
    if decorated:
        return decorated
    if not (spec := getattr(module, "TOOL_SPEC", None)):
        raise AttributeError(no_spec)
    if not hasattr(module, name):
        raise AttributeError(no_function)
    if not callable(function := getattr(module, name)):
        raise TypeError(f"Tool {name} function is not callable: it is a {type(function).__name__}")
    return [PythonAgentTool(name, spec, function)]


def _run_file(location: str, name: str) -> ModuleType:
    """Run a file as a new module, with its folder importable meanwhile."""
    path = Path(location).resolve()
    key = f"_strands_tool_{name}"  # So that a tool file named json.py does not replace the real module.
    spec = importlib.util.spec_from_file_location(key, path.with_suffix(path.suffix.lower()))
    if spec is None or spec.loader is None:
        raise ImportError(f"Could not create spec for {name}: {location} is not a Python file")
    module = sys.modules[key] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    try:
        if path.suffix.lower() == ".py":
            # Not through cached bytecode, which misses an edit of the same length within the same second.
            exec(compile(_read_source(path), path, "exec", dont_inherit=True), vars(module))
        else:
            spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(key, None)
        raise
    finally:
        with contextlib.suppress(ValueError):  # The file may have edited the path itself.
            sys.path.remove(str(path.parent))
    return module


def _read_source(path: Path) -> str:
    data = path.read_bytes()
    try:
        declared, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    except SyntaxError:  # Decoding finds UTF-16, or says what is wrong and where.
        declared = "utf-8"
    return decode_text(data, path, declared)


class ToolLoader:
    """Deprecated: use the functions of this module."""

    @staticmethod
    def load_python_tools(tool_path: str, tool_name: str) -> list[AgentTool]:
        """Deprecated: give all tools of a file, or the one that a reference names.

        Args:
            tool_path: A Python file, or "package.module:function".
            tool_name: The name of the function that goes with the file's `TOOL_SPEC`, if it has one.
        """
        _deprecated("load_python_tools")
        return _from_file_or_module(tool_path, tool_name)

    @staticmethod
    def load_python_tool(tool_path: str, tool_name: str) -> AgentTool:
        """Deprecated: give the first tool of a file, or the one that a reference names.

        Args:
            tool_path: A Python file, or "package.module:function".
            tool_name: The name of the function that goes with the file's `TOOL_SPEC`, if it has one.
        """
        _deprecated("load_python_tool")
        return _from_file_or_module(tool_path, tool_name)[0]

    @classmethod
    def load_tools(cls, tool_path: str, tool_name: str) -> list[AgentTool]:
        """Deprecated: give all tools of a file.

        Args:
            tool_path: A Python file.
            tool_name: The name of the function that goes with the file's `TOOL_SPEC`, if it has one.

        Raises:
            FileNotFoundError: There is no such file.
            ValueError: Its name does not end in `.py`.
        """
        _deprecated("load_tools")
        return load_python_file(tool_path, tool_name)

    @classmethod
    def load_tool(cls, tool_path: str, tool_name: str) -> AgentTool:
        """Deprecated: give the first tool of a file.

        Args:
            tool_path: A Python file.
            tool_name: The name of the function that goes with the file's `TOOL_SPEC`, if it has one.

        Raises:
            FileNotFoundError: There is no such file.
            ValueError: Its name does not end in `.py`.
        """
        _deprecated("load_tool")
        return load_python_file(tool_path, tool_name)[0]


def _deprecated(method: str) -> None:
    warnings.warn(f"ToolLoader.{method} is deprecated: use load_tool_from_string", DeprecationWarning, stacklevel=3)


def _from_file_or_module(location: str, name: str) -> list[AgentTool]:
    dotted, colon, function = location.rpartition(":")
    if not colon or os.path.exists(location):
        return _named_tools(location, name)
    tool = getattr(importlib.import_module(dotted), function, None)
    if tool is None:
        raise AttributeError(f"Module {dotted} has no function named {function}")
    if not isinstance(tool, DecoratedFunctionTool):
        raise ValueError(f"{location} is not a valid tool: decorate it with @tool")
    return [tool]
