"""The life of a server that the client starts: one process, whatever is called when."""

import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from coursekit import CoursekitError
from coursekit.mcp import McpClient

KEY = "made-up-5c1d7e9a40b2"
# Each run of this server connects to the test, which so sees it start and end.
SERVER = """
import os, socket, sys
import anyio

line = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
from mcp.server import MCPServer

server = MCPServer("watched")

@server.tool()
def pid() -> int:
    return os.getpid()

@server.tool()
async def hang():
    line.sendall(b"h")
    try:
        await anyio.sleep_forever()
    finally:
        line.sendall(b"c")

@server.tool()
def die():
    line.sendall(b"d")
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(1)

server.run()
"""


class Watcher:
    def __init__(self, listener, file):
        self.listener = listener
        self.file = file
        self.command = [sys.executable, str(file), str(listener.getsockname()[1])]

    def next_run(self):
        """Give what the next process sends, as a file that ends when it does."""
        line, _ = self.listener.accept()
        with line:
            line.settimeout(60)
            return line.makefile("rb")

    def assert_no_other_run(self):
        self.listener.settimeout(0)
        with pytest.raises(BlockingIOError):
            self.listener.accept()


@pytest.fixture
def watcher(tmp_path):
    file = tmp_path / "server.py"
    file.write_text(SERVER)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield Watcher(listener, file)


@pytest.fixture
def client(watcher):
    with closing(McpClient(*watcher.command)) as client:
        yield client


def pid(client):
    return client.call_tool("pid", {}).content[0].text


@pytest.fixture
def press_ctrl_c():
    if sys.platform == "win32":
        pytest.skip("Windows cannot send a signal to one thread.")

    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_calls_from_many_threads_after_close_start_one_server(watcher, client):
    client.close()
    client.close()
    assert watcher.next_run().read() == b""

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(pid, [client] * 8))) == 1
    client.close()
    assert watcher.next_run().read() == b""
    watcher.assert_no_other_run()


def test_close_ends_a_call_that_waits_and_starts_nothing(watcher, client):
    run = watcher.next_run()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(client.call_tool, "hang", {})
        assert run.read(1) == b"h"
        assert pid(client)  # The call that waits holds up no other.
        client.close()

    with pytest.raises(CoursekitError, match=r"close\(\) was called.*may have run"):
        call.result()
    run.read()
    watcher.assert_no_other_run()


def test_close_ends_a_server_that_is_still_starting(watcher, client):
    client.close()
    watcher.next_run().read()
    watcher.file.write_text(SERVER.replace("server.run()", "sys.stdin.read()"))
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(pid, client)
        run = watcher.next_run()
        client.close()

    with pytest.raises(CoursekitError, match=r"close\(\) was called.$"):
        call.result()
    assert run.read() == b""


def test_a_server_that_dies_says_why_and_the_call_is_not_repeated(watcher, client):
    first = pid(client)
    with pytest.raises(CoursekitError, match="(?s)stopped.*may have run.*of memory"):
        client.call_tool("die", {})
    assert watcher.next_run().read() == b"d"

    assert pid(client) != first
    client.close()
    assert watcher.next_run().read() == b""


def test_ctrl_c_cancels_the_call_and_keeps_the_server(watcher, client, press_ctrl_c):
    first = pid(client)
    run = watcher.next_run()
    threading.Thread(target=lambda: run.read(1) and press_ctrl_c()).start()
    with pytest.raises(KeyboardInterrupt):
        client.call_tool("hang", {})

    assert run.read(1) == b"c"
    assert pid(client) == first


def test_ctrl_c_while_a_server_starts_leaves_no_process(watcher, press_ctrl_c):
    watcher.file.write_text(SERVER.replace("server.run()", "sys.stdin.read()"))
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(watcher.next_run)
        started.add_done_callback(lambda _: press_ctrl_c())
        with pytest.raises(KeyboardInterrupt):
            McpClient(*watcher.command)
    assert started.result().read() == b""


def test_pythons_exit_stops_a_server_that_would_stay(watcher):
    watcher.file.write_text(SERVER + "line.recv(1)")
    script = "import sys, coursekit.mcp; coursekit.mcp.McpClient(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, *watcher.command], check=True)
    assert watcher.next_run().read() == b""


def test_a_restart_reads_the_same_file_again_and_reports_only_its_own_failure(
    tmp_path, monkeypatch
):
    file = tmp_path / "server.py"
    file.write_text("from mcp.server import MCPServer\nMCPServer('empty').run()")
    monkeypatch.chdir(tmp_path)
    client = McpClient(sys.executable, "server.py")
    client.close()

    monkeypatch.chdir(tmp_path.parent)
    for words in ("first", "second"):
        file.write_text(f"raise SystemExit({words!r})")
        with pytest.raises(CoursekitError, match=f"It wrote:\n{words}$"):
            client.tools()


@pytest.mark.parametrize("code", ["", "import warnings; warnings.warn('old')"])
def test_a_file_that_never_runs_its_server_is_named_with_the_remedy(tmp_path, code):
    file = tmp_path / "my_server.py"
    file.write_text(code)
    with pytest.raises(CoursekitError, match=r"my_server.py ends with `server.run\(\)"):
        McpClient(sys.executable, str(file))


def test_a_server_that_does_not_start_says_why():
    with pytest.raises(CoursekitError, match="out of order"):
        McpClient(sys.executable, "-c", "raise SystemExit('out of ' + 'order')")


def test_a_command_that_does_not_exist_is_named():
    with pytest.raises(CoursekitError, match="no-such-program failed to start"):
        McpClient("no-such-program")


@pytest.mark.parametrize("after", [0, 490])  # The longer one is cut in mid-key.
def test_a_server_gets_its_variables_and_an_error_does_not_show_them(after):
    script = f"import os; raise SystemExit(os.environ['GIVEN'] + '.' * {after})"
    with pytest.raises(CoursekitError, match=r"It wrote:\n\*\*\*\.*$"):
        McpClient(sys.executable, "-c", script, env={"GIVEN": KEY})


def test_a_variable_that_is_not_text_is_named():
    with pytest.raises(CoursekitError, match="API_KEY must be text, not NoneType"):
        McpClient(sys.executable, env={"API_KEY": None})
