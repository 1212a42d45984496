"""Every public name and signature is listed in public_surface.txt, so none comes, goes or changes by accident.

After a change that is meant, run `python tests/test_public_surface.py` with all extras installed, and commit the list.
"""

import ast
import difflib
import enum
import inspect
import os
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

LIST = Path(__file__).with_name("public_surface.txt")
SPECIAL = {"__init__", "__call__", "__enter__", "__aenter__"}
# These modules refuse to be imported on this Python, so they are neither walked nor expected.
OUT_OF_REACH = ("strands.vended_plugins.cost_estimator",) if sys.version_info < (3, 11) else ()


def test_the_surface_is_as_listed(tmp_path):
    found = tmp_path / "found.txt"
    subprocess.run([sys.executable, __file__, found], check=True)  # Importing everything would affect other tests.
    listed, actual = (path.read_text("utf-8").splitlines() for path in (LIST, found))
    changes = "\n".join(difflib.unified_diff(list(within_reach(listed)), actual, "listed", "actual", n=0, lineterm=""))
    assert not changes, f"{changes}\n\nIf this is meant, run: python tests/test_public_surface.py"


def within_reach(lines):
    """Leave out the names of the modules that are out of reach, and the indented members of their classes."""
    is_kept = True
    for line in lines:
        if not line.startswith(" "):
            is_kept = not line.removeprefix("class ").startswith(OUT_OF_REACH)
        if is_kept:
            yield line


def public_modules():
    root = Path(import_module("strands").__file__).parent
    paths = (path.relative_to(root.parent).with_suffix("").parts for path in root.rglob("*.py"))
    names = (".".join(parts).removesuffix(".__init__") for parts in paths)
    return [import_module(name) for name in sorted(names) if "._" not in name and not name.startswith(OUT_OF_REACH)]


def names_in(module):
    """Give its `__all__`, or else what it defines or imports as `from x import a as a`."""
    if "__all__" in vars(module):
        return sorted(module.__all__)
    names = set()
    for node in ast.parse(Path(module.__file__).read_text("utf-8")).body:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            names.add(node.name)
        elif isinstance(node, ast.ImportFrom):
            names.update(alias.name for alias in node.names if alias.asname == alias.name)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and "TypeVar(" not in ast.unparse(node):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names.update(target.id for target in targets if isinstance(target, ast.Name))
    return sorted(name for name in names - {"logger"} if not name.startswith("_"))


def signature_of(function):
    """Annotations are left out, since each Python release prints them differently."""

    def bare(parameter):
        default = parameter.default
        is_literal = default is None or type(default) in (bool, int, float, str)
        plain = default is parameter.empty or (is_literal and len(repr(default)) < 30)
        return parameter.replace(annotation=parameter.empty, default=default if plain else ...)

    parameters = [bare(each) for each in inspect.signature(function).parameters.values()]
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...") + " async" * is_async


def is_ours(value):
    return str(getattr(value, "__module__", "")).split(".")[0] == "strands"


def is_definition(value):
    return issubclass(type(value), type) or inspect.isfunction(value)


def members_of(cls, listed):
    """Give its own members, and those from any base that is not listed itself."""
    if issubclass(cls, enum.Enum):
        return {member.name: f" = {member.value!r}" for member in cls}
    shown_elsewhere = {base for parent in cls.__mro__[1:] if parent in listed for base in parent.__mro__}
    members = {}
    for owner in (each for each in reversed(cls.__mro__) if is_ours(each) and each not in shown_elsewhere):
        members |= dict.fromkeys(getattr(owner, "__annotations__", ()), "")
        for name, value in vars(owner).items():
            value = getattr(value, "__func__", value)
            if not inspect.isfunction(value):
                members[name] = ""
            elif is_ours(value):
                members[name] = signature_of(value)
    hidden = ("_", "model_") if hasattr(cls, "model_validate") else "_"  # Pydantic's own vary by release.
    return {name: text for name, text in members.items() if name in SPECIAL or not name.startswith(hidden)}


def describe():
    """Give a line for each name. A class or function is spelled out once, under its shortest path."""
    exports = {
        f"{module.__name__}.{name}": getattr(module, name) for module in public_modules() for name in names_in(module)
    }
    defined = {path: value for path, value in exports.items() if is_ours(value) and is_definition(value)}
    homes = {}
    for path in sorted(defined, key=lambda path: (".experimental." in path, path.count("."), path)):
        homes.setdefault(defined[path], path)
    for path, value in exports.items():
        if path not in defined:
            yield path
        elif homes[value] != path:
            yield f"{path} = {homes[value]}"
        elif inspect.isfunction(value):
            yield path + signature_of(value)
        else:
            bases = [homes[base] for base in value.__mro__[1:] if base in homes]
            yield f"class {path}" + (f"({', '.join(bases)})" if bases else "")
            yield from (f"    {name}{text}" for name, text in sorted(members_of(value, homes).items()))


if __name__ == "__main__":
    if OUT_OF_REACH and not sys.argv[1:]:
        sys.exit("Write the list with Python 3.11 or later. On this one, some modules would be missing from it.")
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing LiteLLM downloads its prices.
    warnings.simplefilter("ignore")
    Path(sys.argv[1] if sys.argv[1:] else LIST).write_text("".join(f"{line}\n" for line in describe()), "utf-8")
