"""Cascaded interrupts, through the public API alone.

Run as a script, this file performs one step of the restart test in a process of its own.
"""

import asyncio
import contextlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

import strands.interrupt
from strands import Agent, ToolContext, tool
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent, HookProvider
from strands.models import Model
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.tools.executors import ConcurrentToolExecutor

ran = []

SESSIONS = {
    "file": lambda folder: FileSessionManager("session", str(folder)),
    "snapshot": lambda folder: SnapshotSessionManager("session", storage=LocalFileStorage(str(folder))),
}


class Script(Model):
    """Requests a batch of (tool, input) calls each turn, then says "done". Every turn uses the same call ids."""

    def __init__(self, *batches):
        self.batches = batches

    def get_config(self):
        return {}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, *args, **kwargs):
        turn = sum(message["role"] == "assistant" for message in messages)
        calls = self.batches[turn] if turn < len(self.batches) else []
        yield {"messageStart": {"role": "assistant"}}
        for position, (name, arguments) in enumerate(calls):
            # "?" stands for the prompt, so that identically built agents can act on different things.
            text = json.dumps(arguments).replace("?", messages[0]["content"][0]["text"])
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": f"call_{position}", "name": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": text}}}}
            yield {"contentBlockStop": {}}
        if not calls:
            yield {"contentBlockDelta": {"delta": {"text": "done"}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}


class CancelHook(HookProvider):
    def register_hooks(self, registry) -> None:
        registry.add_callback(BeforeToolCallEvent, self.cancel)

    def cancel(self, event: BeforeToolCallEvent) -> None:
        if event.tool_use["name"] == "delete_tool" and event.interrupt("Tool needs approval") == "REJECT":
            event.cancel_tool = "tool rejected"


@tool
def delete_tool(target: str) -> str:
    """Delete something, once a hook has approved."""
    ran.append(f"delete {target}")
    return "deleted"


@tool
async def read_tool(target: str) -> str:
    """Read something."""
    ran.append(f"read {target}")
    await asyncio.sleep(0.02)  # Long enough for a sibling to pause meanwhile.
    if target == "missing":
        raise FileNotFoundError(target)
    return "contents"


@tool(context=True)
def confirm_tool(target: str, tool_context: ToolContext) -> str:
    """Ask about something, and note the response."""
    ran.append(f"{tool_context.interrupt('confirm', reason={'target': target})} {target}")
    return "noted"


def call(name, target="?"):
    return f"{name}_tool", {"target": target}


def worker(*batches, **options):
    tools = [delete_tool, read_tool, confirm_tool]
    return Agent(model=Script(*batches), tools=tools, hooks=[CancelHook()], callback_handler=None, **options)


def parent(delegating_tool, queries=("a",), **options):
    calls = [(delegating_tool.tool_name, {"query": query}) for query in queries]
    return Agent(model=Script(calls), tools=[delegating_tool], callback_handler=None, **options)


def delegating_to(build_child):
    @tool(context=True)
    def delegate(query: str, tool_context: ToolContext) -> str:
        child = build_child()
        responses = tool_context.get_cascaded_interrupt_responses()
        result = child(responses) if responses else child(query)
        if result.stop_reason == "interrupt":
            tool_context.cascade_interrupts(result.interrupts)
        return str(result)

    return delegate


def parent_running(body):
    """Build an agent whose only tool awaits body(tool_context)."""

    @tool(context=True)
    async def delegate(query: str, tool_context: ToolContext) -> str:
        return str(await body(tool_context))

    return parent(delegate)


async def ask(context, child, prompt, **options):
    result = await child.invoke_async(prompt, **options)
    if result.stop_reason == "interrupt":
        context.cascade_interrupts(result.interrupts)
    return result


def respond(interrupt_id, response):
    return {"interruptResponse": {"interruptId": interrupt_id, "response": response}}


def answer(result, *responses):
    """Answer a result's interrupts in order. None leaves one open."""
    assert result.stop_reason == "interrupt"
    pairs = zip(result.interrupts, responses, strict=True)
    return [respond(interrupt.id, response) for interrupt, response in pairs if response is not None]


def results_of(agent):
    blocks = [block for message in agent.messages for block in message["content"]]
    return [(each["status"], each["content"][0]["text"]) for block in blocks if (each := block.get("toolResult"))]


def targets(result):
    return [interrupt.reason["target"] for interrupt in result.interrupts]


@pytest.fixture(autouse=True)
def nothing_has_run():
    ran.clear()


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize(("response", "effects"), [("APPROVE", ["delete a"]), ("REJECT", [])])
def test_a_freshly_built_child_resumes_at_any_depth(depth, response, effects):
    def build(level):
        if level == 0:
            return worker([call("read")], [call("delete")])
        return parent(delegating_to(lambda: build(level - 1)))

    agent = build(depth)
    paused = agent("go")
    assert [interrupt.name for interrupt in paused.interrupts or []] == ["Tool needs approval"]
    assert ran == ["read a"]

    assert agent(answer(paused, response)).stop_reason == "end_turn"
    assert ran == ["read a", *effects]
    assert results_of(agent) == [("success", "done\n")]


def test_the_tool_sees_the_exception_and_the_responses_under_the_childs_ids():
    seen = []
    raised = []

    async def body(context):
        seen.append(context.get_cascaded_interrupt_responses())
        try:
            await ask(context, worker([call("confirm")]), "a")
        except strands.interrupt.CascadedInterruptException as exception:
            raised.extend(exception.interrupts)
            raise
        seen.append(context.get_cascaded_interrupt_responses())

    agent = parent_running(body)
    agent(answer(agent("go"), False))
    assert seen == [None, [respond(raised[0].id, False)], []]
    assert ran == ["False a"]


@pytest.mark.parametrize(
    ("interrupts", "hint"), [([], "stop_reason"), ([strands.interrupt.Interrupt("made-up", "confirm")], "to_thread")]
)
def test_only_a_childs_interrupts_can_be_cascaded(interrupts, hint):
    async def body(context):
        with pytest.raises(ValueError, match=hint):
            context.cascade_interrupts(interrupts)
        return "refused"

    agent = parent_running(body)
    agent("go")
    assert results_of(agent) == [("success", "refused")]


def test_a_child_on_a_raw_thread_is_reported():
    async def body(context):
        with ThreadPoolExecutor() as pool:
            result = pool.submit(lambda: asyncio.run(worker([call("confirm")]).invoke_async("a"))).result()
        context.cascade_interrupts(result.interrupts)

    agent = parent_running(body)
    agent("go")
    assert "asyncio.to_thread" in results_of(agent)[0][1]


@pytest.mark.parametrize("caught", [Exception, BaseException])
def test_a_tool_cannot_swallow_a_cascade(caught):
    async def body(context):
        try:
            return await ask(context, worker([call("confirm")]), "a")
        except caught:
            return "swallowed"

    agent = parent_running(body)
    agent(answer(agent("go"), "yes"))
    assert (ran, results_of(agent)) == (["yes a"], [("success", "done\n")])


def test_a_streaming_tool_cascades():
    @tool(context=True)
    async def delegate(query: str, tool_context: ToolContext):
        async for event in worker([call("confirm")]).stream_async(query):
            yield "working"
            if "result" in event and event["result"].interrupts:
                tool_context.cascade_interrupts(event["result"].interrupts)
        yield str(event["result"])

    agent = parent(delegate)
    agent(answer(agent("go"), "yes"))
    assert (ran, results_of(agent)) == (["yes a"], [("success", "done\n")])


def test_parallel_calls_whose_children_share_an_id_are_answered_in_portions():
    delegate = delegating_to(lambda: worker([call("confirm")]))
    agent = parent(delegate, "ab", tool_executor=ConcurrentToolExecutor())
    first = agent("go")
    ids = {interrupt.reason["target"]: interrupt.id for interrupt in first.interrupts or []}
    assert len(set(ids.values())) == 2

    second = agent([respond(ids["b"], "no")])
    assert ([interrupt.id for interrupt in second.interrupts], ran) == ([ids["a"]], ["no b"])
    assert agent(answer(second, "yes")).stop_reason == "end_turn"
    assert ran == ["no b", "yes a"]


@pytest.mark.parametrize("prompts", ["abc", "aaa"])
def test_identical_children_of_one_tool_are_answered_in_portions(prompts):
    async def body(context):
        results = [await worker([call("read")], [call("confirm")]).invoke_async(prompt) for prompt in prompts]
        if interrupts := [interrupt for result in results for interrupt in result.interrupts or []]:
            context.cascade_interrupts(interrupts)

    agent = parent_running(body)
    first = agent("go")
    second = agent(answer(first, None, "second", None))
    assert [interrupt.id for interrupt in second.interrupts] == [interrupt.id for interrupt in first.interrupts[::2]]
    assert agent(answer(second, "first", "third")).stop_reason == "end_turn"
    assert ran == [*(f"read {each}" for each in prompts), f"second {prompts[1]}", "first a", f"third {prompts[2]}"]


@pytest.mark.parametrize(("responses", "effects"), [(("yes", "no"), ["yes a", "no b"]), ((None, "yes"), ["yes b"])])
def test_a_response_never_reaches_a_sibling_with_the_same_id(responses, effects):
    async def body(context):
        results = []
        for prompt in "ab":
            child = worker([call("confirm")])
            results.append(await child.invoke_async(context.get_cascaded_interrupt_responses() or prompt))
        if interrupts := [interrupt for result in results for interrupt in result.interrupts or []]:
            context.cascade_interrupts(interrupts)

    agent = parent_running(body)
    agent(answer(agent("go"), *responses))
    assert ran == effects


def test_a_child_that_asks_again_under_the_same_id_needs_a_new_response():
    agent = parent(delegating_to(lambda: worker([call("confirm", "small")], [call("confirm", "large")])))
    first = agent("go")
    second = agent(answer(first, "yes"))
    assert targets(second) == ["large"]

    with contextlib.suppress(KeyError):  # An old response may be refused or ignored.
        agent(answer(first, "yes"))
    assert ran == ["yes small"]
    agent(answer(second, "no"))
    assert ran == ["yes small", "no large"]


def test_a_childs_two_interrupts_are_answered_one_at_a_time():
    agent = parent(delegating_to(lambda: worker([call("confirm", "x"), call("confirm", "y")])))
    first = agent("go")
    second = agent(answer(first, "yes", None))
    assert [interrupt.id for interrupt in second.interrupts] == [first.interrupts[1].id]
    agent(answer(second, "no"))
    assert ran == [f"yes {targets(first)[0]}", f"no {targets(first)[1]}"]


def test_a_finished_child_gives_its_result_and_history_without_running_again():
    class Finding(BaseModel):
        count: int

    seen = []

    async def body(context):
        reader = worker([call("read")], [("Finding", {"count": 3})], name="reader")
        result = await ask(context, reader, "a", structured_output_model=Finding)
        seen.append((result.structured_output, len(reader.messages)))
        await ask(context, worker([call("confirm")]), "b")

    agent = parent_running(body)
    agent(answer(agent("go"), "yes"))
    assert (ran, seen) == (["read a", "yes b"], [(Finding(count=3), 5)] * 2)


def test_a_sibling_still_at_work_finishes_before_the_pause():
    async def body(context):
        slow = worker([call("read")], [call("read", "more")])
        asking = asyncio.ensure_future(ask(context, worker([call("confirm")]), "b"))

        async def wait_for_the_cascade(event: BeforeToolCallEvent):
            await asyncio.wait([asking])

        slow.hooks.add_callback(BeforeToolCallEvent, wait_for_the_cascade)
        await asyncio.gather(ask(context, slow, "a"), asking)

    agent = parent_running(body)
    paused = agent("go")
    assert ran == ["read a", "read more"]
    agent(answer(paused, "yes"))
    assert ran == ["read a", "read more", "yes b"]


def test_a_tool_may_answer_its_child_and_ask_for_itself():
    async def body(context):
        child = worker([call("confirm", "x")], [call("confirm", "y")])
        result = await child.invoke_async("a")
        if result.interrupts and targets(result) == ["x"]:
            result = await child.invoke_async(answer(result, "tool"))
        if result.interrupts:
            context.cascade_interrupts(result.interrupts)
        return context.interrupt("publish")

    agent = parent_running(body)
    own = agent(answer(agent("go"), "human"))
    agent(answer(own, "published"))
    assert (ran, results_of(agent)) == (["tool x", "human y"], [("success", "published")])


def test_a_cascade_passes_through_an_agent_used_as_a_tool():
    middle = parent(delegating_to(lambda: worker([call("read")], [call("confirm")])), name="middle")
    agent = Agent(model=Script([("middle", {"input": "go"})]), tools=[middle.as_tool()], callback_handler=None)
    agent(answer(agent("go"), "yes"))
    assert ran == ["read a", "yes a"]


def test_a_child_that_failed_does_not_repeat_its_approved_call():
    def fail_after_the_call(event: BeforeModelCallEvent):
        if results_of(event.agent):
            raise ConnectionError("the model is down")

    async def body(context):
        failing = worker([call("delete")], name="failing")
        failing.hooks.add_callback(BeforeModelCallEvent, fail_after_the_call)
        with contextlib.suppress(Exception):
            await ask(context, failing, "a")
        await ask(context, worker([call("confirm")]), "b")

    agent = parent_running(body)
    second = agent(answer(agent("go"), "APPROVE"))
    agent(answer(second, "yes"))
    assert ran == ["delete a", "yes b"]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs asyncio.TaskGroup")
def test_a_cascade_leaves_a_task_group():
    async def body(context):
        async with asyncio.TaskGroup() as group:
            group.create_task(ask(context, worker([call("confirm")]), "a"))

    agent = parent_running(body)
    agent(answer(agent("go"), "yes"))
    assert ran == ["yes a"]


def test_a_child_with_a_session_of_its_own_resumes(tmp_path):
    def build_child():
        return worker([call("read")], [call("confirm")], session_manager=SESSIONS["snapshot"](tmp_path))

    agent = parent(delegating_to(build_child))
    agent(answer(agent("go"), "yes"))
    assert ran == ["read a", "yes a"]
    assert len(build_child().messages) == 6


def test_an_approval_is_not_spent_on_a_changed_prompt():
    prompts = iter("ab")
    agent = parent_running(lambda context: ask(context, worker([call("delete")]), next(prompts)))
    responses = answer(agent("go"), "APPROVE")
    try:
        agent(responses)
        report = results_of(agent)[0][1]
    except Exception as error:  # The mistake may be reported to the model or to the caller.
        report = str(error)
    assert "prompt" in report
    assert ran == []


def test_an_approval_is_not_used_again_for_a_later_question_from_an_agent_used_as_a_tool():
    def build_child():
        inner = worker([call("confirm", "small")], [call("confirm", "large")], name="inner")
        return Agent(model=Script([("inner", {"input": "go"})]), tools=[inner.as_tool()], callback_handler=None)

    agent = parent(delegating_to(build_child))
    second = agent(answer(agent("go"), "yes"))
    assert (targets(second), ran) == (["large"], ["yes small"])
    agent(answer(second, "no"))
    assert ran == ["yes small", "no large"]


def test_children_that_cascade_side_by_side_are_asked_about_together():
    async def body(context):
        await asyncio.gather(
            ask(context, worker([call("confirm")]), "a"),
            ask(context, worker([call("read")], [call("confirm")]), "b"),
        )

    agent = parent_running(body)
    paused = agent("go")
    assert targets(paused) == ["a", "b"]
    assert agent(answer(paused, "yes", "no")).stop_reason == "end_turn"
    assert sorted(ran) == ["no b", "read b", "yes a"]


def test_a_sibling_on_another_thread_finishes_before_the_pause():
    started = threading.Event()
    cascaded = threading.Event()

    def wait_for_the_cascade(event: BeforeToolCallEvent):
        started.set()
        cascaded.wait(60)

    async def ask_once_started(context):
        await asyncio.to_thread(started.wait, 60)
        try:
            await ask(context, worker([call("confirm")]), "b")
        finally:
            cascaded.set()

    async def body(context):
        slow = worker([call("read")])
        slow.hooks.add_callback(BeforeToolCallEvent, wait_for_the_cascade)
        await asyncio.gather(asyncio.to_thread(slow, "a"), ask_once_started(context))

    agent = parent_running(body)
    paused = agent("go")
    assert ran == ["read a"]
    assert agent(answer(paused, "yes")).stop_reason == "end_turn"
    assert (ran, results_of(agent)[0][0]) == (["read a", "yes b"], "success")


def run_step(kind, folder, prompt):
    """Invoke a tree of three levels in which the top agent alone has a session."""

    async def body(context):
        await ask(context, worker([call("read")]), "first")
        children = [worker([call("confirm")]), worker([call("delete")])]
        results = [await child.invoke_async(prompt) for child, prompt in zip(children, "ab", strict=True)]
        if interrupts := [interrupt for result in results for interrupt in result.interrupts or []]:
            context.cascade_interrupts(interrupts)

    agent = parent(delegating_to(lambda: parent_running(body)), session_manager=SESSIONS[kind](folder))
    result = agent(prompt)
    return {"open": [interrupt.id for interrupt in result.interrupts or []], "ran": ran, "results": results_of(agent)}


@pytest.mark.parametrize("kind", SESSIONS)
def test_each_resume_may_be_a_new_process(kind, tmp_path):
    def step(prompt):
        command = [sys.executable, __file__, kind, str(tmp_path), json.dumps(prompt)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    first = step("go")
    assert (len(first["open"]), first["ran"]) == (2, ["read first"])
    confirm, delete = first["open"]
    assert step([respond(delete, "REJECT")]) == {"open": [confirm], "ran": [], "results": []}
    assert step([respond(confirm, "yes")]) == {"open": [], "ran": ["yes a"], "results": [["success", "done\n"]]}


if __name__ == "__main__":
    print(json.dumps(run_step(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))))
