"""Random trees in which the calls of some agents run as background tasks."""

import os
import random

import pytest

from tests.pause.kit import session_in
from tests.pause.trees import Builder, Node, answer_to_the_end, random_tree

pytestmark = pytest.mark.slow


class BackgroundBuilder(Builder):
    """The top agent, and each agent called "twin", makes all its calls in one turn and runs them as tasks."""

    def top(self, node, **options):
        return super().top(node, background_tasks={"always": ["*"]}, **options)

    def agent(self, node, extra_hooks=(), last_turns=(), name=None, **options):
        if node.name == "twin" and not last_turns:
            options["background_tasks"] = {"always": ["*"]}
        if "background_tasks" in options:
            calls = [call for turn in node.turns for call in turn]
            node = Node(node.name, [calls], node.sequential)
            # Each delivery of results adds to the history, and the model has to reply to it.
            last_turns = ["waiting"] * (2 * len(calls) + 2)
        return super().agent(node, extra_hooks, last_turns, name, **options)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREES", "12"))))
def test_each_approved_payment_is_made_once_and_no_other(seed, tmp_path):
    tree = random_tree(seed)
    effects = []

    def build():
        session = session_in(["file", "snapshot"][seed % 2], tmp_path)
        return BackgroundBuilder(effects.append).top(tree, session_manager=session)

    answer_to_the_end(build, tree, random.Random(seed), effects)
