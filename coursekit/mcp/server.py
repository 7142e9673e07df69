"""`coursekit mcp`: the read-only tools, with the schemas and errors of an agent's."""

import json
from asyncio import to_thread

from mcp import MCPError, types
from mcp.server import MCPServer

from coursekit.calling import run_call, toolbox
from coursekit.support.data import Json
from coursekit.tools import READ_ONLY

TOOLS = toolbox(READ_ONLY)


class CourseServer(MCPServer[None]):
    """Answers the two things that a client can ask: which tools, and run this one."""

    async def list_tools(self) -> list[types.Tool]:
        return [as_mcp_tool(tool.schema["function"]) for tool in TOOLS.values()]

    async def call_tool(
        self, name: str, arguments: Json, context: object = None
    ) -> types.CallToolResult:
        # In MCP a tool's failure is a result, but an unknown tool is a protocol error.
        if name not in TOOLS:
            message = f"Unknown tool: {name}. Use one of: {', '.join(TOOLS)}."
            raise MCPError(types.INVALID_PARAMS, message)

        function = {"name": name, "arguments": json.dumps(arguments)}
        call = await to_thread(run_call, {"id": "mcp", "function": function}, TOOLS)

        if isinstance(call.result, dict) and call.result.get("error"):
            error = types.TextContent(text=call.result["error"])
            return types.CallToolResult(content=[error], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=call.content)])


def as_mcp_tool(function: Json) -> types.Tool:
    """Give a tool's schema in MCP's words, marked as one that only reads."""
    return types.Tool(
        name=function["name"],
        description=function["description"],
        input_schema=function["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=True),
    )
