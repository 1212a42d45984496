"""Agents, nodes and hooks for the programs. They use only what strands-agents 1.70.0 has too."""

import asyncio
import json

from strands import Agent, tool
from strands.agent.agent_result import AgentResult
from strands.hooks import (
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    BeforeMultiAgentInvocationEvent,
    BeforeNodeCallEvent,
    BeforeToolCallEvent,
    MultiAgentInitializedEvent,
)
from strands.models import Model
from strands.multiagent import GraphBuilder, MultiAgentBase, MultiAgentResult, Status
from strands.multiagent.base import NodeResult
from strands.telemetry.metrics import EventLoopMetrics

EVENTS = [
    MultiAgentInitializedEvent,
    BeforeMultiAgentInvocationEvent,
    BeforeNodeCallEvent,
    AfterNodeCallEvent,
    AfterMultiAgentInvocationEvent,
]


class Lines(Model):
    """A line is text, `(tool, input)`, an exception, or seconds to wait before "late". The history picks it."""

    def __init__(self, name, lines, heard):
        self.name, self.lines, self.heard = name, lines, heard

    def get_config(self):
        return {}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self.heard.append([self.name, len(messages), json.loads(json.dumps(messages[-1]["content"], default=repr))])
        for _ in range(50):  # Like a real model, it answers only after the whole wave has started.
            await asyncio.sleep(0)
        number = sum(message["role"] == "assistant" for message in messages)
        line = self.lines[min(number, len(self.lines) - 1)]
        if isinstance(line, Exception):
            raise line
        if isinstance(line, float):
            line = await asyncio.sleep(line, "late")
        yield {"messageStart": {"role": "assistant"}}
        if isinstance(line, str):
            yield {"contentBlockDelta": {"delta": {"text": line}}}
        else:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": f"{self.name}{number}", "name": line[0]}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(line[1])}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if isinstance(line, str) else "tool_use"}}
        usage = {"inputTokens": 2, "outputTokens": 1, "totalTokens": 3}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 5}}}


class Cast:
    """Makes the parts of one program, and notes what they do."""

    def __init__(self):
        self.heard, self.paid, self.hooked = [], [], []

    def register_hooks(self, registry, **kwargs):
        for event_type in EVENTS:
            registry.add_callback(event_type, self._note)

    def _note(self, event):
        self.hooked.append(f"{type(event).__name__} {getattr(event, 'node_id', '')}".strip())

    def agent(self, name, *lines, gated=False, **options):
        @tool
        async def pay(amount: int) -> str:
            """Pay."""
            self.paid.append([name, amount])
            return "paid"

        @tool(context=True)
        async def ask(tool_context) -> str:
            """Ask."""
            return tool_context.interrupt("colour", reason="Which?")

        model = Lines(name, lines or [f"{name} done"], self.heard)
        hooks = [Gate()] if gated else []
        return Agent(model, name=name, tools=[pay, ask], hooks=hooks, callback_handler=None, **options)

    def payer(self, name, *rest):
        return self.agent(name, ("pay", {"amount": 5}), *(rest or [f"{name} paid"]), gated=True)

    def builder(self, edges, *hooks, **nodes):
        """`edges` is like "ab bc d": each letter is a node, which is a plain agent unless `nodes` has it."""
        builder = GraphBuilder()
        for name in dict.fromkeys(edges.replace(" ", "")):
            builder.add_node(nodes.get(name) or self.agent(name), name)
        for pair in edges.split():
            if len(pair) == 2:
                builder.add_edge(*pair, condition=nodes.get(pair))
        return builder.set_hook_providers([self, *hooks])


class Gate:
    def register_hooks(self, registry, **kwargs):
        registry.add_callback(BeforeToolCallEvent, self.check)

    def check(self, event):
        if event.tool_use["name"] == "pay" and event.interrupt("approve", reason=event.tool_use["input"]) != "yes":
            event.cancel_tool = "refused"


class BeforeNode:
    """Cancels a node with `cancel`, or else asks whether it may run."""

    def __init__(self, node_id, cancel=None):
        self.node_id, self.cancel = node_id, cancel

    def register_hooks(self, registry, **kwargs):
        registry.add_callback(BeforeNodeCallEvent, self.check)

    def check(self, event):
        if event.node_id == self.node_id:
            event.cancel_node = self.cancel or (event.interrupt("enter", reason="May it?") != "yes" and "kept out")


def said(text):
    return AgentResult("end_turn", {"role": "assistant", "content": [{"text": text}]}, EventLoopMetrics(), {})


class Function(MultiAgentBase):
    """A node that is plain code."""

    def __init__(self, function, status=Status.COMPLETED):
        super().__init__()
        self.function, self.status = function, status

    async def invoke_async(self, task, invocation_state=None, **kwargs):
        await asyncio.sleep(0)
        inner = NodeResult(said(self.function(task, invocation_state)), status=self.status)
        return MultiAgentResult(self.status, {"inner": inner}, execution_count=1)


class Remote:
    """Stands in for an agent without being one."""

    name = "remote"

    def __call__(self, prompt=None, **kwargs):
        return said(f"got {prompt}")

    async def invoke_async(self, prompt=None, **kwargs):
        return self(prompt)

    async def stream_async(self, prompt=None, **kwargs):
        yield {"result": self(prompt)}


def handoff(to, message="yours", **context):
    return "handoff_to_agent", {"agent_name": to, "message": message, **({"context": context} if context else {})}
