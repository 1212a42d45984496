"""Random trees in which the delegating is done by the ready-made tools."""

import os
import random

import pytest

from strands import vended_tools
from strands.testing import tool_call
from tests.pause.kit import session_in
from tests.pause.trees import Builder, answer_to_the_end, random_tree

pytest.importorskip("pydantic_monty")


class VendedBuilder(Builder):
    """Swaps each way of delegating, but for the first of every four, for a ready-made tool."""

    def _kind(self, call):
        if call.number % 4 == 0 or not call.children:
            return None
        kind = ["subagent" if len(call.children) == 1 else "graph", "code", "swarm"][call.number % 4 - 1]
        inner_calls = [inner for child in call.children for turn in child.turns for inner in turn]
        # A team's members cannot use the tool for teams of the same kind.
        return "code" if kind != "subagent" and kind in map(self._kind, inner_calls) else kind

    def _request(self, call, node):
        names = [f"member{position}" for position in range(len(call.children))]
        members = [{"name": name, "instructions": "Work."} for name in names]
        jobs = ", ".join(f"job{call.number}_{position}(input='go')" for position in range(len(names)))
        arguments = {
            "subagent": {"task": "go"},
            "graph": {"task": "go", "nodes": members, "edges": []},
            "swarm": {"task": "go", "agents": members},
            "code": {"code": f"import asyncio\nawait asyncio.gather({jobs})"},
        }.get(self._kind(call))
        if arguments is None:
            return super()._request(call, node)
        return tool_call(f"call{call.number}", tool_use_id="same" if node.one_id else None, **arguments)

    def _delegation(self, call):
        kind = self._kind(call)
        name = f"call{call.number}"

        def builder(spec):
            position = 0 if kind == "subagent" else int(spec.name[-1])
            hands_over = kind == "swarm" and position + 1 < len(call.children)
            turns = [[tool_call("handoff_to_agent", agent_name="member1", message="yours")]] * hands_over
            return self.agent(call.children[position], last_turns=turns)

        if kind is None:
            return super()._delegation(call)
        if kind == "code":
            numbered = enumerate(call.children)
            jobs = [self.agent(child).as_tool(name=f"job{call.number}_{at}") for at, child in numbered]
            return [vended_tools.make_programmatic_tool_caller(name=name), *jobs]
        depth = {"max_depth": 9} if kind == "subagent" else {}
        return getattr(vended_tools, f"make_{kind}")(name=name, builder=builder, **depth)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREES", "12"))))
def test_each_approved_payment_is_made_once_and_no_other(seed, tmp_path):
    tree = random_tree(seed)
    effects = []

    def build():
        session = session_in(["file", "snapshot"][seed % 2], tmp_path)
        return VendedBuilder(effects.append).top(tree, session_manager=session)

    answer_to_the_end(build, tree, random.Random(seed), effects)
