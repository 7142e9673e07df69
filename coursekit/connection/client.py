"""The `openai` client that `connect()` returns, and how it differs from the SDK's own."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import httpx2
import openai
import pydantic

from coursekit.connection.explain import RESPONSES_ONLY, explain, reword, server_words
from coursekit.connection.providers import LOOPBACK, OPENAI_URL, Provider, signs_in
from coursekit.connection.transport import BuiltInTransport, NoModelError
from coursekit.errors import CoursekitError
from coursekit.notices import notify
from coursekit.recorded_calls import awaited

TIMEOUT = httpx2.Timeout(300, connect=10)
LOCAL_TIMEOUT = httpx2.Timeout(600, connect=10)
NO_KEY = "no-key"  # The SDK insists on a key, and would take the shell's in its place.
NO_REASONING = 'This model takes tools only with reasoning_effort="none", so that was added.'


class Client(openai.OpenAI):
    """Takes nothing from the shell, has short errors, and gets tools past reasoning models."""

    provider: ClassVar[Provider]
    models_without_reasoning: ClassVar[set[str]]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # The SDK has just filled these from the environment, whatever server it will talk to.
        self.organization = options.get("organization")
        self.project = options.get("project")
        self.admin_api_key = options.get("admin_api_key")
        self._custom_headers = options.get("default_headers") or {}

    def request(self, cast_to: Any, options: Any, **how: Any) -> Any:
        awaited.set(frozenset())
        with self._short_errors():
            result = self._request_with_tools(cast_to, options, **how)
        if isinstance(result, openai.Stream):
            result._iterator = self._with_short_errors(result._iterator, result.response)
        return result

    def _request_with_tools(self, cast_to: Any, options: Any, **how: Any) -> Any:
        """Send a request. If tools are refused because the model reasons, turn reasoning off."""
        body = options.json_data if options.url == "/chat/completions" else {}
        body = {**(body or {}), **(options.extra_json or {})}
        if not (body.get("tools") or body.get("functions")) or body.get("reasoning_effort"):
            return super().request(cast_to, options, **how)
        if body.get("model") not in self.models_without_reasoning:
            try:
                return super().request(cast_to, options, **how)
            except openai.BadRequestError as error:
                if not _blames_reasoning(error):
                    raise
        options.extra_json = {**(options.extra_json or {}), "reasoning_effort": "none"}
        try:
            result = super().request(cast_to, options, **how)
        except openai.BadRequestError as error:
            if _blames_reasoning(error):
                reword(error, RESPONSES_ONLY)
            raise
        self.models_without_reasoning.add(body["model"])
        notify(NO_REASONING)
        return result

    def _send_request(self, request: httpx2.Request, **how: Any) -> httpx2.Response:
        try:
            return super()._send_request(request, **how)
        except httpx2.ReadTimeout as error:  # The SDK would ask, wait and pay twice more.
            raise openai.APITimeoutError(request) from error

    def _process_response(self, **parts: Any) -> Any:
        if parts["options"].url.endswith(("/chat/completions", "/responses")):
            _refuse_strange_reply(parts["response"], parts["stream"])
        return super()._process_response(**parts)

    def _with_short_errors(self, chunks: Iterator[Any], response: httpx2.Response) -> Iterator[Any]:
        with self._short_errors():
            try:
                yield from chunks
            except json.JSONDecodeError as error:
                broken = openai.APIResponseValidationError(response, None)
                reword(broken, "The server streamed something that is not JSON. Try again.")
                raise broken from error

    @contextmanager
    def _short_errors(self) -> Iterator[None]:
        try:
            yield
        except openai.OpenAIError as error:
            if not isinstance(error, CoursekitError):
                reword(error, explain(error, self.provider, self.api_key))
            raise
        except pydantic.ValidationError as error:  # from `.parse()`; this class has no subclasses
            lines = [f"ValidationError: The reply does not fit the shape you asked for. {error}"]
            vars(error)["_render_traceback_"] = lambda: lines
            raise


def make_client(provider: Provider) -> openai.OpenAI:
    """A client for this provider."""
    options = _hosted_options(provider) if provider.hosted else _built_in_options(provider)
    bases = (Client, openai.AzureOpenAI) if "api_version" in options else (Client,)
    # A class of its own, because `with_options()` copies a client by calling its class.
    shared = {"provider": provider, "models_without_reasoning": set()}
    client: openai.OpenAI = type(bases[-1].__name__, bases, shared)(**options)
    return client


def _built_in_options(provider: Provider) -> dict[str, Any]:
    return {
        "base_url": provider.url,
        "api_key": NO_KEY,
        "http_client": httpx2.Client(transport=BuiltInTransport(provider.kind)),
        "timeout": LOCAL_TIMEOUT,
        "max_retries": 0,
    }


def _hosted_options(provider: Provider) -> dict[str, Any]:
    values = provider.values
    options: dict[str, Any] = {"http_client": _http_client(provider.url), "timeout": TIMEOUT}
    if provider.kind == "openai":
        options.update(base_url=provider.url, api_key=values.get("OPENAI_API_KEY", NO_KEY))
        if provider.url == OPENAI_URL:
            options["organization"] = values.get("OPENAI_ORG_ID")
            options["project"] = values.get("OPENAI_PROJECT_ID")
    elif (version := values.get("AZURE_OPENAI_API_VERSION", "v1")) == "v1":
        options["base_url"] = f"{provider.url}/openai/v1"
        if signs_in(values):
            options["api_key"] = _entra_tokens("https://ai.azure.com/.default")
        else:
            options["api_key"] = values["AZURE_OPENAI_API_KEY"]
    else:
        options.update(azure_endpoint=provider.url, api_version=version)
        if signs_in(values):
            scope = "https://cognitiveservices.azure.com/.default"
            options["azure_ad_token_provider"] = _entra_tokens(scope)
        else:
            options["api_key"] = values["AZURE_OPENAI_API_KEY"]
    return options


def _http_client(url: str) -> httpx2.Client:
    # A redirect could take the key and the prompt elsewhere. A proxy cannot reach this computer.
    try:
        return httpx2.Client(follow_redirects=False, trust_env=httpx2.URL(url).host not in LOOPBACK)
    except (ImportError, ValueError, OSError, httpx2.InvalidURL):
        raise CoursekitError(
            "This computer's proxy or certificate settings cannot be used. Check HTTPS_PROXY and "
            "ALL_PROXY (an http:// address, not SOCKS) and SSL_CERT_FILE (a file that exists)."
        ) from None


def _entra_tokens(scope: str) -> Callable[[], str]:
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise CoursekitError(
            "AZURE_OPENAI_AUTH=entra needs one more package. "
            "Run this in a notebook cell: %pip install azure-identity"
        ) from None
    fetch = get_bearer_token_provider(DefaultAzureCredential(), scope)

    def token() -> str:
        try:
            return str(fetch())
        except AzureError as error:
            raise NoModelError("You are not signed in to Azure. Run: az login") from error

    return token


def _blames_reasoning(error: openai.BadRequestError) -> bool:
    return error.param == "reasoning_effort" or "reasoning_effort" in server_words(error)


def _refuse_strange_reply(response: httpx2.Response, stream: bool) -> None:
    """The SDK would hand back a login page as a string, or as a stream with nothing in it."""
    content_type = response.headers.get("content-type", "")
    if stream and "html" not in content_type and "application/json" not in content_type:
        return
    response.read()
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise openai.APIResponseValidationError(response, None)
    if not (body.get("choices") or "output" in body):
        raise openai.APIResponseValidationError(response, body.get("error") or body)
    if stream:
        error = openai.APIResponseValidationError(response, body)
        reword(error, "This server does not stream: it sent a whole reply. Leave out stream=True.")
        raise error
