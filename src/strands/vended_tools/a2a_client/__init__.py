"""A tool with which the model talks to permitted agents on other servers. It needs the `a2a` extra."""

from .a2a_client import make_a2a_client

__all__ = ["make_a2a_client"]
