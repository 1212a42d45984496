"""What the web tool says and raises."""

WEB_FETCH_DESCRIPTION_MARKDOWN = (
    "Download an http or https address and get its text. A web page comes as Markdown, without its scripts, menus "
    "and controls. Other text comes unchanged. Scripts on the page do not run."
)

WEB_FETCH_DESCRIPTION_AGENTIC = (
    "Ask a question about the page at an http or https address. Another model reads the page and you get only its "
    "answer, so say in `prompt` exactly what you need. Scripts on the page do not run."
)


class WebFetchError(ValueError):
    """A page could not be downloaded, or the model that was to read it failed."""
