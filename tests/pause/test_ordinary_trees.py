"""Under a strict policy, whatever the tools around it do, a gated tool runs once per yes and with the input shown.

`TREES=2000` tries more seeds, and `FIRST_TREE` says where to begin.
"""

import contextlib
import os
import random
from collections import Counter

import pytest

from strands.types.exceptions import ReplayError
from tests.pause.kit import assert_valid, session_in
from tests.pause.ordinary_trees import IRREGULAR, Operator, Program, random_calls

FIRST = int(os.environ.get("FIRST_TREE", "0"))
MOST_ROUNDS = 60
MOST_ROUNDS_OF_REJECTIONS = 12


@pytest.mark.parametrize("seed", range(FIRST, FIRST + int(os.environ.get("TREES", "24"))))
def test_a_tree_of_ordinary_tools(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("strands.interrupt._journal._SECONDS_IN_OWN_FLOW", 0)
    monkeypatch.setattr("strands.interrupt._journal._SECONDS_FOR_SIBLINGS", 0.2)
    dice = random.Random(f"operator {seed}")
    program = Program(random_calls(seed))
    calls = [each for call in program.calls for each in call.walk()]
    if any(call.body == "generated_code" for call in calls):
        pytest.importorskip("pydantic_monty")
    operator = Operator(dice)
    store = [None, "file", "snapshot"][seed % 3]
    deploy_at = dice.randint(0, 6)
    give_up_at = dice.choice([dice.randint(0, 5), MOST_ROUNDS, MOST_ROUNDS])

    def build():
        return program.top(session_manager=store and session_in(store, tmp_path))

    top = build()
    top("go")
    for round_number in range(give_up_at + MOST_ROUNDS_OF_REJECTIONS):
        operator.check(program.effects)
        if round_number == deploy_at:
            program.currency = "JPY"
        if store:
            top = build()
        if not top.pending_interrupts:
            break
        with contextlib.suppress(ReplayError):  # It leaves a question.
            top(operator.answers(top.pending_interrupts, giving_up=round_number >= give_up_at))

    assert top.pending_interrupts == []
    assert top.messages[-1]["content"] == [{"text": "done"}]
    assert_valid(top.messages)
    assert program.mistaken == []
    if not any(call.body in IRREGULAR for call in calls):
        paid = Counter(effect[1] for effect in program.effects if effect[0] == "pay")
        wanted = Counter(call.number for call in calls if not call.children)
        is_reordered = any(call.body == "turning_list" for call in calls)  # "new" may run a job a second time.
        assert is_reordered or (paid <= wanted if operator.has_refused else paid == wanted)
