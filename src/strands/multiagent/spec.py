"""Values that say how much of a sub-agent's set-up a model may choose."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..models.model import Model

_ITS_NAME: Any = object()


@dataclass(frozen=True)
class Fixed:
    """The setting always has this value.

    Attributes:
        value: What every sub-agent gets. The model is not asked.
    """

    value: Any = None


@dataclass(frozen=True)
class Inherit:
    """The setting is the parent agent's."""


@dataclass(frozen=True)
class Open:
    """The model writes the setting freely."""


@dataclass(frozen=True)
class Option:
    """Something that the model can pick.

    Attributes:
        name: The word by which the model picks it.
        value: What the setting then becomes. By default, the name itself.
        description: Tells the model when to pick it.
    """

    name: str
    value: Any = _ITS_NAME
    description: str = ""


@dataclass(frozen=True)
class Choice:
    """The model picks from a list.

    Attributes:
        options: What there is to pick. A string is an option that stands for itself.
        multiple: Let the model pick several, and not only one.
    """

    options: Sequence[str | Option]
    multiple: bool = False

    def normalized(self) -> list[Option]:
        """Give each option as an `Option` that has a value."""
        options = (Option(each) if isinstance(each, str) else each for each in self.options)
        return [replace(each, value=each.name) if each.value is _ITS_NAME else each for each in options]

    def value_for(self, name: str) -> Any:
        """Give the value behind a name. An unknown name comes back as it is.

        Args:
            name: What the model picked.
        """
        return next((option.value for option in self.normalized() if option.name == name), name)


Axis = Fixed | Inherit | Open | Choice


@dataclass(frozen=True)
class Preset:
    """A ready-made role for a sub-agent.

    Attributes:
        instructions: The role's system prompt.
        tools: The names of the tools that it gets.
        model: The model that it runs on, or that model's id.
        description: Tells the parent's model what the role is good for.
    """

    instructions: str | None = None
    tools: Sequence[str] | None = None
    model: Model | str | None = None
    description: str = ""


@dataclass
class AgentSpec:
    """The settings of one sub-agent, once every choice is made.

    Attributes:
        name: What the sub-agent is to be called.
        agent_type: The key of the preset that was picked, if any.
        instructions: Its system prompt.
        tools: The names of the tools that it gets.
        model: The model that it runs on, or that model's id.
    """

    name: str | None = None
    agent_type: str | None = None
    instructions: str | None = None
    tools: list[str] | None = None
    model: Model | str | None = None


AgentBuilder = Callable[[AgentSpec], "Agent | Awaitable[Agent]"]
