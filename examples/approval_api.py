"""The refund desk as an HTTP service. A worker keeps nothing, so any number of them can share one store.

    python examples/approval_api.py --store DIR --port 8080

    POST /sessions      {"request": "Refund ..."}                           start; gives what waits
    GET  /waiting                                                           list, across all sessions
    POST /waiting/ID    {"decision": "approve", "by": "ana", "input": {}}   answer; "input" is optional
                        {"decision": "reject", "by": "ana", "message": "..."}
                        {"decision": "answer", "by": "ana", "value": ...}   for `outcome_unknown`
                        {"decision": "continue"}                            for "expired" and "unfinished"

There is no authentication: whoever reaches the port can approve, under any name. So it binds to loopback only.
Put your own login in front of it, and take `by` from that.
"""

import argparse
import contextlib
import json
import os
import traceback
import uuid
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from refund_desk import REQUEST, open_desk

from strands.approvals import find_waiting, list_waiting, send_answer
from strands.types.exceptions import ResumeConflictError, SessionException

MAX_BODY_BYTES = 1_000_000


class Service:
    def __init__(self, store, expires_in):
        self.store, self.expires_in = store, expires_in

    def start(self, body):
        session_id = uuid.uuid4().hex
        return self._report(session_id, self._desk(session_id)(text_in(body, "request") or REQUEST))

    def list(self):
        found = list_waiting(self.store)
        return {"items": [item.to_dict() for item in found.items], "damaged": [*map(asdict, found.damaged)]}

    def answer(self, question_id, body):
        item = find_waiting(self.store, question_id)
        result = send_answer(item, self._desk, answer_in(body, item), by=text_in(body, "by"))
        return self._report(item.session_id, result)

    def _desk(self, session_id):
        return open_desk(session_id, self.store, expires_in=self.expires_in)

    def _report(self, session_id, result):
        waiting = [item.to_dict() for item in list_waiting(self.store, session_id=session_id).items]
        return {"session_id": session_id, "waiting": waiting, "reply": None if waiting else str(result).strip()}


def answer_in(body, item):
    decision = body.get("decision")
    question = item.interrupt
    if item.status != "open":
        if decision == "continue":
            return None
        raise ResumeConflictError(f'{item.id} is {item.status}, and takes only "continue".')
    if decision == "approve":
        return question.approve(body.get("input"), text_in(body, "by"))
    if decision == "reject":
        return question.reject(text_in(body, "message"), text_in(body, "by"))
    if decision == "answer":
        return question.respond(body.get("value"))
    raise ValueError('"decision" has to be "approve", "reject" or "answer".')


def text_in(body, name):
    if not isinstance(body.get(name), str | None):
        raise ValueError(f'"{name}" has to be a string.')
    return body.get(name)


def status_of(error):
    if isinstance(error, ResumeConflictError):
        return 409
    if isinstance(error, SessionException):  # A damaged one is also a ValueError, but not the caller's fault.
        return 500
    return 400 if isinstance(error, ValueError) else {LookupError: 404, PermissionError: 403}.get(type(error), 500)


class Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_GET(self):
        try:
            status, reply = self.route(self.server.service)
        except Exception as error:
            status, reply = status_of(error), {"error": str(error)}
            if status == 500:
                traceback.print_exc()
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def route(self, service):
        # A web page can reach loopback too, but not under this host name with a JSON body.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            raise PermissionError("This service answers only as 127.0.0.1 or localhost.")
        match self.command, self.path.strip("/").split("/"):
            case "POST", ["sessions"]:
                return 201, service.start(self.body())
            case "GET", ["waiting"]:
                return 200, service.list()
            case "POST", ["waiting", question_id]:
                return 200, service.answer(question_id, self.body())
        raise LookupError("There are POST /sessions, GET /waiting and POST /waiting/ID.")

    def body(self):
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= MAX_BODY_BYTES:
            raise ValueError(f"The body may have {MAX_BODY_BYTES} bytes.")
        body = json.loads(self.rfile.read(size) or "{}")
        if self.headers.get_content_type() != "application/json" or not isinstance(body, dict):
            raise ValueError("Send a JSON object, with Content-Type: application/json.")
        return body


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--store", required=True, help="a folder or an s3:// URL")
    parser.add_argument("--port", type=int, default=8080, help="0 picks a free one")
    parser.add_argument("--expires-in", type=float, metavar="SECONDS")
    args = parser.parse_args()
    if not args.store.startswith("s3://"):
        os.makedirs(args.store, mode=0o700, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", args.port), Handler) as server, contextlib.suppress(KeyboardInterrupt):
        server.service = Service(args.store, args.expires_in)
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
