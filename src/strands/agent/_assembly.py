"""Turning the constructor's arguments into an agent's parts. Optional subsystems load only when they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._base.replay import load
from .._history.manager import ConversationManager, NullConversationManager
from ..hooks.registry import HookRegistry
from ..models.model import Model
from ..plugins.plugin import Plugin
from ..retry.model_retry_strategy import ModelRetryStrategy
from .conversation_manager.sliding_window_conversation_manager import SlidingWindowConversationManager
from .state import AgentState

if TYPE_CHECKING:
    from ..models.routing import ModelRouter
    from ..sandbox.base import Sandbox


class Default:
    """Stands for an argument that was left out, where None means something else."""

    def __repr__(self) -> str:
        return "<default>"


DEFAULT: Any = Default()

_SCALARS = (str, int, float, bool)

T = TypeVar("T")


class Overridable(Generic[T]):
    """A property that gives way to an attribute of the same name, which a program for 1.70.0 is free to set."""

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read, self.__doc__ = read, read.__doc__

    def __get__(self, agent: Any, owner: type | None = None) -> T:
        return self if agent is None else self._read(agent)  # type: ignore[return-value]


def model_from(value: Any) -> Model:
    """A string is a Bedrock model id, and None the default one."""
    if value is not None and not isinstance(value, str):
        return value  # type: ignore[no-any-return]
    bedrock = load("strands.agent.agent").BedrockModel  # Users' tests patch it there.
    return bedrock(model_id=value) if value else bedrock()  # type: ignore[no-any-return]


def router_from(value: Any) -> ModelRouter | None:
    if not isinstance(value, Plugin):  # A router is a plugin, so an ordinary model never loads the routing package.
        return None
    from ..models.routing import ModelRouter

    return value if isinstance(value, ModelRouter) else None


def aux_model_from(value: Any) -> Model | None:
    if value is not None and not isinstance(value, (str, Model)):
        raise TypeError(f"aux_model must be a Model, a Bedrock model id or None, not {type(value).__name__}")
    return None if value is None else model_from(value)


def state_from(value: Any) -> AgentState:
    if value is None or isinstance(value, dict):
        return AgentState(value)
    if not isinstance(value, AgentState):
        raise ValueError(f"state must be an AgentState object or a dict, not {type(value).__name__}")
    return value


def checked_sandbox(value: Any) -> Sandbox | None:
    if value is None:
        return None
    from ..sandbox.base import Sandbox

    if not isinstance(value, Sandbox):
        raise TypeError(f"sandbox must be a Sandbox instance or None, not {type(value).__name__}")
    return value


def retry_strategy_from(value: Any) -> ModelRetryStrategy:
    if isinstance(value, Default):
        return ModelRetryStrategy()
    if value is None:
        return ModelRetryStrategy(max_attempts=1)
    if not isinstance(value, ModelRetryStrategy):
        raise ValueError("retry_strategy must be an instance of ModelRetryStrategy, or None for no retries")
    return value


def history_keepers(model: Model, manager: Any, context_manager: Any, session: Any) -> tuple[ConversationManager, Any]:
    """Give the conversation manager, and the context manager if there is one."""
    if getattr(model, "stateful", False) is True:
        if manager is not None or context_manager not in (None, False):
            raise ValueError(
                "context_manager and conversation_manager cannot be used with a stateful model: it keeps the history."
            )
        return NullConversationManager(), None
    if context_manager is None:
        return SlidingWindowConversationManager() if manager is None else manager, None
    from ..context_manager._setup import resolve

    plugin, manager = resolve(context_manager, manager, session_manager=session)
    return manager, plugin


def span_attributes(given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Keep what a span can hold: scalars, and lists of them."""
    return {
        name: value
        for name, value in (given or {}).items()
        if all(isinstance(item, _SCALARS) for item in (value if isinstance(value, list) else [value]))
    }


def add_hooks(registry: HookRegistry, hooks: Iterable[Any]) -> None:
    for hook in hooks:
        if hasattr(hook, "register_hooks") and not isinstance(hook, type):
            registry.add_hook(hook)
        elif callable(hook) and not isinstance(hook, type):
            registry.add_callback(None, hook)
        else:
            raise ValueError(f"Invalid hook: {hook!r}. Pass an instance of a HookProvider, or an annotated function.")


def add_hook(registry: HookRegistry, hook: Any, event_type: Any, order: float, inherit: bool) -> None:
    if event_type is None and hasattr(type(hook), "register_hooks"):
        registry.add_hook(hook, inherit=inherit)
    else:
        registry.add_callback(event_type, hook, order=order, inherit=inherit)
