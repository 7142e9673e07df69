"""An MCP server that uses the specification's freedoms.

Given a port, it serves over HTTP.
"""

import os
import sys

import anyio
import uvicorn
from mcp import MCPError, stdio_server, types
from mcp.server import Server

NAMES = [
    "echo",
    "diary.today",
    "diary_today",
    "x" * 127 + "1",
    "x" * 127 + "2",
    "hang",
    "die",
]
HINTS = {
    "echo": {"readOnlyHint": True},
    "hang": {"readOnlyHint": False},
    "die": {"title": "Die"},
}


async def list_tools(_context, params):
    """Two a page. The second page's cursor is empty, which is not none."""
    cursor = params and params.cursor
    start = 0 if cursor is None else int(cursor or 2)
    tools = [
        types.Tool(
            name=name, input_schema={"type": "object"}, annotations=HINTS.get(name)
        )
        for name in NAMES[start : start + 2]
    ]
    return types.ListToolsResult(
        tools=tools, next_cursor={0: "", 2: "4", 4: "6"}.get(start)
    )


async def call_tool(_context, params):
    if params.name == "echo":
        return types.CallToolResult.model_validate(params.arguments)
    if params.name == "hang":
        await anyio.sleep_forever()
    if params.name == "die":
        print("out of memory", file=sys.stderr, flush=True)
        os._exit(1)
    if params.name not in NAMES:
        raise MCPError(types.INVALID_PARAMS, "Unknown tool")
    return types.CallToolResult(content=[types.TextContent(text=params.name)])


async def over_stdio():
    async with stdio_server() as pipes:
        await server.run(*pipes, server.create_initialization_options())


if __name__ == "__main__":
    server = Server("odd", on_list_tools=list_tools, on_call_tool=call_tool)
    if sys.argv[1:]:
        uvicorn.run(
            server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1])
        )
    else:
        anyio.run(over_stdio)
