"""`coursekit mcp`: the read-only tools, with the schemas and errors that they have in an agent."""

import json
from asyncio import to_thread
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations

from coursekit import calling, tools

TOOLS = calling.toolbox(tools.READ_ONLY)


class CourseServer(MCPServer[Any]):
    async def list_tools(self) -> list[Tool]:
        schemas = [tool.schema["function"] for tool in TOOLS.values()]
        hints = ToolAnnotations(read_only_hint=True)
        return [
            Tool(**s, input_schema=s["parameters"], annotations=hints) for s in schemas
        ]

    async def call_tool(
        self, name: str, arguments: Any, context: Any = None
    ) -> CallToolResult:
        entry = {
            "id": "mcp",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        call = await to_thread(calling.run_call, entry, TOOLS)
        error = isinstance(call.result, dict) and call.result.get("error")
        content: Any = [TextContent(text=error or call.content)]
        return CallToolResult(content=content, is_error=bool(error))
