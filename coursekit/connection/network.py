"""The HTTP client under the `openai` client."""

import ipaddress
import json
from typing import Any

import httpx2
import openai

from coursekit import CoursekitError, settings
from coursekit.connection.providers import LOOPBACK, ROOM, Provider
from coursekit.connection.replay import BuiltInTransport

READ_WHOLE = ("application/json", "text/html", "application/xhtml+xml")


class Http(httpx2.Client):
    """Refuses what is no reply, and lets no time-out be retried.

    Unlike the SDK's own, it follows no redirect, which could take the key elsewhere.
    """

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        headers = request.headers
        if settings.in_browser():
            request.headers = without_sdk_notes(headers)
        try:
            response = super().send(request, **options)
        except httpx2.TimeoutException as error:
            # Left to itself, the SDK would ask, wait and pay twice more.
            raise openai.APITimeoutError(request) from error
        finally:
            request.headers = headers  # The SDK reads one of its notes back.

        if response.status_code == httpx2.codes.OK:
            refuse_strange_reply(response)
        return response


def without_sdk_notes(headers: httpx2.Headers) -> httpx2.Headers:
    """Give the headers without the SDK's `x-stainless-*` ones, which no server needs.

    A browser sends a request only if the server allows each of its headers, and Ollama
    allows only some of these.
    """
    kept = headers.copy()
    for name in headers:
        if name.startswith("x-stainless-"):
            del kept[name]
    return kept


def refuse_strange_reply(response: httpx2.Response) -> None:
    """Raise for a login page or a bare error, which the SDK would take for a reply."""
    if not is_read_whole(response):
        return
    try:
        body = json.loads(response.read())
    except ValueError:
        raise openai.APIResponseValidationError(response, response.text) from None

    if not isinstance(body, dict) or not body.get("error"):
        return
    # A failed reply has an `error` too, beside what it did manage to say.
    if body.keys().isdisjoint({"object", "choices", "output"}):
        raise openai.APIResponseValidationError(response, body)


def is_read_whole(response: httpx2.Response) -> bool:
    """Whether the server says that this is JSON or a web page, and so no stream."""
    content_type = response.headers.get("content-type", "")
    return content_type.partition(";")[0].strip().lower() in READ_WHOLE


def http_client(provider: Provider) -> Http:
    """Give the HTTP client that reaches this provider."""
    if provider.is_local:
        return Http(transport=BuiltInTransport(provider.kind), trust_env=False)

    url = httpx2.URL(provider.url)
    # No proxy can reach this computer.
    return client_for(url, may_use_proxy=url.host not in LOOPBACK)


def room_client(address: str) -> Http:
    """Give the HTTP client that reaches a teacher's room."""
    url = httpx2.URL(address)
    # A school's proxy is the way out to the internet, and not to the teacher's desk.
    return client_for(url, may_use_proxy=not is_nearby(url.host))


def is_nearby(host: str) -> bool:
    """Whether a host is this computer, or is named as one on the local network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host.endswith(".local") or "." not in host


def client_for(url: httpx2.URL, *, may_use_proxy: bool) -> Http:
    """Give an HTTP client with this computer's certificates."""
    options: dict[str, Any] = {}
    certificates = settings.path_option("SSL_CERT_FILE")
    if certificates and url.scheme == "https":
        import ssl  # A browser lacks it.

        try:
            options["verify"] = ssl.create_default_context(cafile=certificates)
        except OSError:
            raise CoursekitError(
                f"SSL_CERT_FILE names {certificates}, which holds no certificates. "
                "Name one in PEM format, or remove the setting."
            ) from None

    try:
        return Http(trust_env=may_use_proxy, **options)
    except (ImportError, ValueError, OSError, httpx2.InvalidURL):
        # The library's own words would quote the proxy's password.
        raise CoursekitError(
            "This computer's proxy or certificate settings cannot be used. "
            "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY (an http:// address, "
            "not SOCKS), and SSL_CERT_FILE (a file that exists)."
        ) from None


def timeout_for(provider: Provider) -> httpx2.Timeout:
    # A room may have the built-in model too, with a queue before it.
    seconds = 600 if provider.is_local or provider.kind == ROOM else 300
    if settings.in_browser():
        # A browser's fetch counts the whole wait for a reply as connecting.
        return httpx2.Timeout(seconds)
    return httpx2.Timeout(seconds, connect=10)
