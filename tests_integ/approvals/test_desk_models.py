"""The refund desk's `--model`, through each real SDK to a loopback server."""

import json

import pytest

from tests.examples.processes import DESK, run
from tests_integ.providers.nested_approval import Call
from tests_integ.providers.wires import as_turn, chat_reply
from tests_integ.servers import bedrock
from tests_integ.servers.http import Server
from tests_integ.vendors import anthropic_cases, ollama_cases

TURNS = [
    Call("callouter", "ask_billing", {"request": "Refund B-7"}),
    Call("callinner", "refund", {"order": "B-7", "amount": 12}),
    "Paid.",
    "Paid\x1b[2J.",
]


def as_bedrock(turn, request):
    call = isinstance(turn, Call) and {"toolUse": {"toolUseId": turn.id, "name": turn.name, "input": turn.input}}
    return bedrock.answer(request, call or turn)


def as_anthropic(turn, request):
    if isinstance(turn, Call):
        return anthropic_cases.answer(anthropic_cases.call(turn.id, turn.name, turn.input), stop="tool_use")
    return anthropic_cases.answer(anthropic_cases.text(turn))


def as_ollama(turn, request):
    fields = {"tool_calls": [ollama_cases.call(turn.name, turn.input)]} if isinstance(turn, Call) else {"content": turn}
    return ollama_cases.answer(ollama_cases.chunk(**fields))


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("bedrock:tiny-1", as_bedrock),
        ("anthropic:tiny-1", as_anthropic),
        ("ollama:tiny-1", as_ollama),
        ("{url}/v1#tiny-1", lambda turn, request: chat_reply(as_turn(turn), request)),
    ],
)
def test_the_desk_runs_on(model, reply):
    turns = iter(TURNS)
    with Server(lambda request: reply(next(turns), request)) as server:
        env = dict.fromkeys(["AWS_ENDPOINT_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"], server.url)
        keys = dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "test")
        done = run(DESK, "--model", model.format(url=server.url), env={**env, **keys})
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Ran: refund of 12.00 for B-7") == 1 and "script" not in done.stdout
    assert r"Desk: Paid\x1b[2J." in done.stdout
    assert all("tiny-1" in request.path + json.dumps(request.json) for request in server.requests)
