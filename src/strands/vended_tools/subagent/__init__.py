"""A tool with which the model hands a task to an agent that is built for it."""

from .subagent import make_subagent, subagent

__all__ = ["make_subagent", "subagent"]
