"""Which settings of a new agent the model may choose, as a schema, and reading what it chose."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from ...multiagent.spec import AgentSpec, Axis, Choice, Fixed, Inherit, Open, Option, Preset

logger = logging.getLogger(__name__)


def property_for(choice: Choice, description: str) -> dict[str, Any]:
    """Give the JSON Schema of a choice. Options that have a description are listed after `description`."""
    options = choice.normalized()
    explained = [f"- {option.name}: {option.description}" for option in options if option.description]
    if explained:
        description = "\n".join([description, "Options:", *explained])
    one_name = {"type": "string", "enum": [option.name for option in options]}
    schema = {"type": "array", "items": one_name} if choice.multiple else one_name
    return {**schema, "description": description}


def values_of(choice: Choice) -> dict[str, Any]:
    return {option.name: option.value for option in choice.normalized()}


class AgentSettings:
    """The developer's rules for the agents of one tool. The arguments are those of `make_subagent`."""

    def __init__(
        self,
        presets: Mapping[str, Preset],
        default_preset: str | None,
        instructions: Axis | None,
        tools: Axis | None,
        model: Axis | None,
    ) -> None:
        self._presets = dict(presets)
        self._default_preset = default_preset if default_preset is not None else next(iter(presets), None)
        self._instructions = instructions or Open()
        self._tools = tools or Inherit()
        self._model = model or Inherit()
        if default_preset is not None and default_preset not in presets:
            raise ValueError(f"default_preset is {default_preset!r}, but the presets are {list(presets)}")
        check_axis("instructions", self._instructions, Open, Choice, Fixed, Inherit)
        check_axis("tools", self._tools, Choice, Fixed, Inherit)
        check_axis("model", self._model, Open, Choice, Fixed, Inherit)
        if isinstance(self._tools, Choice) and not self._tools.multiple:
            raise ValueError("An agent can have several tools, so write tools=Choice([...], multiple=True)")

    def properties(self) -> dict[str, Any]:
        """Give the JSON Schema properties of what the model may choose."""
        offered: dict[str, Any] = {}
        if self._presets:
            roles = Choice([Option(name, description=_summary(preset)) for name, preset in self._presets.items()])
            about = f"A ready-made role. Omit to use the default ({self._default_preset!r})."
            offered["agent_type"] = property_for(roles, about)
        for name, axis, about in (
            ("instructions", self._instructions, "The agent's system prompt."),
            ("tools", self._tools, "The tools that the agent needs. Without this it gets its role's, or else all."),
            ("model", self._model, "The agent's model. Without this it gets its role's, or else yours."),
        ):
            if isinstance(axis, Choice):
                offered[name] = property_for(axis, about)
            elif isinstance(axis, Open):
                offered[name] = {"type": "string", "description": about}
        return offered

    def team_property(self, description: str, least: int, most: int) -> dict[str, Any]:
        """Give the JSON Schema of a list of named agents."""
        must_write_instructions = isinstance(self._instructions, Open) and not self._presets
        name = {"type": "string", "description": "What the agent is called. No two may share a name."}
        member = {
            "type": "object",
            "properties": {"name": name, **self.properties()},
            "required": ["name", "instructions"] if must_write_instructions else ["name"],
            "additionalProperties": False,
        }
        return {"type": "array", "description": description, "items": member, "minItems": least, "maxItems": most}

    def read_team(self, members: Sequence[Mapping[str, Any]], least: int, most: int) -> list[AgentSpec]:
        """Read a list that `team_property` describes.

        Raises:
            ValueError: The list has the wrong length, or a name is missing or repeated.
        """
        if not least <= len(members) <= most:
            raise ValueError(f"The team needs from {least} to {most} agents, and you listed {len(members)}.")
        specs: dict[str, AgentSpec] = {}
        for position, member in enumerate(members, start=1):
            given = member.get("name")
            name = given.strip() if isinstance(given, str) else ""
            if not name:
                raise ValueError(f"Agent number {position} has no 'name'. Give each agent one, as text.")
            if name in specs:
                raise ValueError(f"Two agents are called {name!r}. Give each its own name.")
            specs[name] = self.read(name, member)
        return list(specs.values())

    def read(self, name: str, request: Mapping[str, Any]) -> AgentSpec:
        """Settle each setting. The model's choice comes first, then the role's value, then a fixed one.

        Raises:
            ValueError: The request names a role that does not exist.
        """
        role = self._role_in(request)
        preset = Preset() if role is None else self._presets[role]
        return AgentSpec(
            name=name,
            agent_type=role,
            instructions=_settle("instructions", self._instructions, request, preset.instructions),
            tools=self._tool_names(request.get("tools"), preset),
            model=_settle("model", self._model, request, preset.model),
        )

    def _role_in(self, request: Mapping[str, Any]) -> str | None:
        role = request.get("agent_type")
        if role is None:
            # An agent for which the model has written instructions is not the default role.
            has_own = isinstance(self._instructions, (Open, Choice)) and request.get("instructions") is not None
            return None if has_own else self._default_preset
        if not isinstance(role, str) or role not in self._presets:
            raise ValueError(f"Unknown agent_type {role!r}. The roles are {list(self._presets)}.")
        return role

    def _tool_names(self, asked: Any, preset: Preset) -> list[str] | None:
        """None stands for all of the parent's tools."""
        axis = self._tools
        if not isinstance(axis, Choice):
            names = _settle("tools", axis, {"tools": asked}, preset.tools)
            return None if names is None else list(names)
        offered = values_of(axis)
        if asked is None:
            wanted = offered.values() if preset.tools is None else preset.tools
            return [name for name in wanted if name in offered.values()]
        picks = asked if isinstance(asked, list) else [asked]
        known = [pick for pick in picks if isinstance(pick, str) and pick in offered]
        if len(known) < len(picks):
            logger.warning("The model asked for the tools %r, and only %r of them are on offer", asked, known)
        return [offered[pick] for pick in dict.fromkeys(known)]


def check_axis(name: str, axis: object, *kinds: type) -> None:
    if not isinstance(axis, kinds):
        allowed = ", ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"{name} takes one of {allowed} from strands.multiagent.spec, not {axis!r}")
    if isinstance(axis, Choice) and not axis.options:
        raise ValueError(f"{name} is a Choice with no options. List some, or use Fixed.")


def _settle(setting: str, axis: Axis, request: Mapping[str, Any], of_role: Any) -> Any:
    asked = request.get(setting)
    if asked is not None:
        if isinstance(axis, Open):
            return asked
        if isinstance(axis, Choice) and isinstance(asked, str) and asked in values_of(axis):
            return axis.value_for(asked)
        logger.warning("The model asked for %s=%r, which is not on offer, so the default applies", setting, asked)
    if of_role is None and isinstance(axis, Fixed):
        return axis.value
    return of_role


def _summary(preset: Preset) -> str:
    """Tell the model what a role is for, and what it comes with."""
    facts = [preset.description] if preset.description else []
    if preset.instructions is not None:
        facts.append("has its own instructions")
    if preset.tools is not None:
        facts.append(f"has the tools {list(preset.tools)}")
    if preset.model is not None:
        facts.append(f"runs on {preset.model if isinstance(preset.model, str) else 'its own model'}")
    return "; ".join(facts)
