"""One run of an agent whose MCP server asks before it pays: `till.py FOLDER [ANSWER]` prints the open questions."""

import json
import sys
from pathlib import Path

from mcp import StdioServerParameters, stdio_client

from strands import Agent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.tools.mcp import MCPClient

if __name__ == "__main__":
    folder, *answers = sys.argv[1:]
    server = [str(Path(__file__).with_name("sdk_server.py")), folder]
    parameters = StdioServerParameters(command=sys.executable, args=server)
    client = MCPClient(lambda: stdio_client(parameters), elicitation="interrupt")
    model = ScriptedModel([tool_call("pay", order="A"), "done"])
    session = SnapshotSessionManager("till", storage=LocalFileStorage(Path(folder, "sessions")))
    agent = Agent(model=model, tools=[client], session_manager=session, callback_handler=None)
    prompt = [agent.pending_interrupts[0].respond(json.loads(answer)) for answer in answers] or "Pay for A"
    result = agent(prompt)
    agent.cleanup()
    print(json.dumps([question.reason for question in result.interrupts or []]))
