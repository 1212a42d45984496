"""What Bedrock's errors mean to an agent."""

import sys

from botocore.exceptions import ClientError

from ...types.exceptions import ContextWindowOverflowException, ModelThrottledException

# Fragments of the error texts of the various models.
OVERFLOW_TEXTS = [
    "prompt is too long",
    "Input Tokens Exceeded",
    "Input is too long for requested model",
    "This model's maximum context length is",
    "input length and `max_tokens` exceed context limit",
    "too many total text bytes",
    "too many images and documents",
    "image inputs but this model supports at most",
    "Too much media",
]
_HINTS = {
    "have access to the model": "Allow this identity bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream",
    "model identifier is invalid": "Check the spelling of model_id, and that this region offers the model",
    "with on-demand throughput": "Use the id of an inference profile, which starts with e.g. 'us.' or 'global.'",
}


def has_code(error: ClientError, code: str) -> bool:
    """An error within a stream has the same code as elsewhere, but for its first letter."""
    return str(error.response.get("Error", {}).get("Code")).lower() == code.lower()


def error_text(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Message", ""))


def says(error: ClientError, code: str, fragment: str) -> bool:
    return has_code(error, code) and fragment in error_text(error)


def agent_error(error: ClientError) -> Exception | None:
    """Give the SDK's own error for one that an agent can recover from."""
    if has_code(error, "ThrottlingException"):
        return ModelThrottledException(str(error))
    if any(text in str(error) for text in OVERFLOW_TEXTS):
        return ContextWindowOverflowException(error)
    return None


def add_context(error: ClientError, region: str, model_id: str) -> None:
    """Say where the request went, which Bedrock's messages do not, and what usually mends it."""
    hints = [hint for fragment, hint in _HINTS.items() if fragment in str(error)]
    for note in (f"Bedrock region: {region}", f"Model id: {model_id}", *hints):
        if sys.version_info >= (3, 11):
            error.add_note(f"└ {note}")
        else:
            error.args = (f"{error}\n└ {note}",)
