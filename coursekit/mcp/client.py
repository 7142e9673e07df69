"""Anyone's MCP server, as tools for an agent."""

import json
import re
from zlib import crc32

from mcp import Client, types

from coursekit import notices
from coursekit.calling import Text, Tool
from coursekit.mcp.connection import Connection
from coursekit.mcp.structured import is_copy, is_flattened
from coursekit.mcp.transports import Address, Program, parameters, remember_keys
from coursekit.support.data import VALID_NAME, Json
from coursekit.support.text import printable


class McpClient:
    """A client of one MCP server.

    Give the command that starts the server, as in `McpClient("coursekit", "mcp")`,
    or its http(s) address. A program gets its key in `env`, and an address in
    `headers`. `timeout` is how many seconds to wait for each answer.
    """

    def __init__(
        self,
        command: str,
        *args: str,
        env: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        timeout: float = 60,
    ) -> None:
        remember_keys(env or {})
        remember_keys(headers or {})

        server: Address | Program
        if command.startswith(("http://", "https://")):
            server = Address(command, headers or {})
        else:
            server = Program(parameters(command, list(args), env or {}))
        self._connection = Connection(server, timeout)

        # A server that does not work should fail here, and leave nothing running.
        try:
            self.list_tools()
        except BaseException:
            self.close()
            raise

    def tools(self, prefix: str = "") -> list[Tool]:
        """Give the server's tools, ready for an `Agent`.

        A prefix keeps the names of two servers apart.
        """
        tools = []
        for listed in self.list_tools():
            try:
                tools.append(self._as_tool(listed, prefix))
            except ValueError as fault:
                # The server is someone else's, so its other tools must stay usable.
                notices.notify(f"A tool is left out. {printable(str(fault))}")
        return tools

    def list_tools(self) -> list[types.Tool]:
        """Ask the server which tools it has."""
        return self._connection.ask(list_every_page)

    def call_tool(self, name: str, arguments: Json) -> types.CallToolResult:
        """Ask the server to run a tool. This asks nobody for approval."""

        async def request(client: Client) -> types.CallToolResult:
            return await client.call_tool(name, arguments)

        return self._connection.ask(request, runs_tool=True)

    def close(self) -> None:
        """Stop the server. The next request starts it again."""
        self._connection.close()

    def _as_tool(self, listed: types.Tool, prefix: str) -> Tool:
        """Pair the server's schema with a function that passes the call on."""

        def pass_on(**arguments: object) -> Text:
            result = self.call_tool(listed.name, arguments)
            return text_of(result)

        schema = {
            "name": valid_name(prefix + listed.name),
            "description": listed.description,
            "parameters": listed.input_schema,
        }
        only_reads = listed.annotations and listed.annotations.read_only_hint
        return Tool(pass_on, schema, acts=not only_reads)


def text_of(result: types.CallToolResult) -> Text:
    """Give what a model reads of a result. Raise `ValueError` if it is an error."""
    text = "\n".join(lines_of(result))
    if result.is_error:
        raise ValueError(text or "The tool failed.")
    return Text(text or "[Empty]")


def lines_of(result: types.CallToolResult) -> list[str]:
    """Give the text of each part, and then any data that the parts do not hold.

    A result can carry JSON data beside its parts. Most servers put the same facts
    in both, and a model should read them once.
    """
    lines = [text_of_part(part) for part in result.content]
    data = result.structured_content
    if data is None or is_copy(data, result.content):
        return lines

    as_json = json.dumps(data, ensure_ascii=False)
    if is_flattened(data, result.content):
        return [as_json]
    return [*lines, as_json]


def text_of_part(part: types.ContentBlock | types.ResourceContents) -> str:
    """Give a part's text. For a picture or the like, say what was there."""
    if isinstance(part, types.EmbeddedResource):
        return text_of_part(part.resource)
    if isinstance(part, types.TextContent | types.TextResourceContents):
        return part.text

    facts = part.model_dump_json(exclude={"data", "blob"}, exclude_none=True)
    return f"[Not shown: {facts}]"


def valid_name(name: str) -> str:
    """Give a name that a model's provider accepts. MCP allows dots, and more length."""
    if VALID_NAME.fullmatch(name):
        return name

    start = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:55]
    checksum = crc32(name.encode())  # This keeps a.b apart from a_b.
    return f"{start}_{checksum:08x}"


async def list_every_page(client: Client) -> list[types.Tool]:
    """Give all the tools. Each page of them comes with a cursor to the next."""
    by_name = {}
    cursors_used: set[str | None] = set()
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            by_name[tool.name] = tool

        cursors_used.add(cursor)
        cursor = page.next_cursor
        if cursor is None or cursor in cursors_used:
            return list(by_name.values())
