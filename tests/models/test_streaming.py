"""Building a message from chunks, through `strands.event_loop.streaming`."""

import threading

import pytest

from strands.event_loop import streaming

STOP = {"contentBlockStop": {}}
USAGE = {"inputTokens": 3, "outputTokens": 4, "totalTokens": 7}
ORIGIN = {"provider": "anthropic", "modelId": "claude", "data": {}}


def delta(**body):
    return {"contentBlockDelta": {"delta": body}}


def call(*pieces):
    start = {"contentBlockStart": {"start": {"toolUse": {"toolUseId": "a", "name": "look"}}}}
    return [start, *(delta(toolUse={"input": piece}) for piece in pieces), STOP]


def used(arguments):
    return {"toolUse": {"toolUseId": "a", "name": "look", "input": arguments}}


BLOCKS = {
    "text": ([delta(text="He"), delta(text="llo"), STOP], [{"text": "Hello"}]),
    "call": (call('{"at":', ' "sky"}'), [used({"at": "sky"})]),
    "call with no arguments": (call(), [used({})]),
    "call with broken arguments": (call('{"at'), [used({})]),
    "call named in a delta": ([delta(toolUse={"toolUseId": "a", "name": "look", "input": "{}"}), STOP], [used({})]),
    "call with no name": ([delta(toolUse={"input": "{}"}), STOP], []),
    "block left open": ([delta(text="Hel")], []),
    "citation": (
        [delta(text="Wet"), delta(citation={"title": "Rain"}), STOP, delta(text="."), STOP],
        [{"citationsContent": {"citations": [{"title": "Rain"}], "content": [{"text": "Wet"}]}}, {"text": "."}],
    ),
    "reasoning": (
        [
            delta(reasoningContent={"text": "one"}),
            delta(reasoningContent={"signature": "s1", "providerData": ORIGIN}),
            delta(reasoningContent={"text": "two"}),
            delta(reasoningContent={"redactedContent": b"\x00"}),
            STOP,
        ],
        [
            {"reasoningContent": {"reasoningText": {"text": "one", "signature": "s1"}, "providerData": ORIGIN}},
            {"reasoningContent": {"reasoningText": {"text": "two"}}},
            {"reasoningContent": {"redactedContent": b"\x00"}},
        ],
    ),
}


async def source(chunks):
    for chunk in chunks:
        yield chunk() if callable(chunk) else chunk


async def outcome(*chunks, **options):
    return [event async for event in streaming.process_stream(source(chunks), **options)][-1]["stop"]


@pytest.mark.parametrize(("chunks", "content"), BLOCKS.values(), ids=BLOCKS)
async def test_chunks_become_blocks(chunks, content):
    assert (await outcome(*chunks))[1] == {"role": "assistant", "content": content}


@pytest.mark.parametrize(("chunks", "content"), BLOCKS.values(), ids=BLOCKS)
def test_the_single_steps_give_the_same_blocks(chunks, content):
    state = {"content": [], "text": "", "reasoningText": "", "citationsContent": [], "current_tool_use": {}}
    for chunk in chunks:
        if "contentBlockStart" in chunk:
            state["current_tool_use"] = streaming.handle_content_block_start(chunk["contentBlockStart"])
        elif "contentBlockDelta" in chunk:
            state, _ = streaming.handle_content_block_delta(chunk["contentBlockDelta"], state)
        else:
            state = streaming.handle_content_block_stop(state)
    assert state["content"] == content


async def test_each_chunk_is_passed_on_and_each_delta_explained():
    events = [event async for event in streaming.process_stream(source([delta(text="Hi"), STOP]))]
    assert events[:-1] == [{"event": delta(text="Hi")}, {"data": "Hi", "delta": {"text": "Hi"}}, {"event": STOP}]


async def test_a_turn_with_a_call_is_not_over():
    assert (await outcome(*call("{}"), {"messageStop": {"stopReason": "end_turn"}}))[0] == "tool_use"


async def test_a_redacted_answer_keeps_its_cost():
    redaction = {"redactContent": {"redactAssistantContentMessage": "(gone)"}}
    _, message, usage, _ = await outcome(delta(text="Secret"), STOP, redaction, {"metadata": {"usage": USAGE}})
    assert (message["content"], usage) == ([{"text": "(gone)"}], USAGE)


async def test_a_cancel_drops_the_calls_so_far():
    signal = threading.Event()
    reason, message, _, _ = await outcome(*call("{}"), lambda: signal.set() or STOP, cancel_signal=signal)
    assert (reason, message["content"]) == ("cancelled", [{"text": "Cancelled by user"}])


def test_blank_answers_are_mended_in_place():
    messages = [{"role": "assistant", "content": content} for content in ([], [{"text": " "}, used({})])]
    with pytest.deprecated_call():
        streaming.remove_blank_messages_content_text(messages)
    assert [message["content"] for message in messages] == [[{"text": "[blank text]"}], [used({})]]
