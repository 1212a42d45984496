"""Which service a call is billed to."""

import os
import re


def provider_of_openai_url(base_url: object) -> str | None:
    """Name who serves an OpenAI-style endpoint. No URL means the one that the OpenAI SDK would pick."""
    from urllib.parse import urlsplit

    host = urlsplit(str(base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")).hostname or ""
    if re.fullmatch(r"bedrock-(?:mantle\.[\w-]+\.api\.aws|runtime(?:-fips)?\.[\w-]+\.amazonaws\.com)", host):
        return "bedrock"
    return "openai" if host == "api.openai.com" else None
