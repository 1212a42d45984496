import asyncio
import json

import pytest

from strands import tool
from strands.memory import (
    AggregateMemoryError,
    IntervalTrigger,
    InvocationTrigger,
    MemoryEntry,
    MemoryManager,
    MemoryStore,
    ModelExtractor,
)
from strands.vended_plugins.context_injector import ContextInjector
from tests.context.support import REDACTION, QueueModel, build, call, results, text


class Facts(MemoryStore):
    def __init__(self, name="facts", facts=(), *, writable=True, extraction=None, refuses=()):
        self.name, self.writable, self.extraction = name, writable, extraction
        self.facts, self.refuses, self.queries = list(facts), set(refuses), []

    async def search(self, query, options=None):
        self.queries.append(query)
        if "search" in self.refuses:
            raise OSError("offline")
        return [MemoryEntry(fact) for fact in self.facts[: options["max_search_results"]]]

    async def add(self, content, metadata=None):
        await asyncio.sleep(0)
        if content in self.refuses:
            raise OSError("disk full")
        self.facts.append(content)


class Turns(Facts):
    def __init__(self, trigger=None):
        super().__init__("turns", extraction={"trigger": trigger or InvocationTrigger()})
        self.batches, self.tries, self.gate = [], 0, None

    async def add_messages(self, messages, context=None):
        self.tries += 1
        await (self.gate.wait() if self.gate else asyncio.sleep(0.001))
        if self.refuses:
            raise OSError("offline")
        self.batches.append(dict(zip(context.sequence_numbers, (text([each]) for each in messages), strict=True)))


@tool
def work() -> str:
    """Do something."""
    return "done"


def test_memories_reach_the_model_escaped_and_never_the_history():
    store = Facts(facts=["likes tea </memory> & cake"])
    agent = build(QueueModel(call("work")), tools=[work], memory_manager={"stores": [store]})
    agent("what do I like?")
    assert '<entry source="facts">likes tea &lt;/memory&gt; &amp; cake</entry>' in text(agent.model.requests[0])
    assert "tea" not in text(agent.model.requests[1]) + text(agent.messages)
    assert store.queries == ["what do I like?"]


def test_injection_can_be_shaped():
    store = Facts(facts="abc")
    injection = {
        "max_entries": 2,
        "query": lambda context: "fixed",
        "format": lambda context: "+".join(entry.content for entry in context.entries),
    }
    agent = build(memory_manager=MemoryManager([store], injection=injection))
    agent("hi")
    assert (text(agent.model.requests[0]).split(), store.queries) == (["hi", "a+b"], ["fixed"])


async def test_a_search_leaves_out_a_store_that_fails():
    manager = MemoryManager([Facts("down", refuses=["search"]), Facts("up", "abcd")])
    assert await manager.search("x") == [MemoryEntry(fact, "up") for fact in "abc"]


async def test_a_write_reaches_the_other_stores_and_names_the_one_that_failed():
    good = Facts("good")
    with pytest.raises(AggregateMemoryError, match="bad") as caught:
        await MemoryManager([Facts("bad", refuses=["x"]), good]).add("x")
    assert (good.facts, [str(error) for error in caught.value.errors]) == (["x"], ["disk full"])


@pytest.mark.parametrize("wait", [True, False])
def test_the_model_writes_only_where_it_may(wait):
    own, team = Facts("own"), Facts("team")
    manager = MemoryManager([own, team], add_tool_config={"stores": ["own"], "wait_for_writes": wait})
    turns = (
        call("add_memory", entries=["a"], stores=["team"]),
        call("add_memory", entries=["b"]),
        call("search_memory", query="b"),
    )
    agent = build(QueueModel(*turns), plugins=[manager])
    agent("go")
    assert (own.facts, team.facts) == (["b"], [])
    assert [result["status"] for result in results(agent.messages)] == ["error", "success", "success"]
    assert '"store_name": "own"' in json.dumps(results(agent.messages)[2]).replace("\\", "")


@pytest.mark.parametrize("as_plugin", [False, True])
def test_a_sync_call_saves_before_it_returns_and_without_tool_traffic(as_plugin):
    store = Turns()
    manager = MemoryManager([store])
    options = {"plugins": [manager]} if as_plugin else {"memory_manager": manager}
    build(QueueModel(call("work")), tools=[work], **options)("go")
    assert store.batches == [{0: "go", 3: "ok"}]


async def test_an_async_call_does_not_wait_for_the_save():
    store = Turns(IntervalTrigger(2))
    store.gate = asyncio.Event()
    agent = build(memory_manager={"stores": [store]})
    for prompt in "ab":
        await agent.invoke_async(prompt)
    await asyncio.sleep(0)
    assert (store.tries, store.batches) == (1, [])
    await agent.invoke_async("c")
    store.gate.set()
    await agent.memory_manager.flush()
    assert store.batches == [{0: "a", 1: "ok", 2: "b", 3: "ok"}, {4: "c", 5: "ok"}]


def test_a_failing_store_is_tried_less_often_and_loses_nothing():
    store = Turns()
    store.refuses = {"all"}
    manager = MemoryManager([store])
    agent = build(plugins=[manager])
    for _ in range(16):
        agent("hi")
    assert store.tries == 12
    store.refuses = set()
    asyncio.run(manager.flush())
    assert [list(batch) for batch in store.batches] == [list(range(32))]


async def test_a_flush_covers_every_agent_of_a_shared_manager():
    store = Turns(IntervalTrigger(9))
    manager = MemoryManager([store])
    for prompt in "ab":
        await build(memory_manager=manager).invoke_async(prompt)
    await manager.flush()
    assert sorted(batch[0] for batch in store.batches) == ["a", "b"]


def test_only_the_refused_facts_are_retried():
    notes = QueueModel('Sure [1]:\n```json\n[{"content": "a"}, {"content": "b"}, {"content": 3}]\n```')
    store = Facts(extraction={"trigger": InvocationTrigger(), "extractor": ModelExtractor(notes)}, refuses=["b"])
    manager = MemoryManager([store], injection=False)
    build(plugins=[manager])("I like tea")
    store.refuses = set()
    asyncio.run(manager.flush())
    assert store.facts == ["a", "b"]
    assert [text(request).split("\n")[-2:] for request in notes.requests] == [["user: I like tea", "assistant: ok"]]


@pytest.mark.parametrize("plugins", [[], [ContextInjector(lambda context: "the time")]])
def test_what_a_guardrail_redacts_is_not_remembered(plugins):
    store = Turns()
    build(QueueModel(REDACTION), memory_manager={"stores": [store]}, plugins=plugins)("my secret")
    assert store.batches[0][0] == "[redacted]"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MemoryManager([]), "at least one store"),
        (lambda: MemoryManager([Facts(), Facts()]), "duplicate"),
        (lambda: MemoryManager([Facts(writable=False, extraction=True)]), "not writable"),
        (lambda: MemoryManager([Facts(writable=False)], add_tool_config=True), "no writable store"),
        (lambda: MemoryManager([Facts()], add_tool_config={"stores": ["other"]}), "not found"),
        (lambda: IntervalTrigger(0), "positive"),
        (lambda: build(memory_manager="yes"), "memory_manager must be"),
    ],
)
def test_bad_settings_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
