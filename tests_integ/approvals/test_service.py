"""examples/approval_api.py, as two workers on one store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from tests.examples.processes import ROOT, finish, start


class Worker:
    def __init__(self, store):
        self.process = start(ROOT / "examples" / "approval_api.py", "--store", store, "--port", 0)
        self.url = self.process.stdout.readline().split()[-1]
        self.client = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60)
        self.printed = None

    def post(self, path, **body):
        return self.client.post(path, json=body)

    def stop(self):
        if self.printed is None:
            self.client.close()
            self.process.kill()
            self.printed = finish(self.process).stdout
        return self.printed


@pytest.fixture
def hire():
    with ExitStack() as stack:

        def hire(store):
            worker = Worker(store)
            stack.callback(worker.stop)
            return worker

        yield hire


@pytest.mark.parametrize("where", ["folder", "s3"])
def test_any_worker_takes_an_answer_and_only_one_acts_on_it(where, hire, tmp_path, request):
    store = tmp_path / "new" if where == "folder" else f"s3://{request.getfixturevalue('s3').new_bucket()}/desk"
    one, two = hire(store), hire(store)
    assert one.url.startswith("http://127.0.0.1:")
    small, large = (f"/waiting/{item['id']}" for item in one.post("/sessions").json()["waiting"])
    assert [f"/waiting/{item['id']}" for item in two.client.get("/waiting").json()["items"]] == [small, large]
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda worker: worker.post(small, decision="approve", by="ana"), [one, two] * 2)
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    printed = one.stop()
    ending = two.post(large, decision="reject", message="Too much.").json()
    assert (ending["waiting"], ending["reply"]) == ([], "Refunded 40.00 for A-1001. Too much.")
    assert (printed + two.stop()).count("Ran:") == 1


def test_a_bad_request_runs_nothing(hire, tmp_path):
    worker = hire(tmp_path)
    path, yes = f"/waiting/{worker.post('/sessions').json()['waiting'][0]['id']}", {"decision": "approve"}
    replies = [
        (400, worker.post(path, decision="maybe")),
        (400, worker.post(path, **yes, input={"order": "A", "amount": "ten"})),
        (400, worker.post(path, **yes, by=7)),
        (400, worker.post(path, decision="answer", value="yes")),
        (400, worker.client.post(path, json=[yes])),
        (400, worker.client.post(path, content=b"{", headers={"Content-Type": "application/json"})),
        (400, worker.client.post(path, json=yes, headers={"Content-Type": "text/plain"})),
        (403, worker.client.post(path, json=yes, headers={"Host": "shop.example"})),
        (404, worker.post("/waiting/nothing", **yes)),
        (404, worker.client.get(path)),
    ]
    assert [reply.status_code for _, reply in replies] == [status for status, _ in replies]
    assert len(worker.client.get("/waiting").json()["items"]) == 2 and "Ran:" not in worker.stop()
