"""A server at an address: its statuses, its sessions, and what is never sent twice."""

import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from coursekit import CoursekitError
from coursekit.mcp import McpClient, transports
from tests import odd_mcp_server

TOKEN = "made-up-77aa31c0e5f4"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        session = self.headers["Mcp-Session-Id"]

        if self.server.refusal:
            self.reply(*self.server.refusal)
        elif message["method"] == "initialize":
            self.start_session(message)
        elif session not in self.server.sessions:
            self.reply(self.server.status_when_expired if session else 400)
        elif "id" not in message:
            self.reply(202)
        elif message["method"] == "tools/list":
            tool = {"name": "renew", "inputSchema": {"type": "object"}}
            self.answer(message, {"tools": [tool]})
        else:
            self.run_tool(message)

    def do_DELETE(self):
        self.server.sessions.discard(self.headers["Mcp-Session-Id"])
        self.reply(200)

    def do_GET(self):
        self.reply(405)

    def start_session(self, message):
        session = uuid4().hex
        self.server.sessions.add(session)
        about = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "library", "version": "1"},
        }
        self.answer(message, about, session)

    def run_tool(self, message):
        self.server.runs.append(message["params"]["name"])
        status = self.server.while_running()
        if status:
            self.reply(status)
        else:
            self.answer(
                message, {"content": [{"type": "text", "text": self.server.text}]}
            )

    def answer(self, message, result, session=None):
        event = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        self.reply(200, f"data: {event}\n\n", "text/event-stream", session)

    def reply(self, status, body="", kind="text/plain", session=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if session:
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class Library(ThreadingHTTPServer):
    """A small MCP server that keeps sessions, and notes each tool that it runs."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.sessions = set()
        self.runs = []
        self.keys = []
        self.refusal = None
        self.status_when_expired = 404
        self.while_running = lambda: None
        self.text = "Renewed."


@pytest.fixture
def library():
    with Library() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def client(library):
    with closing(McpClient(library.url)) as client:
        yield client


def renew(client):
    return client.call_tool("renew", {}).content[0].text


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "`headers`"), (403, "`headers`"), (404, "/mcp"), (405, "SSE"), (503, "")],
)
def test_a_refusal_gives_its_status_and_its_words_but_not_the_key(
    library, status, advice
):
    library.refusal = (status, f"No such token: {TOKEN}")
    words = rf"HTTP {status} .*{advice}.*\nIt said: No such token: \*\*\*$"
    with pytest.raises(CoursekitError, match=words):
        McpClient(library.url, headers={"Authorization": f"Bearer {TOKEN}"})
    assert set(library.keys) == {f"Bearer {TOKEN}"}


def test_a_refused_call_did_not_run_and_keeps_the_session(library, client):
    sessions = set(library.sessions)
    library.refusal = (429, "<html>Slow down</html>", "text/html")
    with pytest.raises(CoursekitError, match=r"HTTP 429 \(Too Many Requests\).$"):
        renew(client)

    library.refusal = None
    assert renew(client) == "Renewed."
    assert library.sessions == sessions


def test_a_gateways_error_may_follow_an_action_that_ran(library, client):
    library.while_running = lambda: 504
    with pytest.raises(CoursekitError, match="HTTP 504.*may have run"):
        renew(client)
    assert library.runs == ["renew"]


def test_calls_in_an_expired_session_each_run_once_in_one_new_session(library, client):
    library.sessions.clear()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(renew, [client] * 8)) == ["Renewed."] * 8
    assert len(library.runs) == 8
    assert len(library.sessions) == 1

    client.close()
    assert not library.sessions


def test_a_session_that_expires_after_the_action_does_not_repeat_it(library, client):
    # After a tool that it has not seen listed, the SDK asks for the list.
    library.while_running = library.sessions.clear
    with pytest.raises(CoursekitError, match="new session. The tool may have run"):
        client.call_tool("unlisted", {})
    assert library.runs == ["unlisted"]


def test_after_a_400_only_the_next_call_goes_to_a_new_session(library, client):
    library.status_when_expired = 400
    library.sessions.clear()
    with pytest.raises(CoursekitError, match="HTTP 400.*starts a new session"):
        renew(client)
    assert library.runs == []
    assert renew(client) == "Renewed."

    library.sessions.clear()
    assert [tool.name for tool in client.list_tools()] == ["renew"]


def test_a_streamed_result_may_pass_one_mebibyte(library, client):
    library.text = "x" * 3_000_000
    assert renew(client) == library.text


def test_a_streamed_result_past_the_limit_is_an_error(library, monkeypatch):
    monkeypatch.setattr(transports, "LARGEST_STREAMED_RESULT", 1000)
    library.text = "x" * 2000
    client = McpClient(library.url)
    with closing(client), pytest.raises(CoursekitError, match="1000.*may have run"):
        renew(client)


def test_only_a_server_elsewhere_is_reached_through_the_proxy(library, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)

    with Library() as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/mcp"))
        McpClient(library.url).close()
        assert not proxy.keys

        monkeypatch.setattr(transports, "is_loopback", lambda host: False)
        McpClient(library.url).close()
        assert proxy.keys
        proxy.shutdown()


def test_what_counts_as_this_computer():
    assert all(map(transports.is_loopback, ["localhost", "127.0.0.2", "::1"]))
    assert not any(map(transports.is_loopback, ["localhost.example", "192.0.2.1"]))


@pytest.fixture
def odd():
    """The process and the address of a server that the SDK itself serves."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, odd_mcp_server.__file__, str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "running on" in line)
            yield process, f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def test_a_call_works_and_a_server_that_hangs_or_dies_is_an_error(odd):
    process, address = odd
    with closing(McpClient(f"{address}?key=a-secret", timeout=3)) as client:
        with pytest.raises(CoursekitError, match="timed out.*3 s.*may still finish"):
            client.call_tool("hang", {})
        assert client.tools()[1].function() == "diary.today"

        with pytest.raises(CoursekitError, match=r"key=\*\*\* broke.*may have run"):
            client.call_tool("die", {})
        process.wait()
        with pytest.raises(CoursekitError, match=r"key=\*\*\* could not be") as caught:
            client.call_tool("echo", {})
        assert "may have run" not in str(caught.value)
