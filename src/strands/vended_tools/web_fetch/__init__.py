"""A tool that reads web pages."""

from .types import WebFetchError
from .web_fetch import make_web_fetch, web_fetch

__all__ = ["WebFetchError", "make_web_fetch", "web_fetch"]
