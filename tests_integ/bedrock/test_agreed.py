import json

import pytest

from tests_integ.bedrock.cases import AGREED, CASES, observe
from tests_integ.bedrock.old_botocore import needs_fields

EXPECTED = json.loads(AGREED.read_text())
# What came to the API after the lowest botocore that we support.
LATER_FIELDS = (
    "audio", "cachePoint", "citation", "citationsContent", "converse", "detected", "outputConfig", "reasoningContent",
    "s3Location", "searchResult", "serviceTier", "strict", "video",
)  # fmt: skip
# Where 1.70.0 sends what Bedrock refuses: the text that shows in our request and not in its.
MENDED = {
    "media": "[A document is attached.]",
    "guard the latest": "[The tool gave no output.]",
    "result with nothing": "[The tool gave no output.]",
    "result with documents": "invoice (2)",
}


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:cache_tools")
@pytest.mark.parametrize("title", CASES)
async def test_requests_and_chunks_are_those_of_strands_agents(title, server, make_model):
    recorded = json.dumps(EXPECTED[title])
    needs_fields(*(name for name in LATER_FIELDS if f'"{name}":' in recorded))
    if '"guardContent": {"image"' in recorded:
        needs_fields("GuardrailConverseImageFormat")
    observed = await observe(CASES[title], server, make_model)
    if sign := MENDED.get(title):
        assert sign in json.dumps(observed)
        assert sign not in recorded
    else:
        assert observed == EXPECTED[title]
