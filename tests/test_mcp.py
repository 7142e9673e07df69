"""`coursekit mcp` and someone else's server: their tools and results."""

import json
import sys
from contextlib import closing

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
        ("get_completed", {"student_id": "7"}, "integer"),
        ("calculator", {"expression": "1/0"}, "zero"),
    ],
)
def test_a_failure_is_a_result(server, name, arguments, words):
    result = server.call_tool(name, arguments)
    assert result.is_error and words in result.content[0].text


def test_a_tool_that_it_does_not_serve_is_a_protocol_error(server):
    with pytest.raises(CoursekitError, match="Unknown tool: send_email") as caught:
        server.call_tool("send_email", {"to": "a@example.com", "body": "Hi"})
    assert "may have run" not in str(caught.value)


def test_a_server_gets_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-secret")
    monkeypatch.setenv("COURSEKIT_SERVER_KEY", "a-secret")
    assert "a-secret" not in str(
        [parameters(command, [], {}) for command in ("coursekit", "other")]
    )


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
    agent = Agent(client, "m", [tool], approve=lambda call: True)
    [call] = agent.ask("Go.").calls
    return call.content


def test_every_page_is_listed_in_order(odd):
    assert [tool.name for tool in odd.list_tools()] == odd_mcp_server.NAMES


def test_a_tool_with_a_broken_schema_leaves_the_others_usable(odd, monkeypatch, capsys):
    listed = odd.list_tools()
    listed[0].input_schema["properties"] = {"day": {"$ref": "#/$defs/Day"}}
    monkeypatch.setattr(odd, "list_tools", lambda: listed)

    assert len(odd.tools()) == len(listed) - 1
    assert "left out. echo cannot be a tool" in capsys.readouterr().err


def test_only_a_tool_marked_read_only_needs_no_approval(odd):
    assert [tool.name for tool in odd.tools() if not tool.acts] == ["echo"]


def test_each_name_becomes_a_valid_one_that_reaches_its_own_tool(odd):
    tools = odd.tools()[1:5]
    assert [read_by_the_model(tool) for tool in tools] == odd_mcp_server.NAMES[1:5]
    assert len({tool.name for tool in tools}) == 4
    assert tools[0].name.startswith("diary_today_") and tools[1].name == "diary_today"


def test_a_prefix_keeps_two_servers_apart(odd):
    client, _ = scripted_client()
    agent = Agent(client, "m", odd.tools() + odd.tools("b_"))
    assert len(agent.tools) == 14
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
        ([text("a")], {"result": ["a", "b"]}, 'a\n{"result": ["a", "b"]}'),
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


LISTS = """
from mcp.server import MCPServer

server = MCPServer("lists")

@server.tool()
def words() -> list[str]:
    return ["Knots", "12"]

@server.tool()
def records() -> list[dict]:
    return [{"days": 3}, {"days": 9}]

@server.tool()
def rows() -> list[list[int]]:
    return [[1, 2], [3]]

@server.tool()
def gaps() -> list[int | None]:
    return [1, None, 2]

@server.tool()
def nothing() -> list[str]:
    return []

server.run()
"""


def test_a_list_from_the_sdks_own_server_is_read_once_and_whole():
    with closing(McpClient(sys.executable, "-c", LISTS)) as client:
        read = {tool.name: read_by_the_model(tool) for tool in client.tools()}

    assert "".join(read.pop("records").split()) == '{"days":3}{"days":9}'
    assert read == {
        "words": "Knots\n12",
        "rows": '{"result": [[1, 2], [3]]}',
        "gaps": '{"result": [1, null, 2]}',
        "nothing": "[]",
    }
