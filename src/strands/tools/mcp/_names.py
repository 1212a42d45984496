"""Names for a server's tools that every model provider accepts. The protocol allows more, such as dots."""

import hashlib
import re

_LONGEST = 64
_REFUSED_CHARACTER = re.compile(r"[^A-Za-z0-9_-]")


def provider_name(name: str) -> str:
    """Return the name itself if providers accept it, and otherwise `hashed_name(name)`."""
    if 0 < len(name) <= _LONGEST and not _REFUSED_CHARACTER.search(name):
        return name
    return hashed_name(name)


def hashed_name(name: str) -> str:
    """Return an accepted name that depends on this name alone, so a stored call finds its tool after a restart."""
    suffix = "_" + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return _REFUSED_CHARACTER.sub("_", name)[: _LONGEST - len(suffix)] + suffix
