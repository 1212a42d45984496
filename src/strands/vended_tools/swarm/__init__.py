"""A tool with which the model sets up new agents that hand a task to each other."""

from .swarm import make_swarm, swarm

__all__ = ["make_swarm", "swarm"]
