"""Agno: an Agent, and nested Teams with a tool that needs confirmation."""

import os
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agno.agent import Agent
from agno.models.base import Model
from agno.models.response import ModelResponse

from ..script import PROMPT, Script, expect


@dataclass
class InstantModel(Model):
    id: str = "instant"
    script: Script | None = None

    def invoke(self, *args, **kwargs):
        words, calls = self.script.next_turn()
        function = {"name": self.script.tool, "arguments": self.script.arguments_json}
        requests = [{"id": call, "type": "function", "function": dict(function)} for call in calls]
        return ModelResponse(role="assistant", content="".join(words) or None, tool_calls=requests)

    async def ainvoke(self, *args, **kwargs):
        return self.invoke()

    async def ainvoke_stream(self, *args, **kwargs):
        for word in self.script.next_turn()[0]:
            yield ModelResponse(content=word)

    def invoke_stream(self, *args, **kwargs):
        raise NotImplementedError

    _parse_provider_response = _parse_provider_response_delta = invoke_stream


def build(script, tools, **options):
    return Agent(model=InstantModel(script=script), tools=tools, telemetry=False, **options)


async def ask(agent):
    return (await agent.arun(PROMPT)).content


def ask_sync(agent):
    return agent.run(PROMPT).content


async def stream(agent):
    return [event.content async for event in agent.arun(PROMPT, stream=True) if event.event == "RunContent"]


def build_team(team, db):
    from agno.team import Team
    from agno.tools import tool

    member = build(team.leaf, [tool(requires_confirmation=True)(team.tools.add)], id="leaf")
    for script in team.callers:
        name = script.tool
        script.call("delegate_task_to_member", {"member_id": member.id, "task": PROMPT})
        store = db if script is team.callers[-1] else None
        member = Team(id=name, members=[member], model=InstantModel(script=script), db=store, telemetry=False)
    return member


def open_database(folder):
    if not folder:
        return None
    from agno.db.sqlite import SqliteDb

    return SqliteDb(db_file=os.path.join(folder, "agno.db"))


@asynccontextmanager
async def nest(team, folder):
    top = build_team(team, open_database(folder))

    async def pause():
        run = await top.arun(PROMPT, session_id=os.urandom(8).hex())
        expect("paused", run.is_paused, True)
        for requirement in run.active_requirements:
            requirement.confirm()
        if folder:
            return {"run_id": run.run_id, "session_id": run.session_id, "requirements": run.requirements}
        return {"run_response": run, "session_id": run.session_id}

    async def resume(paused):
        return (await top.acontinue_run(**paused)).content

    yield pause, resume
