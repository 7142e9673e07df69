"""`connect()`, and how its `openai` client differs from the SDK's own."""

import json
import os
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar, get_args

import httpx2
import openai

from coursekit.connection import providers
from coursekit.connection.explain import explained
from coursekit.connection.providers import IN_BROWSER, KEY, LOOPBACK, OPENAI_URL, Provider, signs_in
from coursekit.connection.replay import BuiltInTransport, NoModelError
from coursekit.errors import CoursekitError
from coursekit.notices import notify
from coursekit.recorded_calls import awaited

Chunk = TypeVar("Chunk")
NO_REASONING = 'This model takes tools only with reasoning_effort="none", so that was added.'


def connect(provider: str | None = None) -> tuple[openai.OpenAI, str]:
    """Return an `openai` client and the model name to use with it.

    `provider` is "azure", "openai", "local" (always generate), "recorded" (never generate) or
    "built-in" (generate what has no recording). By default the settings decide.
    """
    chosen = providers.choose(provider)
    model, introduction = providers.introduce(chosen)
    print(introduction)
    return make_client(chosen), model


class Client(openai.OpenAI):
    """Takes nothing from the shell, has short errors, and gets tools past reasoning models."""

    provider: ClassVar[Provider]
    needs_no_reasoning: ClassVar[set[str]]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name in ("organization", "project", "admin_api_key"):  # the SDK took the shell's
            setattr(self, name, options.get(name))

    @property
    def default_headers(self) -> dict[str, Any]:
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        shell = {line.partition(":")[0].strip() for line in lines}
        return {name: value for name, value in super().default_headers.items() if name not in shell}

    def request(self, *what: Any, stream_cls: Any = None, **how: Any) -> Any:
        awaited.set(frozenset())
        stream_cls = stream_cls and Stream[get_args(stream_cls)]  # type: ignore[misc]
        with explained(self.provider, self.api_key):
            return super().request(*what, stream_cls=stream_cls, **how)

    def post(self, path: str, *, body: Any = None, **how: Any) -> Any:
        """If tools are refused because the model reasons, turn its reasoning off."""
        fields = body if path == "/chat/completions" and isinstance(body, dict) else {}
        if not (fields.get("tools") or fields.get("functions")) or fields.get("reasoning_effort"):
            return super().post(path, body=body, **how)
        if body.get("model") not in self.needs_no_reasoning:
            try:
                return super().post(path, body=body, **how)
            except openai.BadRequestError as error:
                if "reasoning_effort" not in str(error.body):
                    raise
        reply = super().post(path, body=body | {"reasoning_effort": "none"}, **how)
        self.needs_no_reasoning.add(body.get("model"))
        notify(NO_REASONING)
        return reply


class Stream(openai.Stream[Chunk]):
    """Gives the same short errors after a reply has begun."""

    def __init__(self, *, client: Client, **parts: Any) -> None:
        super().__init__(client=client, **parts)
        self.client = client

    def __iter__(self) -> Iterator[Chunk]:
        return self

    def __next__(self) -> Chunk:
        with explained(self.client.provider, self.client.api_key):
            try:
                return super().__next__()
            except ValueError as error:  # half a character, or half a JSON object
                raise openai.APIConnectionError(request=self.response.request) from error


class Http(httpx2.Client):
    def send(self, request: httpx2.Request, **how: Any) -> httpx2.Response:
        try:
            response = super().send(request, **how)
        except httpx2.TimeoutException as error:  # The SDK would ask, wait and pay twice more.
            raise openai.APITimeoutError(request) from error
        asks_model = request.url.path.endswith(("/chat/completions", "/responses"))
        if asks_model and request.method == "POST" and response.is_success:
            _refuse_strange_reply(response, json.loads(request.content).get("stream"))
        return response


def _refuse_strange_reply(response: httpx2.Response, stream: bool) -> None:
    """The SDK would hand back a login page as a string, or as a stream with nothing in it."""
    content_type = response.headers.get("content-type", "")
    if stream and "html" not in content_type and "application/json" not in content_type:
        return
    try:
        body = json.loads(response.read())
    except ValueError:
        body = response.text
    if stream or not (isinstance(body, dict) and (body.get("choices") or "output" in body)):
        raise openai.APIResponseValidationError(response, body)


def make_client(provider: Provider) -> openai.OpenAI:
    seconds = 600 if provider.is_local else 300
    # A browser's fetch counts the whole wait for a reply as connecting.
    timeout = httpx2.Timeout(seconds, connect=seconds if IN_BROWSER else 10)
    options = _route(provider) | {"http_client": _http_client(provider), "timeout": timeout}
    bases = (Client, openai.AzureOpenAI) if "api_version" in options else (Client,)
    # A class of its own, because `with_options()` copies a client by calling its class.
    own = type(bases[-1].__name__, bases, {"provider": provider, "needs_no_reasoning": set()})
    client: openai.OpenAI = own(max_retries=0 if provider.is_local else 2, **options)
    return client


def _route(provider: Provider) -> dict[str, Any]:
    values, url = provider.values, provider.url
    key = values.get(KEY.get(provider.kind, ""), "no-key")  # With none, the SDK takes the shell's.
    options: dict[str, Any] = {"api_key": key, "on_retry": _announce_wait}
    if url == OPENAI_URL:
        options["organization"] = values.get("OPENAI_ORG_ID")
        options["project"] = values.get("OPENAI_PROJECT_ID")
    if provider.kind != "azure":
        return options | {"base_url": url}
    if (version := values.get("AZURE_OPENAI_API_VERSION", "v1")) == "v1":
        key_or_tokens = _entra_tokens("ai") if signs_in(values) else key
        return options | {"base_url": f"{url}/openai/v1", "api_key": key_or_tokens}
    if signs_in(values):
        options.update(api_key=None, azure_ad_token_provider=_entra_tokens("cognitiveservices"))
    return options | {"azure_endpoint": url, "api_version": version}


def _announce_wait(retry: openai.RetryEvent) -> None:
    if retry.planned_delay > 2:
        notify(f"The server is busy. Trying again in {retry.planned_delay:.0f} seconds.")


def _http_client(provider: Provider) -> Http:
    """It follows no redirect, which could take the key and the prompt elsewhere."""
    if provider.is_local:
        return Http(transport=BuiltInTransport(provider.kind))
    try:  # A proxy cannot reach this computer.
        return Http(trust_env=httpx2.URL(provider.url).host not in LOOPBACK)
    except (ImportError, ValueError, OSError, httpx2.InvalidURL):
        raise CoursekitError(
            "This computer's proxy or certificate settings cannot be used. Check HTTPS_PROXY and "
            "ALL_PROXY (an http:// address, not SOCKS) and SSL_CERT_FILE (a file that exists)."
        ) from None


def _entra_tokens(service: str) -> Callable[[], str]:
    """A function that the SDK calls for a fresh sign-in token."""
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise CoursekitError("To sign in, run in a cell: %pip install azure-identity") from None
    scope = f"https://{service}.azure.com/.default"
    fetch = get_bearer_token_provider(DefaultAzureCredential(), scope)

    def token() -> str:
        try:
            return str(fetch())
        except AzureError as error:
            raise NoModelError("You are not signed in to Azure. Run: az login") from error

    return token
