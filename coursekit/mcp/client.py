"""The official MCP client is async. This runs it in a thread, for code that is not."""

import atexit
import os
import sys
import tempfile
from contextlib import ExitStack
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client, types

from coursekit.errors import CoursekitError
from coursekit.tools.services import offline

PATIENCE = 60  # seconds


class McpClient:
    """Start a server, such as `McpClient("coursekit", "mcp")`, and talk to it until `close`."""

    def __init__(self, command: str, *arguments: str) -> None:
        self._open = ExitStack()
        # A notebook's stderr is not a file that another program can write to.
        log = self._open.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        self._portal = self._open.enter_context(start_blocking_portal())
        transport = stdio_client(parameters(command, list(arguments)), errlog=log)
        client = self._portal.wrap_async_context_manager(
            Client(transport, read_timeout_seconds=PATIENCE)
        )
        try:
            self._client = self._open.enter_context(client)
        except Exception as error:
            log.seek(0)
            cause = log.read().strip()[-500:] or error
            self.close()
            raise CoursekitError(f"The MCP server {command} did not start: {cause}") from None
        atexit.register(self.close)

    def list_tools(self) -> list[types.Tool]:
        pages = [self._portal.call(self._client.list_tools)]
        while cursor := pages[-1].next_cursor:
            pages.append(self._portal.call(lambda: self._client.list_tools(cursor=cursor)))
        return [tool for page in pages for tool in page.tools]

    def call_tool(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        result: types.CallToolResult = self._portal.call(self._client.call_tool, name, arguments)
        return result

    def close(self) -> None:
        self._open.close()


def parameters(command: str, arguments: list[str]) -> StdioServerParameters:
    """A server inherits almost none of the environment, and so no key. Ours gets what it needs."""
    if command != "coursekit":
        return StdioServerParameters(command=command, args=arguments)
    wanted = ("COURSEKIT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "REQUESTS_CA_", "SSL_CERT_")
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)}
    env.pop("COURSEKIT_SERVER_KEY", None)
    env["COURSEKIT_OFFLINE"] = str(int(offline()))
    arguments = ["-P", "-m", "coursekit", *arguments]  # its script may not be on the PATH
    return StdioServerParameters(command=sys.executable, args=arguments, env=env)
