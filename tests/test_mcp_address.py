"""A server at an address: its statuses, its sessions, and what is never sent twice."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import pytest

from coursekit import CoursekitError
from coursekit.mcp import McpClient, transports
from tests import odd_mcp_server
from tests.loopback import as_events, serving

TOKEN = "made-up-77aa31c0e5f4"


class Library:
    """A small MCP server that keeps sessions, and notes each tool that it runs."""

    def __init__(self):
        self.sessions = set()
        self.runs = []
        self.keys = []
        self.refusal = None
        self.status_when_expired = 404
        self.while_running = lambda: None
        self.text = "Renewed."

    def answer(self, handler):
        if handler.command == "POST":
            self.take_message(handler)
        elif handler.command == "DELETE":
            self.sessions.discard(handler.headers["Mcp-Session-Id"])
            send_status(handler, 200)
        else:
            send_status(handler, 405)

    def take_message(self, handler):
        message = handler.body
        self.keys.append(handler.headers["Authorization"])
        session = handler.headers["Mcp-Session-Id"]

        if self.refusal:
            send_status(handler, *self.refusal)
        elif message["method"] == "initialize":
            self.start_session(handler)
        elif session not in self.sessions:
            send_status(handler, self.status_when_expired if session else 400)
        elif "id" not in message:
            send_status(handler, 202)
        elif message["method"] == "tools/list":
            tool = {"name": "renew", "inputSchema": {"type": "object"}}
            send_result(handler, {"tools": [tool]})
        else:
            self.run_tool(handler)

    def start_session(self, handler):
        session = uuid4().hex
        self.sessions.add(session)
        about = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "library", "version": "1"},
        }
        send_result(handler, about, {"Mcp-Session-Id": session})

    def run_tool(self, handler):
        self.runs.append(handler.body["params"]["name"])
        status = self.while_running()
        if status:
            send_status(handler, status)
        else:
            send_result(handler, {"content": [{"type": "text", "text": self.text}]})


def send_result(handler, result, headers=()):
    event = {"jsonrpc": "2.0", "id": handler.body["id"], "result": result}
    handler.reply(200, as_events([event]), "text/event-stream", headers)


def send_status(handler, status, words="", content_type="text/plain"):
    handler.reply(status, words, content_type)


@pytest.fixture
def library():
    library = Library()
    with serving(library.answer) as server:
        library.url = f"{server.url}/mcp"
        yield library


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

    proxy = Library()
    with serving(proxy.answer) as proxy_server:
        monkeypatch.setenv("HTTP_PROXY", proxy_server.url)
        McpClient(library.url).close()
        assert not proxy.keys

        monkeypatch.setattr(transports, "is_loopback", lambda host: False)
        McpClient(library.url).close()
        assert proxy.keys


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
