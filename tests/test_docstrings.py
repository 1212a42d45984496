"""An editor can say what nearly every public parameter and field does.

`python -m tests.test_docstrings` lists those that have no description.
"""

import ast
import dataclasses
import enum
import inspect
import json
import os
import re
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

from typing_extensions import TypedDict, is_typeddict

from tests.test_public_surface import SPECIAL, is_definition, is_ours, names_in, public_modules

LEAST_SHARE = 0.95
HEADINGS = {"Args:", "Attributes:", "Keyword Args:"}


def described_in(docstring):
    """Give the names that have an entry, with some text, under one of the headings."""
    names = set()
    heading_indent = None
    for line in inspect.cleandoc(docstring or "").splitlines():
        indent = len(line) - len(line.lstrip())
        if line.strip() in HEADINGS:
            heading_indent = indent
        elif heading_indent is not None and line.strip():
            entry = re.match(r"\*{0,2}(\w+): +\S", line.strip())
            if indent <= heading_indent:
                heading_indent = None
            elif entry and indent == heading_indent + 4:
                names.add(entry[1])
    return names


def parameters_of(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def docstring_of(cls, name):
    """A method with no docstring shows that of the method it overrides. One with a docstring shows only its own."""
    inherited = (getattr(base, name).__doc__ for base in cls.__mro__ if name in vars(base))
    return next(filter(None, inherited), "")


def own_fields(cls):
    """Give each field that the class body declares, and whether the class docstring or a string below describes it."""
    if not (dataclasses.is_dataclass(cls) or is_typeddict(cls) or hasattr(cls, "model_fields")):
        return {}
    in_docstring = described_in(cls.__doc__)
    try:
        body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body
    except OSError:  # The class was made by a call, such as `TypedDict("Name", {...})`.
        return {name: name in in_docstring for name in cls.__annotations__}
    fields = {}
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            has_string = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            fields[node.target.id] = has_string or node.target.id in in_docstring
    return fields


def own_parameters(cls):
    """Give each parameter of the public methods that the class body defines, and whether it is described."""
    parameters = {}
    annotated = inspect.get_annotations(cls)  # Python 3.14 adds them to `vars(cls)` when they are first read.
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if not inspect.isfunction(function) or (name.startswith("_") and name not in SPECIAL):
            continue
        if name in annotated:
            continue  # It is the default of a field, and no method.
        if inspect.unwrap(function).__code__.co_filename == "<string>" or function.__module__ != cls.__module__:
            continue  # A generated constructor takes the fields, which are counted as such.
        described = described_in(docstring_of(cls, name))
        if name == "__init__":
            described = described_in(function.__doc__) | described_in(cls.__doc__)
        parameters |= {f"{name}({each})": each in described for each in parameters_of(function)}
    return parameters


def with_relatives(cls):
    """Give the class, its bases and its nested classes, since users reach the members of them all."""
    yield cls
    bases = [*cls.__bases__, *vars(cls).get("__orig_bases__", ())]  # A TypedDict keeps its bases in the second.
    nested = [value for name, value in vars(cls).items() if not name.startswith("_")]
    for other in [*bases, *nested]:
        is_nested = getattr(other, "__qualname__", "").startswith(f"{cls.__qualname__}.")
        if inspect.isclass(other) and is_ours(other) and (other in bases or is_nested):
            yield from with_relatives(other)


def survey():
    """Give every public parameter and field once, under the name of its definition, and whether it is described."""
    exports = [getattr(module, name) for module in public_modules() for name in names_in(module)]
    definitions = {value for value in exports if is_ours(value) and is_definition(value)}
    classes = {each for value in definitions if inspect.isclass(value) for each in with_relatives(value)}
    found = {}
    for function in filter(inspect.isfunction, definitions):
        described = described_in(function.__doc__)
        for name in parameters_of(function):
            found[f"{function.__module__}:{function.__qualname__}({name})"] = name in described
    for cls in classes:
        if not issubclass(cls, enum.Enum):
            for name, is_described in (own_fields(cls) | own_parameters(cls)).items():
                found[f"{cls.__module__}:{cls.__qualname__}.{name}"] = is_described
    return dict(sorted(found.items()))


def test_nearly_every_parameter_and_field_is_described(tmp_path):
    report = tmp_path / "survey.json"
    # In a process of its own, since importing everything would affect other tests.
    subprocess.run([sys.executable, "-m", "tests.test_docstrings", report], cwd=Path(__file__).parents[1], check=True)
    found = json.loads(report.read_text("utf-8"))
    missing = [name for name, is_described in found.items() if not is_described]

    assert "strands.agent.agent:Agent.__init__(tools)" in found
    assert "strands.types.content:Message.role" in found
    assert 1 - len(missing) / len(found) >= LEAST_SHARE, "These have no description:\n" + "\n".join(missing)


class Account:
    def pay(self, amount, currency, note):
        """Send money in a `currency`.

        Args:
            amount: How much, in cents.
                currency: This line only continues the entry above.
            note:

        Raises:
            note: This is under another heading.
        """


class SilentAccount(Account):
    def pay(self, amount, currency, note): ...


class TerseAccount(Account):
    def pay(self, amount, currency, note):
        """Send money."""


class Payment(TypedDict):
    """A transfer with a `note`.

    Attributes:
        amount: How much, in cents.
    """

    amount: int
    currency: str
    """An ISO 4217 code."""
    note: str


def test_only_an_entry_with_text_describes_a_parameter():
    assert own_parameters(Account) == {"pay(amount)": True, "pay(currency)": False, "pay(note)": False}


def test_an_override_inherits_descriptions_only_if_it_has_no_docstring():
    assert own_parameters(SilentAccount)["pay(amount)"]
    assert not own_parameters(TerseAccount)["pay(amount)"]


def test_a_field_is_described_in_the_class_docstring_or_below_itself():
    assert own_fields(Payment) == {"amount": True, "currency": True, "note": False}


if __name__ == "__main__":
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing LiteLLM downloads its prices.
    warnings.simplefilter("ignore")
    results = survey()
    if sys.argv[1:]:
        Path(sys.argv[1]).write_text(json.dumps(results), "utf-8")
    else:
        print(*(name for name, is_described in results.items() if not is_described), sep="\n")
        print(f"{sum(results.values())} of {len(results)} are described")
