"""Stored samples of a strict question, a half-met quorum and a divergence. Run this file for those of a new version."""

import contextlib
import shutil
import sys
from pathlib import Path

import pytest

from strands import tool
from strands.testing import tool_call
from strands.types.exceptions import ReplayError
from tests.pause.kit import agent, approve, names, pay, remove_locks, session_in, strict

SAMPLES = Path(__file__).parents[1] / "data" / "cascade-sessions"


def desk(store, folder, effects, today):
    """A tool that has spent its approval, a transfer for two people, and a dated prompt. Samples depend on it."""
    payment = tool(name="pay")(lambda amount: effects.append(amount) or "paid")

    @tool
    def charge() -> str:
        effects.append("charge")
        return str(agent("payer", pay(1), tools=[payment])("go"))

    @tool
    def transfer(amount: int, currency: str = "USD") -> None:
        effects.append(f"{amount} {currency}")

    @tool(cascade=True)
    def dated() -> str:
        return str(agent("payer", pay(3), tools=[payment])(f"It is {today}."))

    return agent(
        "desk",
        [tool_call("charge"), tool_call("transfer", amount=2), tool_call("dated")],
        tools=[charge, transfer, dated],
        hooks=[strict("charge", "pay"), strict("transfer", approvers=["ana", "ben"], quorum=2)],
        session_manager=session_in(store, folder),
    )


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("*/*_doubts")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_pause_keeps_its_spent_approval_its_votes_and_its_divergence(sample, tmp_path):
    effects = []
    top = desk(sample.name.partition("_")[0], shutil.copytree(sample, tmp_path / "store"), effects, "Friday")
    inner, transfer, diverged = top.pending_interrupts
    assert inner.reruns == ["charge"]
    assert (transfer.approved_by, transfer.defaults) == (["ana"], {"currency": "USD"})
    assert (diverged.name, diverged.reason["prompt_before"]) == ("replay_diverged", "It is Monday.")
    with pytest.raises(PermissionError):
        top([transfer.approve(by="eve")])

    again = top([inner.approve(), transfer.approve(by="ben"), diverged.respond("same")])
    assert ([question.tool_use["name"] for question in again.interrupts], set(effects)) == (["charge"], {"2 USD", 3})
    assert (names(top(approve(again))), effects[2:]) == ([], ["charge", 1])


def write_sample(store, folder):
    charge, transfer, payment = desk(store, folder, [], "Monday")("go").interrupts
    with contextlib.suppress(ReplayError):
        desk(store, folder, [], "Tuesday")([charge.approve(), transfer.approve(by="ana"), payment.approve()])


if __name__ == "__main__":
    for layout in ("file", "snapshot"):
        write_sample(layout, SAMPLES / sys.argv[1] / f"{layout}_doubts")
    remove_locks(SAMPLES)
