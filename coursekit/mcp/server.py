"""`coursekit mcp`: the read-only tools, for any MCP client, over standard input and output."""

import json
import os
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from coursekit.calling import Tool, run_call, toolbox
from coursekit.tools import READ_ONLY

TOOLS = toolbox(READ_ONLY)


def listing(tool: Tool) -> types.Tool:
    function = tool.schema["function"]
    return types.Tool(
        name=tool.name,
        description=function["description"],
        input_schema=function["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=True),
    )


async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[listing(tool) for tool in TOOLS.values()])


async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    """The agent's own dispatch checks the arguments, so an error has the same words in both."""
    function = {"name": params.name, "arguments": json.dumps(params.arguments or {})}
    call = await anyio.to_thread.run_sync(run_call, {"id": "mcp", "function": function}, TOOLS)
    failed = isinstance(call.result, dict) and "error" in call.result
    text = call.result["error"] if failed else call.content
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


async def serve() -> None:
    # The client brings its own model. Having only recordings here is no reason to use samples.
    os.environ["COURSEKIT_PROVIDER"] = "local"
    server: Server[Any] = Server("coursekit", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
