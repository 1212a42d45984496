"""A durable turn that has not ended is listed, and the watcher continues one whose worker has died."""

import asyncio
import json
import time
from functools import partial

import pytest
from starlette.testclient import TestClient

from strands.approvals import inbox_app, list_waiting, send_answer, watch, watch_async
from strands.hooks import AfterInvocationEvent, BeforeModelCallEvent
from strands.types.exceptions import ResumeConflictError
from tests.approvals.bank import storage_at
from tests.approvals.inbox.pages import buttons, press, soup, text
from tests.approvals.office import effects
from tests.approvals.test_command_for_teams import DONE, ERROR
from tests.approvals.test_watcher import PlainStorage, is_moving, model_call_counter
from tests.approvals.till import till
from tests.examples.processes import COMMAND, ROOT, finish, start

pytestmark = pytest.mark.slow

on_a_folder = pytest.mark.parametrize("store", ["files"], indirect=True)


def begin_turn(store, session_id, mishap, lease="0.3"):
    line = ["-m", "tests.approvals.till", session_id, store]
    return start(*line, cwd=ROOT, env={"OFFICE_MISHAP": mishap, "BANK_LEASE": lease})


def kill_turn(store, session_id, place):
    assert finish(begin_turn(store, session_id, f"die in {place}")).returncode == 9


def listed(store, **filters):
    found = list_waiting(store, **filters)
    assert found.damaged == []
    return [(item.session_id, item.status, item.interrupt.name) for item in found.items]


def one_pass(store, **options):
    errors = []
    watch(store, partial(till, store=store), on_error=lambda *each: errors.append(each), once=True, **options)
    assert errors == []


def watch_until_at_rest(store):
    give_up_at = time.monotonic() + 60
    while is_moving(store) and time.monotonic() < give_up_at:
        one_pass(store)


def command(store, *arguments):
    return finish(start(*COMMAND, "--store", store, "--agent", "tests.approvals.till:till", *arguments, cwd=ROOT))


@pytest.mark.parametrize(("place", "left"), [("model", []), ("tool", ["outcome_unknown"])])
@pytest.mark.parametrize(
    ("store", "name"),
    [("files", "one"), ("sqlite", "one"), ("files", "files"), ("sqlite", "graph")],
    indirect=["store"],
)
def test_a_killed_turn_is_listed_and_continued(store, name, place, left):
    kill_turn(store, name, place)
    assert listed(store) == listed(store, status="unfinished") == [(name, "unfinished", "turn")]
    assert listed(store, status="open") == []
    watch_until_at_rest(store)
    assert (listed(store), effects()) == ([(name, "open", question) for question in left], [5])


def test_a_turn_is_not_taken_for_an_earlier_question_nor_for_a_later_turn(store):
    [question] = till("one", store)("500").interrupts
    assert listed(store) == [("one", "open", "approval")]
    till("one", store)([question.approve()])
    kill_turn(store, "one", "model")
    [first] = list_waiting(store).items
    assert (first.interrupt.name, first.interrupt.path) == ("turn", ["teller"])
    watch_until_at_rest(store)
    assert till("one", store).messages[-1]["content"] == [{"text": "Done."}]
    kill_turn(store, "one", "model")
    with pytest.raises(ResumeConflictError, match="dealt with"):
        send_answer(first, partial(till, store=store), None, by="ana")
    assert effects() == [500, 5, 5]


@on_a_folder
def test_the_resume_of_a_durable_turn_is_listed_by_its_question(store, monkeypatch):
    agent = till("one", store)
    [question] = agent("500").interrupts
    monkeypatch.setenv("OFFICE_MISHAP", "fail in model")
    with pytest.raises(Exception, match="title"):
        agent([question.approve()])
    assert listed(store) == [("one", "unfinished", "approval")]


@pytest.mark.parametrize("how", ["raised", "raised at the end", "cancelled", "task cancelled"])
async def test_a_turn_that_was_stopped_is_listed_and_left_alone(store, how):
    async def stop(event):
        if how.startswith("raised"):
            raise RuntimeError("down")
        agent.cancel() if how == "cancelled" else turn.cancel()
        await asyncio.sleep(0 if how == "cancelled" else 60)

    agent = till("one", store)
    agent.add_hook(stop, AfterInvocationEvent if how == "raised at the end" else BeforeModelCallEvent)
    turn = asyncio.create_task(agent.invoke_async("5"))
    await asyncio.wait([turn])
    turn.cancelled() or turn.exception()
    calls = []
    await watch_async(store, partial(till, store=store, hooks=[model_call_counter(calls)]), once=True)
    assert (listed(store), calls) == ([("one", "unfinished", "turn")], [])
    await till("one", store).invoke_async("6")
    assert listed(store) == []


def test_a_running_turn_is_listed_and_left_alone(store, tmp_path):
    worker = begin_turn(store, "one", "hang in tool", lease="30")
    while not effects() and worker.poll() is None:
        time.sleep(0.01)
    told = []
    one_pass(store, notify=told.append)
    meanwhile = listed(store)
    (tmp_path / "effects.go").touch()
    assert (finish(worker).returncode, meanwhile, told) == (0, [("one", "unfinished", "turn")], [])
    assert (listed(store), effects()) == ([], [5])


@on_a_folder
@pytest.mark.parametrize("is_given_again", [False, True])
@pytest.mark.parametrize(
    ("options", "name"),
    [({"invocation_state": {"role": "trainee"}}, "invocation_state['role']"), ({"limits": {"turns": 5}}, "limits")],
)
def test_a_killed_turn_with_arguments_is_left_to_a_person(store, monkeypatch, caplog, options, name, is_given_again):
    monkeypatch.setenv("TILL_OPTIONS", json.dumps(options))
    kill_turn(store, "one", "model")
    one_pass(store)
    assert listed(store) == [("one", "unfinished", "turn")]
    till("one", store)(**(options if is_given_again else {}))
    assert (listed(store), effects(), name in caplog.text) == ([], [5], not is_given_again)


@on_a_folder
def test_the_watcher_continues_a_turn_whose_only_argument_is_stored(store, monkeypatch):
    monkeypatch.setenv("TILL_OPTIONS", json.dumps({"invocation_state": {"requested_by": "ana"}}))
    kill_turn(store, "one", "model")
    watch_until_at_rest(store)
    assert (listed(store), effects()) == ([], [5])


@on_a_folder
def test_a_killed_turn_is_left_alone_on_a_store_with_no_fencing(store):
    kill_turn(store, "one", "model")
    one_pass(PlainStorage(storage_at(store)))
    assert listed(store) == [("one", "unfinished", "turn")]


@on_a_folder
def test_the_turn_of_a_sub_agent_goes_on_only_through_its_caller(store):
    kill_turn(store, "caller", "model")
    one_pass(store, session_id="callee")
    assert listed(store) == [("caller", "unfinished", "turn"), ("callee", "unfinished", "nested_turn")]
    [inner] = list_waiting(store, session_id="callee").items
    with pytest.raises(ValueError, match="without its caller"):
        send_answer(inner, partial(till, store=store), None, by="ana")
    assert buttons(browser(store).get(f"/questions/{inner.id}")) == []
    one_pass(store)
    assert (listed(store), effects()) == ([], [5])


@on_a_folder
def test_the_watcher_continues_the_resume_of_a_sub_agent_only_through_its_caller(store):
    till("caller", store)("500")
    kill_turn(store, "caller", "model")
    one_pass(store, session_id="callee")
    assert listed(store, session_id="callee") == [("callee", "unfinished", "approval")]
    watch_until_at_rest(store)
    assert (listed(store), effects()) == ([], [500])


@on_a_folder
@pytest.mark.parametrize(("action", "said"), [("continue", "| Done."), ("abandon", "turn of session one is given up")])
def test_the_command_shows_a_killed_turn_and_settles_it(store, action, said):
    kill_turn(store, "one", "model")
    [item] = json.loads(command(store, "list", "--json").stdout)["items"]
    assert f"was cut short. `continue {item['id']}`" in command(store, "list").stdout
    refused = command(store, "approve", item["id"])
    assert refused.returncode == ERROR and "takes no answer" in refused.stderr
    done = command(store, action, item["id"])
    assert done.returncode == DONE and said in done.stdout
    assert (listed(store), effects()) == ([], [5])


def browser(store):
    app = inbox_app(store, partial(till, store=store), user=lambda request: "ana")
    return TestClient(app, "http://localhost", headers={"sec-fetch-site": "same-origin"})


@on_a_folder
@pytest.mark.parametrize(
    ("place", "said"), [("model", "This turn has ended. The agent’s replyDone."), ("tool", "Outcome unknown")]
)
def test_the_page_shows_a_killed_turn_and_continues_it(store, place, said):
    kill_turn(store, "one", place)
    ana = browser(store)
    [row] = soup(ana.get("/?view=unfinished")).select("a.row")
    assert "In progress" in row.text and "Question" not in row.text
    page = ana.get(row["href"])
    assert "needs no answer" in text(page)
    assert said in text(press(ana, page, "Continue the work"))
    assert effects() == [5]
