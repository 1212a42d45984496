"""What the HTTP tool takes and returns."""

from typing import Literal, TypedDict

HttpMethod = Literal["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"]

DEFAULT_HTTP_REQUEST_DESCRIPTION = (
    "Send one HTTP request, and get back the status, the headers and the body as text. "
    "A status of 400 or above is an error."
)


class HttpRequestOutput(TypedDict):
    """A response. Header names are in lower case, and a repeated header has one value to a line."""

    status: int
    status_text: str
    headers: dict[str, str]
    body: str
