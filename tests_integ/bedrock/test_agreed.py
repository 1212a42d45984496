import json

import pytest

from tests_integ.bedrock.cases import AGREED, CASES, observe

EXPECTED = json.loads(AGREED.read_text())


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:cache_tools")
@pytest.mark.parametrize("title", CASES)
async def test_requests_and_chunks_are_those_of_strands_agents(title, server, make_model):
    assert await observe(CASES[title], server, make_model) == EXPECTED[title]
