"""A tool with which the model keeps notes in the agent's state."""

from .notebook import make_notebook, notebook

__all__ = ["make_notebook", "notebook"]
