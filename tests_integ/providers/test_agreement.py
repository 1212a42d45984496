"""Requests and replies equal those of strands-agents 1.70.0, apart from the differences listed here."""

import functools
import inspect
import json

import mistralai.client.chat
import pytest

from strands.models._chat.refusals import stand_in_id
from tests_integ.providers.comparison import AGREED, cases_of, observe
from tests_integ.providers.wires import WIRES

# What 1.70.0 does instead. test_every_provider.py has what we do.
DIFFERENT = {
    "empty result": ("llamacpp llamaapi writer", "leaves the call unanswered"),
    "text behind results": ("llamaapi mistral", "puts the text before the result; on Mistral, right behind it"),
    "several texts": ("sagemaker llamaapi", "keeps only the first"),
    "image": ("sagemaker", "drops it"),
    "document": ("sagemaker mistral llamacpp", "drops it; on llama.cpp, sends its name with no extension"),
    "result with image": ("mistral sagemaker", "drops it without a word, or sends the repr of its bytes"),
    "unknown block": ("mistral", "drops it"),
    "structured": ("sagemaker llamaapi", "asks for a stream and reads it as one body; is not implemented"),
    "reply from cache": ("mistral sagemaker writer", "does not report cached tokens"),
    "reply with reasoning": ("writer", "drops the reasoning"),
    "overflow": ("sagemaker", "raises boto3's error"),
}


@functools.cache
def agreed(provider):
    return json.loads((AGREED / f"{provider}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("provider", "title"), [(provider, title) for provider in WIRES for title in cases_of(provider)]
)
async def test_case(provider, title):
    seen = await observe(provider, cases_of(provider)[title])
    if (provider, title) == ("litellm", "signed call"):  # Newer releases take the signature off again, but for Gemini.
        seen = json.loads(json.dumps(seen).replace("__thought__c2ln", ""))
    if (provider, title) == ("mistral", "session cache") and seen.pop("warned", False):  # Its early SDKs have no key.
        assert "prompt_cache_key" not in inspect.signature(mistralai.client.chat.Chat.stream_async).parameters
        seen["sent"][0][1]["prompt_cache_key"] = "strands-s7"
    if provider == "mistral":  # It refuses these ids, which 1.70.0 sends as they are.
        seen = json.loads(json.dumps(seen).replace(stand_in_id("a"), "a").replace(stand_in_id("b"), "b"))
    if provider in DIFFERENT.get(title, [""])[0].split():
        assert seen != agreed(provider)[title], "this no longer differs: take it off the list"
    else:
        assert seen == agreed(provider)[title]
