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


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:cache_tools")
@pytest.mark.parametrize("title", CASES)
async def test_requests_and_chunks_are_those_of_strands_agents(title, server, make_model):
    recorded = json.dumps(EXPECTED[title])
    needs_fields(*(name for name in LATER_FIELDS if f'"{name}":' in recorded))
    if '"guardContent": {"image"' in recorded:
        needs_fields("GuardrailConverseImageFormat")
    assert await observe(CASES[title], server, make_model) == EXPECTED[title]
