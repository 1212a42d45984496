import json
import os
import sys
from pathlib import Path

import pytest

from strands import Agent
from strands.approvals import RequireApproval
from strands.sandbox.errors import SandboxTimeoutError
from strands.sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools.python_repl import make_python_repl, python_repl


@pytest.fixture(autouse=True)
def this_interpreter(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


def run(code, tool=python_repl, **options):
    return Agent(model=ScriptedModel([]), tools=[tool]).tool.python_repl(code=code, **options)


def outcome(code):
    [block] = run(code)["content"]
    return block.get("json") or json.loads(block["text"])


def test_code_reaches_the_interpreter_unchanged():
    text = "'$(echo no)' \"é\" `x` \\\nEOF"
    assert outcome(f"print({text!r})") == {"output": f"{text}\n", "error": "", "exit_code": 0}


def test_files_last_between_calls_and_variables_do_not():
    outcome("x = 1; open('note', 'w').write('kept')")
    second = outcome("print(open('note').read()); print(x)")
    assert (second["output"], second["exit_code"]) == ("kept\n", 1)
    assert "NameError" in second["error"]


def test_asking_for_input_fails_at_once():
    assert "EOFError" in outcome("input()")["error"]


@pytest.mark.parametrize(
    "error, shown",
    [
        (SandboxTimeoutError(5, stdout="so far"), '{"output": "so far", "error": "", "exit_code": 124}'),
        (OSError("no container"), "PythonReplError - no container"),
    ],
)
def test_a_failure_of_the_bound_sandbox_is_an_error_result(error, shown):
    asked = []

    class Failing(NotASandboxLocalEnvironment):
        async def execute_code(self, code, language, *, timeout=None, **options):
            asked.append((code, language, timeout))
            raise error

    result = run("pass", make_python_repl(sandbox=Failing(), language="pypy3"), timeout=5)
    assert result["status"] == "error" and shown in result["content"][0]["text"]
    assert asked == [("pass", "pypy3", 5)]


def test_gated_code_runs_only_after_its_approval():
    model = ScriptedModel([tool_call("python_repl", code="open('ran', 'w')"), "Done"])
    agent = Agent(model=model, tools=[python_repl], hooks=[RequireApproval("python_repl")], callback_handler=None)
    [question] = agent("Go").interrupts
    assert not Path("ran").exists()
    agent([{"interruptResponse": {"interruptId": question.id, "response": True}}])
    assert Path("ran").exists()


def test_bad_arguments():
    assert "timeout must be a positive" in run("pass", timeout=0)["content"][0]["text"]
    for options in ({"language": "python3; ls"}, {"name": ""}):
        with pytest.raises(ValueError, match=next(iter(options))):
            make_python_repl(**options)
