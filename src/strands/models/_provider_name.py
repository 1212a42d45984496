"""Which service and model a call is billed to."""

import os
import re
from typing import Any


def model_key(model: Any) -> tuple[str | None, str | None]:
    """Give the provider, from the model's `_provider_name`, and the model id. Either may be unknown.

    This only labels usage, so a custom model whose settings cannot be read is no error.
    """
    provider = model_id = None
    try:
        provider = getattr(model, "_provider_name", None)
        config = model.get_config()
        field = "endpoint_name" if provider == "sagemaker" else "model_id"
        model_id = config.get(field) if isinstance(config, dict) else getattr(config, field, None)
    except Exception:
        pass
    return provider if isinstance(provider, str) else None, model_id if isinstance(model_id, str) else None


def provider_of_openai_url(base_url: object) -> str | None:
    """Name who serves an OpenAI-style endpoint. No URL means the one that the OpenAI SDK would pick."""
    from urllib.parse import urlsplit

    host = urlsplit(str(base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")).hostname or ""
    if re.fullmatch(r"bedrock-(?:mantle\.[\w-]+\.api\.aws|runtime(?:-fips)?\.[\w-]+\.amazonaws\.com)", host):
        return "bedrock"
    return "openai" if host == "api.openai.com" else None
