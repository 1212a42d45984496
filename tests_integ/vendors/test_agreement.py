"""For the same conversation and replies, the requests and events are those of strands-agents 1.70.0."""

import functools
import json
import re

import pytest

from tests_integ.vendors.exchange import AGREED, VENDORS, observe, vendor_module
from tests_integ.versions import needs

AS_TEXT = "Rain (wiki)\\nwet"
THROTTLED = '"raised": "ModelThrottledException"'

# Where we differ on purpose: text that shows in our exchange and not in 1.70.0's.
DIFFERENCES = {
    **{(name, title): AS_TEXT for name in VENDORS for title in ("search result block", "result with search result")},
    ("anthropic", "result with stored image"): '"content": [{"type": "text", "text": "left"}]',
    ("anthropic", "result with video"): "Left out: video content",
    ("anthropic", "result with nothing"): "[The tool gave no output.]",
    ("anthropic", "empty turns"): '"content": [{"type": "text", "text": "Hi"}]',
    **{("anthropic", f"{kind} reasoning block"): "[blank text]" for kind in ("redacted", "signed")},
    ("anthropic", "stop on model_context_window_exceeded"): "ContextWindowOverflowException",
    ("anthropic", "cut short"): "ModelNetworkException",
    ("anthropic", "no events"): "ModelNetworkException",
    ("anthropic", "redacted thinking"): "redactedContent",
    ("anthropic", "rate_limit_error in mid-stream"): THROTTLED,
    ("gemini", "citations block"): '{"text": "Rain falls."}',
    ("gemini", "redacted reasoning block"): '"parts": [{"text": "Yes"}]',
    ("gemini", "parallel calls sent"): '"response": {"error"',
    ("gemini", "count"): '"response": {"error"',
    ("gemini", "empty turn"): "[blank text]",
    ("gemini", "malformed call"): "ReplyError",
    ("ollama", "result with nothing"): '"role": "tool"',
    ("ollama", "result with documents"): "document content",
    ("ollama", "result with video"): "video content",
    ("gemini", "media"): "image/webp",
    ("gemini", "system in params"): "From params",
    ("gemini", "parallel calls received"): '{"input": "{}"}',
    ("gemini", "blocked prompt"): "content_filtered",
    ("gemini", "usage after the finish"): '"stopReason": "max_tokens"',
    ("gemini", "usage without total"): '"totalTokens": 103',
    ("gemini", "usage of the prompt alone"): '"totalTokens": 100',
    ("ollama", "citations block"): '"content": "Rain falls."',
    ("ollama", "cache point block"): '"content": "Yes"}, {"role": "user", "content": "More"}]',
    ("ollama", "result with stored image"): '}]}, {"role": "tool", "content": "left"}',
    ("ollama", "status 429"): THROTTLED,
    ("ollama", "status 503"): THROTTLED,
}
# By the first word of a title: the release of the SDK that the case needs, and why.
NEWER_SDK = {
    ("anthropic", "count"): ("anthropic", "0.41", "tokens can only be estimated"),
    ("anthropic", "compact"): ("anthropic", "0.43", "beta requests cannot stream, so the model is asked for a summary"),
    ("anthropic", "paused"): ("anthropic", "0.53", "the SDK loses the input of a server tool"),
}


def without_the_sdks_choices(exchange):
    """Releases differ in the classes of their own errors, and in one key's spelling."""
    text = json.dumps(exchange).replace('"mime_type"', '"mimeType"')
    text = re.sub(r'"(APIStatus|ContentTooLarge|InternalServer|ServiceUnavailable)Error"', '"status error"', text)
    text = re.sub(r'"(APIConnection|RemoteProtocol)Error"', '"connection error"', text)
    return json.loads(text)


@functools.cache
def agreed(name):
    return json.loads((AGREED / f"{name}.json").read_text())


@pytest.mark.parametrize(("name", "title"), [(name, title) for name in VENDORS for title in vendor_module(name).CASES])
async def test_exchange(name, title, monkeypatch):
    monkeypatch.setattr("random.randint", min)  # Google's SDK waits up to ten seconds before it connects again.
    if requirement := NEWER_SDK.get((name, re.split(r"\W", title)[0])):
        needs(*requirement)
    vendor = vendor_module(name)
    ours, theirs = await observe(vendor, vendor.CASES[title]), agreed(name)[title]
    ours, theirs = without_the_sdks_choices(ours), without_the_sdks_choices(theirs)
    if (name, title) == ("gemini", "no answer"):  # Only newer releases of the SDK connect again.
        del ours["requests"][1:], theirs["requests"][1:]
    if name == "ollama":  # 1.70.0 names no result.
        ours = json.loads(re.sub(r', "tool_name": "\w+"', "", json.dumps(ours)))
    if sign := DIFFERENCES.get((name, title)):
        assert sign in json.dumps(ours)
        assert sign not in json.dumps(theirs)
    else:
        assert ours == theirs
