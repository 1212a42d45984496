"""A form made from a JSON Schema, and the way back from what was typed to a value."""

from __future__ import annotations

import copy
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..._base.codec import same_value
from ._text import as_json, has_invisible, labels_for

ABSENT: Any = object()

_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_LONGEST_LINE = 60
_DEEPEST_GROUP = 3  # A schema may refer to itself.


@dataclass
class Field:
    """One control of a form.

    Attributes:
        path: The keys that lead to its value. It is empty if the value is the whole answer.
        value: What it starts with, or ABSENT.
        default: What applies if it is left empty, or ABSENT.
        name: The name of the HTML control. The keys themselves may hold any text.
    """

    path: tuple[str, ...]
    label: str
    kind: Literal["line", "lines", "number", "choice", "json"]
    value: Any
    default: Any
    is_required: bool
    is_nullable: bool
    description: str
    choices: list[Any] = field(default_factory=list)
    name: str = ""

    @property
    def has_default(self) -> bool:
        return self.default is not ABSENT

    @property
    def text(self) -> str:
        """What the control holds at first."""
        if self.value is ABSENT or self.value is None:
            return ""
        if self.kind == "choice":
            return str(next(index for index, each in enumerate(self.choices) if same_value(each, self.value)))
        return str(self.value) if self.kind in ("line", "lines") else as_json(self.value, indent=2)

    def read(self, typed: str) -> Any:
        """Give the value of what was typed, or ABSENT. A control that was not touched keeps its exact value."""
        # Models send null for an optional argument, but the schema that checks an edit may not allow that.
        is_unfit_null = self.value is None and not (self.is_required or self.is_nullable)
        if typed == self.text and self.value is not ABSENT and not is_unfit_null:
            return self.value
        if not typed.strip():
            if not self.is_required:
                return ABSENT
            if self.is_nullable:
                return None
            raise ValueError("Choose one." if self.kind == "choice" else "Fill this in.")
        if self.kind == "number":
            return _read_number(typed.strip())
        if self.kind == "choice":
            by_position = {str(index): each for index, each in enumerate(self.choices)}
            if typed not in by_position:
                raise ValueError("Choose one.")
            return by_position[typed]
        return read_json(typed) if self.kind == "json" else typed


class Change(NamedTuple):
    field: Field
    after: Any

    @property
    def was_absent(self) -> bool:
        return self.field.value is ABSENT

    @property
    def is_removal(self) -> bool:
        return self.after is ABSENT


class Reading(NamedTuple):
    """What a posted form says. `errors` go by the name of the control, and under "" if they are about no single one."""

    value: Any
    changes: list[Change]
    errors: dict[str, str]


class Form:
    """The controls for one value. An object gets a control for each property, and anything else a single one."""

    def __init__(self, schema: dict[str, Any], value: Any = ABSENT) -> None:
        self._schema = schema
        self._value = value
        self.fields = list(self._fields_of(schema, value, (), (), is_required=True))
        for index, each in enumerate(self.fields):
            each.name = f"field-{index}"

    @property
    def defaults(self) -> dict[str, Any]:
        """The defaults that the schema gives for its top-level properties."""
        return {each.path[0]: each.default for each in self.fields if len(each.path) == 1 and each.has_default}

    def read(self, posted: Mapping[str, str]) -> Reading:
        value = {} if self._value is ABSENT else copy.deepcopy(self._value)
        changes = []
        errors = {}
        for each in self.fields:
            try:
                after = each.read(posted.get(each.name, each.text))
            except ValueError as error:
                errors[each.name] = str(error)
                continue
            if after is not each.value:
                value = _with(value, each.path, after)
                changes.append(Change(each, after))
        return Reading(value, changes, errors or self._check(value))

    def _check(self, value: Any) -> dict[str, str]:
        from ...interrupt._schema import check_against

        try:
            check_against(self._schema, value, "This")
        except ValueError as error:
            for each in self.fields:
                prefix = f"This does not fit at {'.'.join(each.path)}: "
                if str(error).startswith(prefix):
                    return {each.name: str(error).removeprefix(prefix)}
            return {"": str(error)}
        return {}

    def _fields_of(
        self, declared: Any, value: Any, path: tuple[str, ...], labels: tuple[str, ...], *, is_required: bool
    ) -> Iterator[Field]:
        schema, is_nullable = self._resolve(declared)
        is_object = isinstance(value, dict) or (value is ABSENT and is_required)
        is_group = "properties" in schema or (not path and isinstance(value, dict))
        if is_object and is_group and len(path) < _DEEPEST_GROUP:
            properties = schema.get("properties", {})
            given = {} if value is ABSENT else value
            for name, label in labels_for({**properties, **given}).items():
                yield from self._fields_of(
                    properties.get(name, {}),
                    given.get(name, ABSENT),
                    (*path, name),
                    (*labels, label),
                    is_required=name in schema.get("required", ()),
                )
            return
        choices = [True, False] if schema.get("type") == "boolean" else schema.get("enum", [])
        yield Field(
            path=path,
            label=" › ".join(labels) or "Your answer",
            kind=_kind_of(schema, value, choices),
            value=value,
            default=schema.get("default", ABSENT),
            is_required=is_required,
            is_nullable=is_nullable,
            description=_description_of(schema, path),
            choices=choices,
        )

    def _resolve(self, declared: Any) -> tuple[dict[str, Any], bool]:
        """Follow a reference and unwrap "this or null". Give the schema, and whether it allows null."""
        schema = dict(declared) if isinstance(declared, dict) else {}
        options = schema.get("anyOf", [])
        others = [option for option in options if option != {"type": "null"}]
        is_nullable = len(others) < len(options)
        if len(others) == 1 and isinstance(others[0], dict):
            schema = {**others[0], **schema}
        section, _, name = str(schema.get("$ref", "")).removeprefix("#/").partition("/")
        target = self._schema.get(section, {}).get(name) if section in ("$defs", "definitions") else None
        if isinstance(target, dict):
            schema = {**target, **schema}
        if isinstance(schema.get("type"), list):
            types = [each for each in schema["type"] if each != "null"]
            is_nullable = len(types) < len(schema["type"])
            schema["type"] = types[0] if len(types) == 1 else None
        return schema, is_nullable


def read_json(typed: str) -> Any:
    try:
        value = json.loads(typed)
        json.dumps(value, allow_nan=False)  # Python reads NaN and Infinity, which JSON does not have.
    except (ValueError, RecursionError) as error:
        raise ValueError(f"This is not valid JSON: {error}.") from None
    return value


def _read_number(typed: str) -> int | float:
    # A comma is a decimal point to some people and groups thousands for others, so it is not guessed at.
    if not _NUMBER.fullmatch(typed) or not math.isfinite(float(typed)):
        raise ValueError("Enter a number such as 1250.50, with no commas, spaces or currency sign.")
    return int(typed) if typed.lstrip("-").isdigit() else float(typed)


def _description_of(schema: dict[str, Any], path: tuple[str, ...]) -> str:
    description = str(schema.get("description", ""))
    if path and description == f"Parameter {path[-1]}":  # `@tool` writes this where the docstring says nothing.
        description = ""
    return f"{description} Write it as 2026-01-31.".strip() if schema.get("format") == "date" else description


def _kind_of(schema: dict[str, Any], value: Any, choices: list[Any]) -> Any:
    """Choose a control that can hold the value as it is. JSON can hold any."""
    is_empty = value is ABSENT or value is None
    if choices:
        return "choice" if is_empty or any(same_value(value, each) for each in choices) else "json"
    if schema.get("type") in ("number", "integer") and (is_empty or type(value) in (int, float)):
        return "number"
    if schema.get("type") == "string" and is_empty:
        return "line"
    if schema.get("type") == "string" and isinstance(value, str) and not has_invisible(value):
        return "lines" if "\n" in value or len(value) > _LONGEST_LINE else "line"
    return "json"


def _with(whole: Any, path: tuple[str, ...], part: Any) -> Any:
    """Set or remove the part at a path, and give the whole."""
    if not path:
        return part
    holder = whole
    for name in path[:-1]:
        holder = holder.setdefault(name, {})
    if part is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = part
    return whole
