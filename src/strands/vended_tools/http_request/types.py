"""What the HTTP tool takes and returns."""

from typing import Literal, TypedDict

HttpMethod = Literal["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"]

DEFAULT_HTTP_REQUEST_DESCRIPTION = (
    "Send one HTTP request, and get back the status, the headers and the body as text. "
    "A status of 400 or above is an error."
)


class HttpRequestOutput(TypedDict):
    """A response.

    Attributes:
        status: The HTTP code, such as 200.
        status_text: The phrase that goes with the code, such as "OK".
        headers: By name in lower case. A repeated header has one value to a line.
        body: The content, decoded as text.
    """

    status: int
    status_text: str
    headers: dict[str, str]
    body: str
