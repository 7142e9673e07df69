"""Anyone's MCP server, as tools for an agent. The official client is async, so it gets a thread."""

import atexit
import json
import os
import re
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, cast
from zlib import crc32

import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client as connect_http

from coursekit import CoursekitError
from coursekit.calling import Json, Text, Tool
from coursekit.support.secrets import hide_in_error, remember_secret
from coursekit.tools.services import offline


class McpClient:
    """Give a server's command, as in `McpClient("coursekit", "mcp")`, or its http(s) address."""

    def __init__(
        self,
        command: str,
        *args: str,
        env: Any = None,
        headers: Any = None,
        timeout: float = 60,
    ) -> None:
        for value in [*(env or {}).values(), *(headers or {}).values()]:
            remember_secret(value)
            remember_secret(value.partition(" ")[2])  # the token after "Bearer "
        self._name, self._program = command, parameters(command, list(args), env or {})
        self._open, self._headers, self._timeout = ExitStack(), headers, timeout
        atexit.register(self.close)
        self._session: Any = None
        self._ask(Client.list_tools)  # A server that cannot start should fail here.

    def tools(self, prefix: str = "") -> list[Tool]:
        return [self._adopt(tool, prefix + tool.name) for tool in self.list_tools()]

    def list_tools(self) -> list[types.Tool]:
        pages, cursor = dict[str | None, Any](), None
        while (
            cursor not in pages
        ):  # The last page's cursor is None, like the first one's.
            pages[cursor] = self._ask(partial(Client.list_tools, cursor=cursor))
            cursor = pages[cursor].next_cursor
        return [
            *{
                tool.name: tool for page in pages.values() for tool in page.tools
            }.values()
        ]

    def call_tool(self, name: str, arguments: Json) -> types.CallToolResult:
        return cast(types.CallToolResult, self._ask(Client.call_tool, name, arguments))

    def close(self) -> None:
        self._session = None  # The next request starts the server again.
        self._open.close()

    def _adopt(self, tool: types.Tool, name: str) -> Tool:
        if (
            safe := re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
        ) != name:  # MCP allows more.
            name = f"{safe[:55]}_{crc32(name.encode()):08x}"  # so that a.b does not meet a_b
        schema = {
            "name": name,
            "description": tool.description,
            "parameters": tool.input_schema,
        }
        acts = not (tool.annotations and tool.annotations.read_only_hint)
        return Tool(
            lambda **given: text_of(self.call_tool(tool.name, given)), schema, acts=acts
        )

    def _ask(self, request: Any, *arguments: Any) -> Any:
        try:
            portal, client = self._session = self._session or self._start()
            return portal.call(request, client, *arguments)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self._log.seek(0)
            words = f"The MCP server {self._name} failed: {error}\n{self._log.read()[-500:]}"
            raise CoursekitError(hide_in_error(words).strip()) from None

    def _start(self) -> tuple[BlockingPortal, Client]:
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            link: Any = stdio_client(self._program, errlog=self._log)
            if (url := self._name).startswith(("http://", "https://")):
                http = httpx2.AsyncClient(
                    headers=self._headers, timeout=None
                )  # Client has its own
                stack.callback(portal.call, http.aclose)
                link = connect_http(
                    url, http_client=http, keep_open_on_network_error=True
                )
            client = Client(link, read_timeout_seconds=self._timeout)
            stack.enter_context(portal.wrap_async_context_manager(client))
            self._open.push(stack.pop_all())
        return portal, client


def text_of(result: types.CallToolResult) -> Text:
    """A model gets text, or else is told what was there. Structured content often repeats it."""
    lines = []
    for part in (getattr(part, "resource", part) for part in result.content):
        facts = part.model_dump_json(exclude={"data", "blob"}, exclude_none=True)
        lines.append(getattr(part, "text", f"[Not shown: {facts}]"))
    copies = [
        "\n".join(lines),
        result.model_dump(by_alias=True, exclude_none=True)["content"],
    ]
    with suppress(ValueError):
        copies.append(json.loads(copies[0]))
    data = result.structured_content
    if not any(
        data in (None, copy, {"result": copy}, {"content": copy}) for copy in copies
    ):
        lines.append(json.dumps(data, ensure_ascii=False))
    if result.is_error:
        raise ValueError("\n".join(lines) or "The tool failed.")
    return Text("\n".join(lines) or "[Empty]")


def parameters(
    command: str, arguments: list[str], given: dict[str, str]
) -> StdioServerParameters:
    """A server inherits almost none of the environment, and so no key. Ours gets what it needs."""
    if command != "coursekit":
        return StdioServerParameters(command=command, args=arguments, env=given)
    wanted = (
        "COURSEKIT_",
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "NO_PROXY",
        "REQUESTS_CA_",
        "SSL_CERT_",
    )
    env = {
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(wanted)
    }
    env |= {"COURSEKIT_SERVER_KEY": "", "COURSEKIT_OFFLINE": str(int(offline()))}
    arguments = [
        "-P",
        "-m",
        "coursekit",
        *arguments,
    ]  # its script may not be on the PATH
    return StdioServerParameters(
        command=sys.executable, args=arguments, env=env | given
    )
