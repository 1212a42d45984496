"""The teams whose pauses 1.70.0 stored in tests/data/upstream-teams.

`python -m tests.multiagent.paused FOLDER`, with 1.70.0 installed, writes them again. For those in RETURNING, run it
with `FOLDER pause` on this release, and then with `FOLDER answer` on 1.70.0.
"""

import sys
from pathlib import Path

from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from tests.multiagent.cast import BeforeNode, Cast, handoff
from tests.multiagent.programs import agent, graph, payer, swarm

LAYOUTS = {
    "file": lambda folder: FileSessionManager("s", storage_dir=str(folder)),
    "snap": lambda folder: SnapshotSessionManager("s", storage=LocalFileStorage(str(folder))),
}
OPENER = agent("a", handoff("b", order=7), "a passed")
TEAMS = {
    "graph_tool": lambda session: graph("ab ac bd ce", b=payer("b"), set_session_manager=session),
    "graph_hook": lambda session: graph(
        "ab bc", BeforeNode("b"), b=agent("b", ("pay", {"amount": 5}), "ok"), set_session_manager=session
    ),
    "swarm_tool": lambda session: swarm(OPENER, payer("b", handoff("c"), "ok"), agent("c"), session_manager=session),
    "swarm_hook": lambda session: swarm(
        OPENER, agent("b", ("pay", {"amount": 5}), "ok"), hooks=[BeforeNode("b")], session_manager=session
    ),
}
TWICE = payer("b", ("pay", {"amount": 6}), "ok")
RETURNING = {
    "graph_returning": lambda session: graph("ab", b=TWICE, set_session_manager=session),
    "swarm_returning": lambda session: swarm(OPENER, TWICE, session_manager=session),
}


def write(folder, step=None):
    for layout, open_session in LAYOUTS.items():
        for name, team in (RETURNING if step else TEAMS).items():
            prompt = "go"
            if step == "answer":
                [question] = team(None)(Cast())("go").interrupts
                prompt = [{"interruptResponse": {"interruptId": question.id, "response": "yes"}}]
            team(open_session(Path(folder, f"{layout}_{name}")))(Cast())(prompt)


if __name__ == "__main__":
    write(*sys.argv[1:])
