"""`coursekit mcp`: the read-only tools, for any MCP client, over standard input and output."""

import json
import os

import anyio
from mcp import stdio_server, types
from mcp.server import Server

from coursekit.calling import run_call, toolbox
from coursekit.tools import READ_ONLY

TOOLS = toolbox(READ_ONLY)


async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
    schemas = [tool.schema["function"] for tool in TOOLS.values()]
    hints = types.ToolAnnotations(read_only_hint=True)
    tools = [types.Tool(**s, input_schema=s["parameters"], annotations=hints) for s in schemas]
    return types.ListToolsResult(tools=tools)


async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    """The agent's own dispatch checks the arguments, so an error has the same words in both."""
    function = {"name": params.name, "arguments": json.dumps(params.arguments or {})}
    call = await anyio.to_thread.run_sync(run_call, {"id": "mcp", "function": function}, TOOLS)
    failed = isinstance(call.result, dict) and "error" in call.result
    text = call.result["error"] if failed else call.content
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


async def serve() -> None:
    # The client brings its own model. Having only recordings here is no reason to use samples.
    os.environ["COURSEKIT_PROVIDER"] = "local"
    server = Server("coursekit", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
