"""The HTTP client under the `openai` client."""

import re
import sys
from typing import Any

import httpx2
import openai

from coursekit.connection.providers import LOOPBACK, Provider
from coursekit.connection.replay import BuiltInTransport

NO_REPLY = re.compile(rb'\s*([^\s{[]|\{\s*"error": ?[{"])')


class Http(httpx2.Client):
    """Refuses what is no reply, and lets no time-out be retried.

    Unlike the SDK's own, it follows no redirect, which could take the key elsewhere.
    """

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = super().send(request, **options)
        except httpx2.TimeoutException as error:
            # Left to itself, the SDK would ask, wait and pay twice more.
            raise openai.APITimeoutError(request) from error

        if response.is_success:
            refuse_strange_reply(response)
        return response


def refuse_strange_reply(response: httpx2.Response) -> None:
    """Raise for a login page or a bare error, which the SDK would take for a reply."""
    content_type = response.headers.get("content-type", "")
    if "html" not in content_type and "/json" not in content_type:
        return
    if NO_REPLY.match(response.read()):
        raise openai.APIResponseValidationError(response, response.text)


def http_client(provider: Provider) -> Http:
    """Give the HTTP client that reaches this provider."""
    if provider.is_local:
        return Http(transport=BuiltInTransport(provider.kind), trust_env=False)

    url = httpx2.URL(provider.url)
    may_use_proxy = url.host not in LOOPBACK  # No proxy can reach this computer.
    return Http(trust_env=may_use_proxy)


def timeout_for(provider: Provider) -> httpx2.Timeout:
    seconds = 600 if provider.is_local else 300
    if sys.platform == "emscripten":
        # A browser's fetch counts the whole wait for a reply as connecting.
        return httpx2.Timeout(seconds)
    return httpx2.Timeout(seconds, connect=10)
