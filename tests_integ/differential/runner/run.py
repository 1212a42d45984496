"""Running a program's turns."""

import asyncio
import contextlib
import tempfile
import threading

from . import messages
from .build import ProgramFactory
from .model import Endless
from .tools import Verdict
from .trace import Trace, error_of, message_of, messages_of, result_of

MOST_PAUSES = 4


def run(program):
    """Run a program, and give its trace."""
    trace = Trace(program)
    with tempfile.TemporaryDirectory() as folder:
        try:
            _Run(program, trace, folder).all_turns()
        except (Exception, Endless) as error:
            trace.add("program", "aborted", error=error_of(error))
    return trace.entries()


class _Run:
    def __init__(self, program, trace, folder):
        self._program = program
        self._trace = trace
        self._is_team = "team" in program
        self._factory = ProgramFactory(program, trace, folder)
        self._target = self._factory.build()

    def all_turns(self):
        for number, turn in enumerate(self._program["turns"]):
            if turn.get("direct_call"):
                self._call_directly(turn["direct_call"])
            prompt = messages.prompt(turn.get("prompt"), number)
            for _ in range(MOST_PAUSES):
                questions = self._invoke(turn, prompt)
                if turn.get("restart"):
                    self._restart()
                if not questions:
                    break
                answer = "no" if turn.get("refuse") else "yes"
                prompt = [{"interruptResponse": {"interruptId": each.id, "response": answer}} for each in questions]
        self._restart()

    def _restart(self):
        if self._program.get("session"):
            self._target = self._factory.build()
            self._record_histories("restored")

    def _record_histories(self, what):
        for name, factory in self._factory.agents.items():
            if (agent := factory.agent) is not None:
                self._trace.add("program", what, of=name, messages=messages_of(agent.messages), state=agent.state.get())

    def _call_directly(self, name):
        try:
            outcome = result_of(getattr(self._target.tool, name)(amount=3))
        except Exception as error:
            outcome = error_of(error)
        self._trace.add("program", "direct call", outcome=outcome)

    def _invoke(self, turn, prompt):
        """Make one call, record how it ended, and give the questions that it paused on."""
        resumes = isinstance(prompt, list) and any("interruptResponse" in block for block in prompt)
        self._trace.add("program", "resume" if resumes else "prompt", turn=turn)
        questions = []
        try:
            result = self._call(turn, prompt)
        except Exception as error:
            self._trace.add("program", "raised", error=error_of(error))
        else:
            questions = list(result.interrupts or [])
            outcome = self._team_outcome(result) if self._is_team else _agent_outcome(result)
            self._trace.add("program", "returned", **outcome, questions=sorted(each.name for each in questions))
        self._record_histories("history")
        return questions

    def _call(self, turn, prompt):
        target = self._target
        options = {}
        if turn.get("structured"):
            options["structured_output_model"] = Verdict
        if turn.get("limits"):
            options["limits"] = turn["limits"]
        cancel = turn.get("cancel", "")
        if cancel == "before":
            target.cancel()
        if cancel == "signal":
            options["cancel_signal"] = threading.Event()
            options["cancel_signal"].set()
        if cancel.startswith("on_") or turn.get("via") == "stream":
            return asyncio.run(self._read(target.stream_async(prompt, **options), cancel.removeprefix("on_")))
        if turn.get("via") == "async":
            return asyncio.run(target.invoke_async(prompt, **options))
        return target(prompt, **options)

    async def _read(self, stream, cancel_key):
        async with contextlib.aclosing(stream):
            async for event in stream:
                if cancel_key in event:
                    cancel_key = None
                    self._trace.add("program", "acts", on="stream", do="cancel")
                    self._target.cancel()
        return event["result"]

    def _team_outcome(self, result):
        nodes = result.execution_order if hasattr(result, "execution_order") else result.node_history
        order = [node.node_id for node in nodes]
        return {
            "stop": result.status.value,
            "order": sorted(order) if self._program["team"].get("parallel") else order,
            "nodes": {name: node.status.value for name, node in result.results.items()},
        }


def _agent_outcome(result):
    output = result.structured_output
    return {"stop": result.stop_reason, "message": message_of(result.message), "output": output and output.model_dump()}
