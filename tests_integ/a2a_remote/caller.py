"""The local agent. Run as a program, it approves whatever its session has open."""

import sys

from a2a.client import ClientConfig

from strands import Agent
from strands.agent.a2a_agent import A2AAgent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call


def remote(url, streaming=True, http=None):
    return A2AAgent(url, name="bank", timeout=60, client_config=ClientConfig(streaming=streaming, httpx_client=http))


def report(messages):
    results = [block["toolResult"] for block in messages[-1]["content"]]
    return " | ".join(f"{result['status']}: {result['content'][0]['text'].strip()}" for result in results)


def boss(delegate, *orders, folder=None, **options):
    session = folder and SnapshotSessionManager("s", storage=LocalFileStorage(str(folder)))
    model = ScriptedModel([[tool_call("bank", input=each) for each in orders], report])
    return Agent(model, name="boss", tools=[delegate], session_manager=session, callback_handler=None, **options)


if __name__ == "__main__":
    url, folder, mode = sys.argv[1:]
    agent = boss(remote(url, mode == "True"), folder=folder)
    print(agent([question.approve() for question in agent.pending_interrupts]), end="")
