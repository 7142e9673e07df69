"""`coursekit mcp` and a stranger's server, as real processes, through `McpClient`."""

import json
import socket
import subprocess
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from coursekit import Agent, CoursekitError, tool_schema
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.mcp.client import McpClient, parameters
from coursekit.tools import READ_ONLY
from tests import odd_mcp_server

ODD = [sys.executable, odd_mcp_server.__file__]


@pytest.fixture(scope="module")
def server():
    client = McpClient("coursekit", "mcp")
    yield client
    client.close()


def test_it_lists_the_read_only_tools_with_the_agents_own_schemas(server):
    schemas = [tool_schema(tool)["function"] for tool in READ_ONLY]
    listed = [(tool.name, tool.input_schema) for tool in server.list_tools()]
    assert listed == [(schema["name"], schema["parameters"]) for schema in schemas]


def test_a_samples_notice_does_not_break_the_protocol(server):
    result = server.call_tool("get_current_weather", {"location": "São Paulo"})
    assert json.loads(result.content[0].text)["location"] == "São Paulo, Brazil"


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("send_email", {"to": "a@example.com", "body": "Hi"}, "no tool"),
        ("get_completed", {"student_id": "7"}, "integer"),
        ("calculator", {"expression": "1/0"}, "zero"),
    ],
)
def test_a_failure_is_a_result(server, name, arguments, words):
    result = server.call_tool(name, arguments)
    assert result.is_error and words in result.content[0].text


def test_a_server_gets_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-secret")
    monkeypatch.setenv("COURSEKIT_SERVER_KEY", "a-secret")
    assert "a-secret" not in str(
        [parameters(command, [], {}) for command in ("coursekit", "other")]
    )


def test_a_server_gets_the_variables_that_it_is_given():
    say_it = "import os; raise SystemExit(os.environ['GREETING'].upper())"
    with pytest.raises(CoursekitError, match="GOOD MORNING"):
        McpClient(sys.executable, "-c", say_it, env={"GREETING": "good morning"})


def test_an_address_gets_the_headers_that_it_is_given():
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(self.headers["Authorization"])
            self.send_error(401)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as http:
        Thread(target=http.serve_forever, daemon=True).start()
        with pytest.raises(CoursekitError):
            McpClient(
                f"http://127.0.0.1:{http.server_port}",
                headers={"Authorization": "Bearer k"},
            )
        http.shutdown()
    assert set(seen) == {"Bearer k"}


def test_a_server_that_does_not_start_says_why():
    with pytest.raises(CoursekitError, match="out of order"):
        McpClient(sys.executable, "-c", "raise SystemExit('out of ' + 'order')")


def test_a_restart_reads_the_file_again_and_reports_only_its_own_failure(tmp_path):
    file = tmp_path / "server.py"
    file.write_text("from mcp.server import MCPServer\nMCPServer('empty').run()")
    client = McpClient(sys.executable, str(file))
    client.close()
    for words in ("first", "second"):
        file.write_text(f"raise SystemExit({words!r})")
        with pytest.raises(CoursekitError, match=f"Connection closed\n{words}$"):
            client.tools()


def test_a_command_that_does_not_exist_is_named():
    with pytest.raises(CoursekitError, match="no-such-program failed"):
        McpClient("no-such-program")


def test_its_tools_have_the_functions_own_schemas_and_need_no_approval(server):
    assert [(t.schema, t.acts) for t in server.tools()] == [
        (tool_schema(function), False) for function in READ_ONLY
    ]


@pytest.fixture(scope="module")
def odd():
    with closing(McpClient(*ODD)) as client:
        yield client


def read_by_the_model(tool, **arguments):
    client, _ = scripted_client(
        asks_for(tool_call("c1", tool.name, **arguments)), says("Done.")
    )
    return (
        Agent(client, "m", [tool], approve=lambda call: True)
        .ask("Go.")
        .calls[0]
        .content
    )


def test_every_page_is_listed_in_order(odd):
    assert [tool.name for tool in odd.list_tools()] == odd_mcp_server.NAMES


def test_only_a_tool_marked_read_only_needs_no_approval(odd):
    assert [tool.name for tool in odd.tools() if not tool.acts] == ["echo"]


def test_each_name_becomes_a_valid_one_that_reaches_its_own_tool(odd):
    tools = odd.tools()[1:5]
    assert [read_by_the_model(tool) for tool in tools] == odd_mcp_server.NAMES[1:5]
    assert len({tool.name for tool in tools}) == 4
    assert tools[0].name.startswith("diary_today_") and tools[1].name == "diary_today"


def test_a_prefix_keeps_two_servers_apart(odd):
    assert (
        len(Agent(scripted_client()[0], "m", odd.tools() + odd.tools("b_")).tools) == 14
    )
    assert read_by_the_model(odd.tools("b_")[2]) == "diary_today"


def test_a_schema_gets_the_properties_that_openai_wants(odd):
    parameters = {"type": "object", "properties": {}}
    assert odd.tools()[0].schema["function"] == {
        "name": "echo",
        "parameters": parameters,
    }


def text(words):
    return {"type": "text", "text": words}


def embedded(**fields):
    return {"type": "resource", "resource": {"uri": "file:///a", **fields}}


IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
NO_IMAGE = '[Not shown: {"type":"image","mime_type":"image/png"}]'
AUDIO = {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
LINK = {"type": "resource_link", "name": "a", "uri": "file:///a"}


@pytest.mark.parametrize(
    ("parts", "data", "read"),
    [
        ([text("High tide"), text("São Paulo")], None, "High tide\nSão Paulo"),
        ([text("A map"), IMAGE], None, f"A map\n{NO_IMAGE}"),
        ([AUDIO], None, '[Not shown: {"type":"audio","mime_type":"audio/wav"}]'),
        ([embedded(text="A page")], None, "A page"),
        ([embedded(blob="AAAA")], None, '[Not shown: {"uri":"file:///a"}]'),
        (
            [LINK],
            None,
            '[Not shown: {"name":"a","uri":"file:///a","type":"resource_link"}]',
        ),
        ([], None, "[Empty]"),
        ([], {}, "{}"),
        ([], {"rows": [1]}, '{"rows": [1]}'),
        ([text("One row")], {"city": "Oslo"}, 'One row\n{"city": "Oslo"}'),
        ([text("Done")], {"rows": []}, 'Done\n{"rows": []}'),
        ([text("Done")], {"next": None}, 'Done\n{"next": null}'),
        ([text("Up 3")], {"change": -3}, 'Up 3\n{"change": -3}'),
        ([text('{"free":true,"next":null}')], {"free": True, "next": None}, None),
        ([text("a\nb")], {"result": "a\nb"}, "a\nb"),
        ([text("12")], {"result": 12}, "12"),
        ([text("[1]")], {"content": "[1]"}, "[1]"),
        ([IMAGE], {"content": [IMAGE]}, NO_IMAGE),
    ],
)
def test_every_form_of_result_reaches_the_model_once(odd, parts, data, read):
    found = read_by_the_model(odd.tools()[0], content=parts, structuredContent=data)
    assert found == (read or parts[0]["text"])


@pytest.mark.parametrize(
    ("parts", "words"), [([text("No")], "No"), ([], "The tool failed.")]
)
def test_an_error_result_is_an_error_for_the_model(odd, parts, words):
    read = read_by_the_model(odd.tools()[0], content=parts, isError=True)
    assert json.loads(read) == {"error": words}


def test_a_refused_request_says_why(odd):
    with pytest.raises(CoursekitError, match="Unknown tool"):
        odd.call_tool("nothing", {})


def test_a_server_that_dies_says_why_and_starts_again_after_close(odd):
    tools = odd.tools()
    assert "out of memory" in json.loads(read_by_the_model(tools[-1]))["error"]
    with pytest.raises(CoursekitError, match="Connection closed"):
        odd.list_tools()
    odd.close()
    assert read_by_the_model(tools[2]) == "diary_today"


def test_over_http_a_call_works_and_a_server_that_hangs_or_dies_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [*ODD, str(port)], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            next(line for line in process.stderr if "running on" in line)
            client = McpClient(f"http://127.0.0.1:{port}/mcp?key=a-secret", timeout=3)
            with pytest.raises(CoursekitError, match="timed out"):
                client.call_tool("hang", {})
            assert read_by_the_model(client.tools()[1]) == "diary.today"
            for name in ("die", "echo"):
                with pytest.raises(CoursekitError, match=r"key=\*\*\* failed"):
                    client.call_tool(name, {})
            client.close()
        finally:
            process.kill()
