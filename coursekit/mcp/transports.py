"""The two ways to reach a server: start it as a program, or post to its address."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from coursekit.errors import CoursekitError
from coursekit.support.secrets import remember_secret
from coursekit.tools.services import offline

# In bytes. The SDK's own limit is 1 MiB, which one picture can pass.
LARGEST_STREAMED_RESULT = 64 * 1024 * 1024
# `coursekit mcp` gets the variables whose names start like this. With them it finds
# this package, and reaches the tools' services.
OUR_SERVER_NEEDS = (
    "COURSEKIT_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "PYTHONPATH",
    "REQUESTS_CA_",
    "SSL_CERT_",
)

# The HTTP responses to the request in hand. The SDK's errors leave the status out.
http_responses: ContextVar[list[httpx2.Response]] = ContextVar("http_responses")


@dataclass
class Program:
    """A server that we start, and talk to through its input and output."""

    parameters: StdioServerParameters = field(repr=False)

    @property
    def python_file(self) -> str | None:
        """The Python file that the command runs, if it names one."""
        for argument in self.parameters.args:
            if argument.endswith(".py"):
                return argument
        return None

    @property
    def name(self) -> str:
        """What an error calls the server. Other arguments could hold a key."""
        return self.python_file or self.parameters.command

    @asynccontextmanager
    async def connect(self, timeout: float, log: TextIO) -> AsyncIterator[Client]:
        """Start the program. What it writes to stderr goes to `log`."""
        transport = stdio_client(self.parameters, errlog=log)
        async with Client(transport, read_timeout_seconds=timeout) as client:
            yield client


@dataclass
class Address:
    """A server that is running already, and speaks streamable HTTP."""

    name: str
    headers: dict[str, str] = field(repr=False)

    @asynccontextmanager
    async def connect(self, timeout: float, log: TextIO) -> AsyncIterator[Client]:
        """Open a session. A server elsewhere has nothing to write to `log`."""
        # A client that is given a transport uses no proxy.
        is_here = is_loopback(httpx2.URL(self.name).host)
        http = httpx2.AsyncClient(
            headers=self.headers,
            timeout=None,  # The MCP client keeps the time.
            transport=httpx2.AsyncHTTPTransport() if is_here else None,
            event_hooks={"response": [keep_response]},
        )
        transport = streamable_http_client(
            self.name,
            http_client=http,
            max_sse_event_size=LARGEST_STREAMED_RESULT,
            keep_open_on_network_error=True,
        )
        async with http, Client(transport, read_timeout_seconds=timeout) as client:
            yield client


async def keep_response(response: httpx2.Response) -> None:
    """Add a response to `http_responses`, with its body if it is an error."""
    if response.request.method != "POST":
        return
    if response.is_error:
        await response.aread()
    http_responses.get([]).append(response)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parameters(
    command: str, arguments: list[str], given: dict[str, str]
) -> StdioServerParameters:
    """Say how to start a program.

    It inherits almost none of the environment, and so no key. Its folder is fixed
    now, so that a restart runs the same file.
    """
    env = given
    if command == "coursekit":
        # The `coursekit` script may not be on the PATH.
        command = sys.executable
        arguments = ["-P", "-m", "coursekit", *arguments]
        env = our_servers_settings() | given
    return StdioServerParameters(
        command=command, args=arguments, env=env, cwd=Path.cwd()
    )


def our_servers_settings() -> dict[str, str]:
    env = {}
    for name, value in os.environ.items():
        if name.upper().startswith(OUR_SERVER_NEEDS):
            env[name] = value

    env["COURSEKIT_SERVER_KEY"] = ""
    env["COURSEKIT_OFFLINE"] = "1" if offline() else "0"
    return env


def remember_keys(given: dict[str, str]) -> None:
    """Keep each value of `env` or `headers` out of results and errors."""
    for name, value in given.items():
        if not isinstance(value, str):
            kind = type(value).__name__
            raise CoursekitError(f"The value of {name} must be text, not {kind}.")
        remember_secret(value)

        # A server may repeat only the token of "Bearer TOKEN".
        words = value.split()
        if len(words) == 2:
            remember_secret(words[1])
