"""Turning a web page into Markdown."""

import re
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from ..._base.extras import needs_extra

with needs_extra("web-fetch"):
    from bs4 import BeautifulSoup, ProcessingInstruction
    from markdownify import MarkdownConverter

# A form is kept, because some sites put the whole page inside one.
_CODE = ["script", "style", "template", "noscript"]
_MEDIA = ["audio", "canvas", "embed", "iframe", "object", "svg", "video"]
_CONTROLS = ["button", "input", "nav", "select", "textarea"]
_LINK_SCHEMES = ("http", "https", "ftp", "mailto", "tel")


def to_markdown(markup: str, url: str) -> str:
    """Convert HTML or XML that was read from `url`. The title becomes the first heading, and links become absolute."""
    # Without the opening tag, Beautiful Soup warns about XML and about a body that looks like a file name.
    page = BeautifulSoup(f"<html>{markup}", "html.parser")
    for element in page.find_all([*_CODE, *_MEDIA, *_CONTROLS]):
        element.extract()
    for instruction in page.find_all(string=lambda text: isinstance(text, ProcessingInstruction)):
        instruction.extract()
    for title in page.find_all("title"):  # A feed has one for each entry.
        title.name = "h1"
    base = page.find("base", href=True)
    _resolve_links(page, (_absolute(base["href"], url) if base else None) or url)
    try:
        markdown = _Converter(heading_style="ATX", bullets="-").convert_soup(page)
    except RecursionError:  # Thousands of unclosed tags nest too deeply for the converter.
        markdown = page.get_text("\n", strip=True)
    return str(markdown).strip()


class _Converter(MarkdownConverter):  # type: ignore[misc]
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _escape_brackets(super().escape(text, parent_tags))


def _escape_brackets(text: str) -> str:
    """Keep a page's words from turning into Markdown links."""
    return re.sub(r"(\\*)([\[\]])", r"\1\1\\\2", text)


def _resolve_links(page: Any, base: str) -> None:
    """Make addresses absolute. Where one is inline data or a script, keep only the words."""
    for link in page.find_all("a", href=True):
        link.attrs = {"href": _absolute(link["href"], base)}
    for image in page.find_all("img"):
        words = " ".join(image.get("alt", "").split())
        if source := image.get("src") and _absolute(image["src"], base):
            image.attrs = {"src": source, "alt": _escape_brackets(words)}
        else:
            image.replace_with(words)


def _absolute(reference: str, base: str) -> str | None:
    try:
        address = urljoin(base, reference.strip())
        scheme = urlsplit(address).scheme
    except ValueError:
        return None
    # Spaces and parentheses would end a Markdown link early.
    return quote(address, safe="%/:?#@!$&*+,;=[]") if scheme in _LINK_SCHEMES else None
