"""The tools of one agent."""

import itertools
import logging
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.codec import copy_tree
from .._base.overrides import ChecksOverrides
from ..types.tools import AgentTool, ToolSpec
from ._specs import OfferedSpec, checked_spec
from .tool_provider import ToolProvider

if TYPE_CHECKING:
    from pathlib import Path

    from ..hooks import HookRegistry
    from ._source import ToolSource

logger = logging.getLogger(__name__)

_serial_numbers = itertools.count(1)


class ToolRegistry(ChecksOverrides):
    """Holds tools by name, and offers their specs to the model.

    The loader is imported only where files or modules are involved, which keeps it out of most programs' start-up.

    Attributes:
        registry: The registered tools. This and `dynamic_tools` may be edited directly.
        dynamic_tools: Tools loaded from a path, and temporary ones that are not in `registry`.
        sort_tool_specs: Offer specs by name and not in order of registration, which keeps a prompt cache stable.
    """

    def __init__(self, *, sort_tool_specs: bool = False) -> None:
        self.registry: dict[str, AgentTool] = {}
        self.dynamic_tools: dict[str, AgentTool] = {}
        self.sort_tool_specs = sort_tool_specs
        self.tool_config: dict[str, Any] | None = None
        self._tool_providers: list[ToolProvider] = []
        self._registry_id = f"tool-registry-{next(_serial_numbers)}"
        self._offered: dict[str, OfferedSpec] = {}
        self._hooks: HookRegistry | None = None

    def _attach(self, hooks: "HookRegistry") -> None:
        """Give the agent the hooks that its tools bring, now and whenever a tool is registered."""
        self._hooks = hooks
        for tool in self.registry.values():
            self._add_hooks_of(tool)

    def _add_hooks_of(self, tool: AgentTool) -> None:
        # Looked up in the instance's own attributes, since a mock claims to have any.
        provider = getattr(tool, "__dict__", {}).get("_own_hooks")
        if provider is not None and self._hooks is not None:
            self._hooks.add_hook(provider)

    def process_tools(self, tools: "Iterable[ToolSource]") -> list[str]:
        """Register everything that `Agent(tools=...)` accepts, and return the names added.

        Args:
            tools: Tools, providers, agents, modules, paths of files, `"package.module"`, `"package.module:function"`,
                `{"path": ..., "name": ...}`, and iterables of these. Anything else is logged and left out.

        Raises:
            ValueError: A source could not be loaded, or a name is taken.
        """
        names = []
        for source in _flatten(tools):
            with _loading(source):
                for tool in self._tools_from(source):
                    self.register_tool(tool)
                    names.append(tool.tool_name)
        return names

    def _tools_from(self, source: Any) -> Sequence[AgentTool]:
        if isinstance(source, AgentTool):
            return [source]
        if isinstance(source, ToolProvider):
            self._tool_providers.append(source)  # First, so that `cleanup` releases it even if loading fails.
            source.add_consumer(self._registry_id)
            return run_sync(source.load_tools)
        if _is_reference(source):
            from .loader import load_reference

            return load_reference(source)
        if callable(getattr(type(source), "as_tool", None)):
            return [source.as_tool()]
        advice = "decorate it with @tool" if callable(source) else "pass a tool, an agent, a module or a path"
        logger.warning("ignoring %r, an unrecognized tool specification: %s", source, advice)
        return []

    def register_tool(self, tool: AgentTool) -> None:
        """Add a tool. It may take the place of one of the same name only if it supports hot reload.

        Args:
            tool: It is offered from the next model call on.

        Raises:
            ValueError: The name is taken. `-` and `_` count as the same character.
        """
        name = tool.tool_name
        if name not in self.registry:
            self._refuse_lookalike(name)
        elif not tool.supports_hot_reload:
            raise ValueError(f"Tool name '{name}' already exists. Cannot register tools with exact same name.")
        self.registry[name] = tool
        self._add_hooks_of(tool)
        if tool.is_dynamic:
            self.dynamic_tools[name] = tool

    def _refuse_lookalike(self, name: str) -> None:
        # `agent.tool.a_b` also finds `a-b`, so the two cannot both be present.
        if "-" in name or "_" in name:
            attribute = name.replace("-", "_")
            for taken in list(self.registry):
                if taken.replace("-", "_") == attribute:
                    raise ValueError(f"Tool name '{name}' already exists as '{taken}': '-' and '_' count as the same")

    def register_dynamic_tool(self, tool: AgentTool) -> None:
        """Add a temporary tool, to `dynamic_tools` alone.

        Args:
            tool: It is offered to the model until `remove` is called with its name.

        Raises:
            ValueError: The name is taken.
        """
        name = tool.tool_name
        if name in self.dynamic_tools or name in self.registry:
            raise ValueError(f"Tool '{name}' already exists")
        self.dynamic_tools[name] = tool
        self._add_hooks_of(tool)

    def replace(self, new_tool: AgentTool) -> None:
        """Swap a registered tool for another of the same name.

        Args:
            new_tool: Its `tool_name` says which tool it replaces.

        Raises:
            ValueError: No tool has that name.
        """
        name = new_tool.tool_name
        if name not in self.registry:
            raise ValueError(f"Cannot replace tool '{name}' - tool does not exist. Add it with register_tool")
        self.dynamic_tools.pop(name, None)
        self.registry[name] = new_tool
        self._add_hooks_of(new_tool)
        if new_tool.is_dynamic:
            self.dynamic_tools[name] = new_tool

    def remove(self, tool_name: str) -> None:
        """Forget a tool, if there is one of that name.

        Args:
            tool_name: The name by which the model calls the tool.
        """
        for tools in (self.registry, self.dynamic_tools):
            tools.pop(tool_name, None)

    def get_all_tool_specs(self) -> list[ToolSpec]:
        """Return the normalised specs. Calls share the spec objects, until a tool's spec or one of these is edited."""
        specs = [*self._current_specs().values()]
        return sorted(specs, key=lambda spec: spec["name"]) if self.sort_tool_specs else specs

    def get_all_tools_config(self) -> dict[str, Any]:
        """Return copies of the normalised specs, by name."""
        return {name: copy_tree(spec) for name, spec in self._current_specs().items()}

    def _current_specs(self) -> dict[str, ToolSpec]:
        tools = self.registry.copy()  # Hot reload registers from another thread.
        if self.dynamic_tools:
            tools = tools | self.dynamic_tools | tools
        known = self._offered
        offered = {}
        specs = {}
        for name, tool in tools.items():
            source = tool.tool_spec
            entry = known.get(name)
            if entry is None or not entry.stands_for(source):
                keep_untyped = getattr(tool, "_keeps_untyped_properties", False) is True
                entry = OfferedSpec(name, source, keep_untyped=keep_untyped)
            offered[name] = entry
            if entry.spec is not None:
                specs[name] = entry.spec
        self._offered = offered
        return specs

    def validate_tool_spec(self, tool_spec: ToolSpec) -> None:
        """Check a spec, and normalise its input schema.

        Args:
            tool_spec: It is changed in place.

        Raises:
            ValueError: It lacks a name, a description or a usable schema.
        """
        tool_spec["inputSchema"] = checked_spec(tool_spec)["inputSchema"]

    def get_tools_dirs(self) -> "list[Path]":
        """Return the folders that tools are loaded from: `./tools`, if it exists."""
        from pathlib import Path

        folder = Path.cwd() / "tools"
        return [folder] if folder.is_dir() else []

    def discover_tool_modules(self) -> "dict[str, Path]":
        """Return the tool files in those folders, by name."""
        from .loader import is_tool_file

        files = (path for folder in self.get_tools_dirs() for path in sorted(folder.iterdir()))
        return {path.stem: path for path in files if is_tool_file(path)}

    def initialize_tools(self, load_tools_from_directory: bool = False) -> None:
        """Load the folders' tools, if asked to. A file that fails is logged and skipped.

        Args:
            load_tools_from_directory: Run the Python files in `./tools`, and register their tools. Without it, nothing
                happens.
        """
        if not load_tools_from_directory:
            return
        for path in self.discover_tool_modules().values():
            try:
                self._register_file(path)
            except Exception as error:
                logger.warning("failed to load tool file %s: %s", path, error)

    def reload_tool(self, tool_name: str) -> None:
        """Run `<tool_name>.py` from the folders again, and register its tools. On an error the old ones stay.

        Args:
            tool_name: The file's name without `.py`.

        Raises:
            FileNotFoundError: The folders have no such file.
            ValueError: The file has no usable tool.
        """
        path = self.discover_tool_modules().get(tool_name)
        if path is None:
            raise FileNotFoundError(f"No tool file found for: {tool_name}. Expected tools/{tool_name}.py")
        self._register_file(path)

    def _register_file(self, path: "Path") -> None:
        from .loader import load_tools_from_file_path

        try:
            tools = load_tools_from_file_path(str(path))
        except (AttributeError, TypeError) as error:
            raise ValueError(str(error)) from error
        for tool in tools:
            checked_spec(tool.tool_spec)
        for tool in tools:
            self.register_tool(tool)

    def load_tool_from_filepath(self, tool_name: str, tool_path: str) -> None:
        """Deprecated: pass the path to `process_tools`.

        Args:
            tool_name: The name of the function that goes with the file's `TOOL_SPEC`, if it has one.
            tool_path: A Python file. `~` is expanded.

        Raises:
            ValueError: The file cannot be loaded.
        """
        from .loader import load_python_file

        warnings.warn("load_tool_from_filepath is deprecated: use process_tools", DeprecationWarning, stacklevel=2)
        with _loading(tool_name):
            for tool in load_python_file(os.path.expanduser(tool_path), tool_name):
                tool.mark_dynamic()
                self.register_tool(tool)

    def cleanup(self, **kwargs: Any) -> None:
        """Release every provider, and then raise the first error if there was one.

        Args:
            **kwargs: Accepted, and not used.
        """
        errors = []
        for provider in self._tool_providers:
            try:
                provider.remove_consumer(self._registry_id)
            except Exception as error:
                logger.error("could not release the tool provider %s: %s", type(provider).__name__, error)
                errors.append(error)
        if errors:
            raise errors[0]


def _is_reference(source: Any) -> bool:
    if isinstance(source, os.PathLike):
        return not isinstance(source, Iterable)  # A MagicMock is both, and stands for an empty list of tools.
    return isinstance(source, (str, ModuleType)) or (isinstance(source, dict) and "path" in source)


def _flatten(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        single = isinstance(source, (AgentTool, bytes, bytearray)) or _is_reference(source)
        if single or not isinstance(source, Iterable):
            yield source
        else:
            yield from _flatten(source)


@contextmanager
def _loading(source: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"Failed to load tool {source}: {error}") from error
