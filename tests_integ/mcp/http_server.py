"""An MCP server on HTTP with no SDK, whose answers to pings and calls a test replaces."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAID = {"content": [{"type": "text", "text": "paid"}]}
GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "till", "version": "1"},
}


class Exchange(BaseHTTPRequestHandler):
    """One request. If a handler sends nothing, the connection is closed without a reply."""

    def send(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def reply(self, **outcome):
        self.send(200, json.dumps({"jsonrpc": "2.0", "id": self.message["id"], **outcome}).encode())

    def do_GET(self):
        self.send(405)

    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if handler := self.server.handlers.get(self.message["method"]):
            handler(self)
        elif "id" in self.message:
            self.reply(error={"code": -32601, "message": "Method not found"})
        else:
            self.send(202)

    def log_message(self, *arguments):
        pass


class HTTPServer(ThreadingHTTPServer):
    """`handlers` maps a method to a function of the `Exchange`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.handlers = {
            "initialize": lambda exchange: exchange.reply(result=GREETING),
            "ping": lambda exchange: exchange.reply(result={}),
            "tools/call": lambda exchange: exchange.reply(result=PAID),
        }
        self.offer({"name": "pay", "inputSchema": {"type": "object"}})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def offer(self, *tools):
        self.handlers["tools/list"] = lambda exchange: exchange.reply(result={"tools": list(tools)})

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # A client that has given up closes its connection.
