"""A tool that makes HTTP requests."""

from .http_request import HttpRequestError, http_request, make_http_request
from .types import HttpMethod, HttpRequestOutput

__all__ = ["HttpMethod", "HttpRequestError", "HttpRequestOutput", "http_request", "make_http_request"]
