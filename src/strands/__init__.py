"""Strands Cascade: an independent implementation of the Strands Agents SDK, with approvals that can be trusted."""

from typing import TYPE_CHECKING

from ._base.lazy import lazy_exports

if TYPE_CHECKING:
    from . import agent, decisions, models, storage, telemetry, types
    from .agent.agent import Agent
    from .agent.base import AgentBase
    from .agent.invocation_context import InvocationContext, InvocationContextUsage, ModelUsage
    from .background_tasks import BackgroundTasksConfig
    from .decisions import DecisionModel, LLMDecisionModel, Uncertain
    from .interventions import InterventionHandler
    from .plugins import MultiAgentPlugin, Plugin
    from .retry import ConstantBackoff, ExponentialBackoff, LinearBackoff, ModelRetryStrategy
    from .sandbox import PosixShellSandbox, Sandbox
    from .sandbox.errors import SandboxAbortError, SandboxPathNotFoundError, SandboxTimeoutError
    from .tools.decorator import tool
    from .types._snapshot import Snapshot
    from .types.agent import LocalAgent
    from .types.tools import ToolContext
    from .vended_plugins.skills import AgentSkills, Skill

__all__ = [
    "Agent",
    "AgentBase",
    "AgentSkills",
    "BackgroundTasksConfig",
    "ConstantBackoff",
    "DecisionModel",
    "ExponentialBackoff",
    "InterventionHandler",
    "InvocationContext",
    "InvocationContextUsage",
    "LLMDecisionModel",
    "LinearBackoff",
    "LocalAgent",
    "ModelRetryStrategy",
    "ModelUsage",
    "MultiAgentPlugin",
    "Plugin",
    "PosixShellSandbox",
    "Sandbox",
    "SandboxAbortError",
    "SandboxPathNotFoundError",
    "SandboxTimeoutError",
    "Skill",
    "Snapshot",
    "ToolContext",
    "Uncertain",
    "agent",
    "decisions",
    "models",
    "storage",
    "telemetry",
    "tool",
    "types",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".agent.agent": ["Agent"],
        ".agent.base": ["AgentBase"],
        ".agent.invocation_context": ["InvocationContext", "InvocationContextUsage", "ModelUsage"],
        ".background_tasks": ["BackgroundTasksConfig"],
        ".decisions": ["DecisionModel", "LLMDecisionModel", "Uncertain"],
        ".interventions": ["InterventionHandler"],
        ".plugins": ["MultiAgentPlugin", "Plugin"],
        ".retry": ["ConstantBackoff", "ExponentialBackoff", "LinearBackoff", "ModelRetryStrategy"],
        ".sandbox": ["PosixShellSandbox", "Sandbox"],
        ".sandbox.errors": ["SandboxAbortError", "SandboxPathNotFoundError", "SandboxTimeoutError"],
        ".tools.decorator": ["tool"],
        ".types._snapshot": ["Snapshot"],
        ".types.agent": ["LocalAgent"],
        ".types.tools": ["ToolContext"],
        ".vended_plugins.skills": ["AgentSkills", "Skill"],
    },
)
