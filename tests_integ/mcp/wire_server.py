"""An MCP server on stdio with no SDK, for replies that an SDK would not let a server send.

Run with `modern` it speaks protocol 2026-07-28, and otherwise 2025-11-25.
"""

import json
import sys

MODERN = "modern" in sys.argv
TASKS = "io.modelcontextprotocol/tasks"
WHEN = "2026-01-01T00:00:00Z"
PAGES = [["reply", "seen"], ["silent", "job"], ["grow", "garble"]]
CACHING = {"ttlMs": 0, "cacheScope": "private"} if MODERN else {}

received = []
task_steps = []
listeners = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def task(**fields):
    lifetime = {"ttlMs": None, "pollIntervalMs": 1} if MODERN else {"ttl": None, "pollInterval": 1}
    return {"taskId": "t1", "status": "working", "createdAt": WHEN, "lastUpdatedAt": WHEN, **lifetime, **fields}


def describe(name):
    support = {"execution": {"taskSupport": "optional"}} if name == "job" and not MODERN else {}
    return {"name": name, "inputSchema": {"type": "object"}, **support}


def list_tools(params):
    page = int(params.get("cursor", 0))
    more = {"nextCursor": str(page + 1)} if page + 1 < len(PAGES) else {}
    if "endless" in sys.argv:
        more = {"nextCursor": "1"}
    return {"tools": [describe(name) for name in PAGES[page]], **more, **CACHING}


def call_tool(params):
    name, arguments = params["name"], params.get("arguments") or {}
    if name == "seen":
        return text(json.dumps(received))
    if name == "job" and (MODERN or "task" in params):
        task_steps[:] = arguments["steps"]
        return task(resultType="task") if MODERN else {"task": task()}
    if name == "grow":
        PAGES[-1].append("extra")
        meta = {"params": {"_meta": {"io.modelcontextprotocol/subscriptionId": listeners[0]}}} if listeners else {}
        send(method="notifications/tools/list_changed", **meta)
    if name == "garble":
        print("a stray print()", flush=True)
    return None if name == "silent" else arguments.get("result", text("plain"))


def listen(request):
    listeners.append(request["id"])
    meta = {"io.modelcontextprotocol/subscriptionId": request["id"]}
    accepted = {"notifications": request["params"]["notifications"], "_meta": meta}
    send(method="notifications/subscriptions/acknowledged", params=accepted)


def answer(request):
    """Return the result, or None to stay silent. A `LookupError` stands for an unknown method."""
    method, params = request["method"], request.get("params") or {}
    tools = {"tools": {"listChanged": True}}
    if method == "server/discover" and MODERN:
        return {"supportedVersions": ["2026-07-28"], "capabilities": {**tools, "extensions": {TASKS: {}}}, **CACHING}
    if method == "initialize":
        capabilities = {**tools, "tasks": {"requests": {"tools": {"call": {}}}}}
        about = {"name": "wire", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": capabilities, "serverInfo": about}
    return {
        "ping": dict,
        "tools/list": lambda: list_tools(params),
        "tools/call": lambda: call_tool(params),
        "subscriptions/listen": lambda: listen(request),
        "tasks/get": lambda: task(**(task_steps.pop(0) if len(task_steps) > 1 else task_steps[0])),
        "tasks/result": lambda: task_steps[0]["result"],
        "tasks/update": dict,
        "tasks/cancel": lambda: {} if MODERN else task(status="cancelled"),
    }[method]()


def serve(request):
    if error := ((request.get("params") or {}).get("arguments") or {}).get("error"):
        return send(id=request["id"], error=error)
    try:
        result = answer(request)
    except LookupError:
        return send(id=request["id"], error={"code": -32601, "message": "Method not found"})
    if result is not None:
        send(id=request["id"], result={"resultType": "complete", **result} if MODERN else result)


if __name__ == "__main__":
    for line in sys.stdin:
        received.append(json.loads(line))
        if "id" in received[-1] and "method" in received[-1] and "mute" not in sys.argv:
            serve(received[-1])
