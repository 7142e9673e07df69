"""`coursekit mcp` as a real process, through the official client."""

import json
import sys

import pytest

from coursekit import CoursekitError, tool_schema
from coursekit.mcp.client import McpClient, parameters
from coursekit.tools import READ_ONLY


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
    assert "a-secret" not in str([parameters("coursekit", []), parameters("other", [])])


def test_a_server_that_does_not_start_says_why():
    with pytest.raises(CoursekitError, match="out of order"):
        McpClient(sys.executable, "-c", "raise SystemExit('out of ' + 'order')")
