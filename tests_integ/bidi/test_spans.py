import pytest
from opentelemetry import trace
from opentelemetry.trace import StatusCode

from tests.telemetry.conftest import provider, spans  # noqa: F401
from tests_integ.bidi.helpers import Bank

# ruff: noqa: F811


async def test_a_conversation_is_one_trace(server, spans):
    usage = {"input_tokens": 3, "output_tokens": 4, "total_tokens": 7, "input_token_details": {"cached_tokens": 2}}
    async with server.agent(name="clerk", system_prompt="Be brief.", tools=[Bank().pay]) as agent:
        assert not trace.get_current_span().is_recording()
        await server.begin(audio=["AQI="])
        await server.finish([("pay", '{"amount": 5}')], usage=usage)
        await server.heard()
        await server.begin()
        await server.finish(usage=usage, status="cancelled", status_details={"reason": "turn_detected"})
        await server.say("error", error={"code": "session_expired", "message": "too old"})
        await server.until(agent, "connection_restart")
        await server.until(agent, "connection_start")

    session, *children = spans()
    assert session.name == "bidi_session clerk"
    assert [span.name for span in children] == [
        "bidi_connect",
        "bidi_response",
        "execute_tool pay",
        "bidi_response",
        "bidi_connection_restart",
    ]
    assert {span.parent.span_id for span in children} == {session.context.span_id}
    assert {span.status.status_code for span in spans()} == {StatusCode.OK}
    assert {
        "gen_ai.request.model": "gpt-realtime",
        "gen_ai.agent.tools": '["pay"]',
        "gen_ai.system_instructions": "Be brief.",
        "gen_ai.usage.total_tokens": 14,
        "gen_ai.usage.cache_read.input_tokens": 4,
    }.items() <= session.attributes.items()
    assert [event.name for event in session.events] == ["bidi_barge_in"]
    assert ["gen_ai.server.time_to_first_audio" in span.attributes for span in spans("bidi_response")] == [True, False]
    restart = children[-1].attributes
    assert (restart["gen_ai.bidi.restart_reason"], restart["gen_ai.bidi.restart_error_message"]) == (
        "timeout",
        "too old",
    )


async def test_a_lost_connection_fails_the_response_and_the_session(server, spans):
    async with server.agent() as agent:
        await server.begin()
        await server.sockets[-1].close(1011)
        with pytest.raises(Exception, match="1011"):
            await server.until(agent)
    failed = [span.name for span in spans() if span.status.status_code is StatusCode.ERROR]
    assert failed == ["bidi_session Strands Agents", "bidi_response"]


async def test_a_failed_start_ends_its_spans_and_the_prompt_can_be_masked(server, spans, monkeypatch):
    monkeypatch.setenv("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_unredacted_attributes=")
    model = {"params": {"audio": {"input": {"turn_detection": None}}}}
    with pytest.raises(ValueError, match="turn_detection"):
        await server.agent(model, system_prompt="A secret.").start()
    assert [span.status.status_code for span in spans()] == [StatusCode.ERROR] * 2
    assert spans()[0].attributes["gen_ai.system_instructions"] == "[REDACTED]"
