"""A tool with which the model lays out a graph of new agents and runs it."""

from .graph import graph, make_graph

__all__ = ["graph", "make_graph"]
