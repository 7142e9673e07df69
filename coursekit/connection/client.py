"""`connect()`, and how its `openai` client differs from the SDK's own."""

import os
import re
import sys
from typing import Any, ClassVar, TypeVar, get_args

import httpx2
import openai

from coursekit import CoursekitError, notices
from coursekit.connection import providers, replay
from coursekit.connection.providers import (
    ADDRESS,
    KEY,
    LOOPBACK,
    MODEL,
    Provider,
    signs_in,
)
from coursekit.support.call_ids import replayed_calls

Chunk = TypeVar("Chunk")
IN_BROWSER = sys.platform == "emscripten"
EFFORT = "reasoning_effort"
NO_REPLY = re.compile(
    rb'\s*([^\s{[]|\{\s*"error": ?[{"])'
)  # not JSON, or only an error
WEB_PAGE = re.compile(r"\s*<(!|\?xml|html|head|body)", re.IGNORECASE)


def connect(provider: str | None = None) -> tuple[openai.OpenAI, str]:
    """An `openai` client and a model name. docs/providers.md lists the values of `provider`."""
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
        for name in (
            "organization",
            "project",
            "admin_api_key",
        ):  # the SDK took the shell's
            setattr(self, name, options.get(name))

    @property
    def default_headers(self) -> dict[str, Any]:
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        shell = {line.partition(":")[0].strip() for line in lines}
        return {
            name: value
            for name, value in super().default_headers.items()
            if name not in shell
        }

    def request(self, *what: Any, stream_cls: Any = None, **how: Any) -> Any:
        replayed_calls.set(frozenset())
        stream_cls = stream_cls and Stream[get_args(stream_cls)]  # type: ignore[misc]
        try:
            return super().request(*what, stream_cls=stream_cls, **how)
        except openai.APIError as error:
            raise explained(error, self.provider, self.api_key) from error.__cause__

    def post(self, path: str, *, body: Any = None, **how: Any) -> Any:
        """If tools are refused because the model reasons, turn its reasoning off."""
        has_tools = path == "/chat/completions" and (
            body.get("tools") or body.get("functions")
        )
        if has_tools and body["model"] in self.needs_no_reasoning:
            body = {EFFORT: "none"} | body
        try:
            return super().post(path, body=body, **how)
        except openai.BadRequestError as error:
            if not has_tools or EFFORT in body or EFFORT not in str(error.body):
                raise
        self.needs_no_reasoning.add(body["model"])
        notices.notify(
            f'This model takes tools only with {EFFORT}="none", so that was added.'
        )
        return self.post(path, body=body, **how)


class Stream(openai.Stream[Chunk]):
    def __init__(self, **parts: Any) -> None:
        super().__init__(**parts)
        self.client = parts["client"]

    def __iter__(self) -> Any:
        try:
            yield from super().__iter__()
        except openai.APIError as error:
            raise explained(
                error, self.client.provider, self.client.api_key
            ) from error.__cause__


class Http(httpx2.Client):
    def send(self, request: httpx2.Request, **how: Any) -> httpx2.Response:
        try:
            response = super().send(request, **how)
        except (
            httpx2.TimeoutException
        ) as error:  # The SDK would ask, wait and pay twice more.
            raise openai.APITimeoutError(request) from error
        # The SDK would hand back a login page, or OpenRouter's error, as if it were a reply.
        kind = response.headers.get("content-type", "") if response.is_success else ""
        if ("html" in kind or "/json" in kind) and NO_REPLY.match(response.read()):
            raise openai.APIResponseValidationError(response, response.text)
        return response


def make_client(provider: Provider) -> openai.OpenAI:
    options, seconds = _route(provider), 600 if provider.is_local else 300
    # A browser's fetch counts the whole wait for a reply as connecting.
    options["timeout"] = httpx2.Timeout(seconds, connect=seconds if IN_BROWSER else 10)
    # It follows no redirect, which could take the key elsewhere. No proxy can reach this computer.
    transport = replay.BuiltInTransport(provider.kind) if provider.is_local else None
    http = Http(
        transport=transport, trust_env=httpx2.URL(provider.url).host not in LOOPBACK
    )
    bases = (Client, openai.AzureOpenAI) if "api_version" in options else (Client,)
    # A class of its own, because `with_options()` copies a client by calling its class.
    facts = {"provider": provider, "needs_no_reasoning": set()}
    own: type[Client] = type(bases[-1].__name__, bases, facts)
    return own(
        http_client=http,
        max_retries=0 if transport else 2,
        on_retry=_announce,
        **options,
    )


def _route(provider: Provider) -> dict[str, Any]:
    values, url = provider.values, provider.url
    key = values.get(
        KEY.get(provider.kind, ""), "no-key"
    )  # With none, the SDK takes the shell's.
    if provider.kind != "azure":
        ids = values if url == providers.OPENAI_URL else {}
        owner = {
            "organization": ids.get("OPENAI_ORG_ID"),
            "project": ids.get("OPENAI_PROJECT_ID"),
        }
        return {"base_url": url, "api_key": key, **owner}
    if (version := values.get("AZURE_OPENAI_API_VERSION", "v1")) == "v1":
        return {
            "base_url": f"{url}/openai/v1",
            "api_key": _entra_tokens(provider, "ai") or key,
        }
    tokens = _entra_tokens(provider, "cognitiveservices")
    login = {"azure_ad_token_provider": tokens} if tokens else {"api_key": key}
    return {"azure_endpoint": url, "api_version": version, **login}


def _announce(retry: openai.RetryEvent) -> None:
    if retry.planned_delay > 2:
        notices.notify(
            f"The server is busy. Trying again in {retry.planned_delay:.0f} seconds."
        )


def _entra_tokens(provider: Provider, service: str) -> Any:
    """A function that the SDK calls for a fresh sign-in token, if the settings ask for one."""
    if not signs_in(provider.values):
        return None
    from azure.identity import (  # optional
        DefaultAzureCredential,
        get_bearer_token_provider,
    )

    scope = f"https://{service}.azure.com/.default"
    return get_bearer_token_provider(DefaultAzureCredential(), scope)


def explained(error: openai.APIError, provider: Provider, key: str) -> Exception:
    """An error with the same class and fields, which is a `CoursekitError` too."""
    own_key = (
        re.escape(key) if len(key) >= 8 else "no-key"
    )  # A server may repeat it, or a token.
    words = re.sub(rf"{own_key}|\b(sk-|eyJ)[\w.*-]{{8,}}", "[key]", _words(error.body))
    words = "".join(filter(str.isprintable, " ".join(words.split())[:600]))
    message = f"Error code {(status := getattr(error, 'status_code', 0))}: {words}"
    if (
        cause := _why_refused(error, status, provider)
        if status
        else _why_no_reply(error, provider)
    ):
        message = f"{provider.label} {cause}" + (f" It said: {words}" if words else "")
    both: Any = type(
        type(error).__name__, (type(error), CoursekitError), {"__module__": "openai"}
    )
    short: Exception = both.__new__(both, message)
    vars(short).update(vars(error), message=message)
    return short


def _why_no_reply(error: openai.APIError, provider: Provider) -> str:
    if isinstance(error, openai.APITimeoutError):
        return "did not answer in time. Try again, or send a shorter request."
    if provider.is_local or error.body:
        return "stopped while it answered. Try again."
    if "CERTIFICATE" in str(error.__cause__).upper():
        return "has a certificate that this computer does not trust. Name yours in SSL_CERT_FILE."
    way = (
        "that it allows calls from this web site (CORS)" if IN_BROWSER else "your proxy"
    )
    remedy = (
        f"Check that it is running, your network, {way}, and {ADDRESS[provider.kind]}."
    )
    return f"cannot be reached, or the connection broke. {remedy}"


def _why_refused(error: openai.APIError, status: int, provider: Provider) -> str | None:
    kind, place, clues = provider.kind, provider.place, str(error.body).lower()
    if provider.is_local:
        return None
    if status == 401 and not signs_in(provider.values):
        return (
            f"did not accept the key. Check {KEY[kind]} in {place}. {replay.RECONNECT}"
        )
    if status == 402 or "insufficient_quota" in clues:
        return "says that the account has no credit left. Add some, or use another provider."
    if error.code in (
        "content_filter",
        "content_policy_violation",
        "data_inspection_failed",
    ):
        return "has a content filter, which blocked this request or its reply. Reword the request."
    if status == 400 and "tool_choice" in clues:
        return 'refused this tool_choice. Some servers cannot force a call: use "auto" there.'
    if "v1/responses" in clues or error.param == EFFORT:
        return 'needs the Responses API for this. Choose another model, or use api="responses".'
    if status in (404, 410):
        return f"lacks this model or this path. Check {MODEL[kind]} and {ADDRESS[kind]} in {place}."
    if isinstance(error, openai.RateLimitError):
        wait = error.response.headers.get("retry-after", "")
        return f"has too many requests. Wait {wait if wait.isdigit() else 60} seconds."
    if status >= 500 and status != 511:  # 511 is a network's login page
        return f"has a fault of its own (error {status}). Try again in a moment."
    login = (
        "sent no usable reply: perhaps a login page or a redirect. Check the address."
    )
    return (
        login
        if WEB_PAGE.match(clues) or (status < 400 and "error" not in clues)
        else None
    )


def _words(body: Any) -> str:
    match body:
        case list():  # Gemini
            return " ".join(map(_words, body))
        case {"message": message, "metadata": {"raw": cause}}:  # OpenRouter
            return f"{message} {cause}"
        case {
            "message": message,
            "innererror": {"content_filter_result": dict(verdicts)},
        }:  # Azure
            categories = [
                name for name in verdicts if "'filtered': True" in str(verdicts[name])
            ]
            return f"{message} ({', '.join(categories)})"
        case dict():
            return _words(body.get("message") or body.get("error") or str(body))
        case str() if WEB_PAGE.match(body):
            return " ".join(re.findall(r"<title>([^<]*)", body))
    return str(body or "")
