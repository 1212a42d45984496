"""An agent that serves many calls."""

from tests.pause.kit import agent


async def test_metrics_keep_their_totals_but_only_the_latest_records():
    talker, seconds = agent("talker"), 0.0
    for _ in range(1050):
        talker.messages = []
        metrics = (await talker.invoke_async("hi")).metrics
        seconds += metrics.cycle_durations[-1]
    assert (len(metrics.agent_invocations), len(metrics.traces), metrics.traces[-1].name) == (950, 950, "Cycle 1050")
    summary = metrics.get_summary()
    assert (summary["total_cycles"], summary["accumulated_usage"]["outputTokens"]) == (1050, 1050)
    assert abs(summary["total_duration"] - seconds) < 1e-6
