"""The steps of a resume rebuild the record exactly, after a trip through JSON."""

import copy
import json
import random

import pytest

from strands._base.patches import apply_changes, changes_between


def tree(dice, depth=3):
    kind = dice.choice(["list", "dict", "dict", "leaf"]) if depth else "leaf"
    if kind == "list":
        return [tree(dice, depth - 1) for _ in range(dice.randint(0, 4))]
    if kind == "dict":
        return {key: tree(dice, depth - 1) for key in dice.sample(["a", "b", "c", 7], dice.randint(0, 3))}
    return dice.choice([None, "x", "y", 2, 3.5])


def changed(dice, value):
    if dice.random() < 0.15:
        return tree(dice, 2)
    if isinstance(value, list):
        kept = value[dice.randint(0, 1) : dice.randint(2, 5)]
        return [*(changed(dice, item) for item in kept), *[tree(dice, 1)] * dice.randint(0, 2)]
    if isinstance(value, dict):
        return {key: changed(dice, item) for key, item in value.items() if dice.random() < 0.9}
    return value


@pytest.mark.parametrize("seed", range(10))
def test_the_changes_turn_one_tree_into_the_next(seed):
    dice = random.Random(seed)
    for _ in range(100):
        old = {"root": tree(dice)}
        new = {"root": changed(dice, copy.deepcopy(old["root"]))}
        stored = json.loads(json.dumps(old))
        apply_changes(stored, json.loads(json.dumps(list(changes_between(old, new)))))
        assert stored == json.loads(json.dumps(new))


def test_a_history_that_is_trimmed_and_extended_is_not_written_again():
    changes = list(changes_between({"messages": ["a", "b", "c"]}, {"messages": ["b", "c", "d"]}))
    assert changes == [["keep", ["messages"], [1, 3]], ["extend", ["messages"], ["d"]]]
