"""The SDK's errors, reworded as a cause and a remedy."""

import re
from functools import cache

import openai

from coursekit.connection.providers import OPENAI_URL, Provider, signs_in
from coursekit.errors import CoursekitError

RESPONSES_ONLY = (
    "This model takes tools only on the Responses API, and the lessons use Chat Completions. "
    "Choose a model that takes tools there (see docs/providers.md), "
    'or use client.responses or Agent(..., api="responses").'
)
RETIRED = r"model.*(deprecated|retired|decommissioned)"
FILTERED = "The provider's content filter blocked this request or its reply. Reword the request."


def reword(error: openai.OpenAIError, message: str) -> None:
    """Change an error in place. It keeps its SDK class and fields, and shows with no traceback."""
    sdk_class: type = type(error)
    error.__class__ = _with_short_display(sdk_class)
    error.args = (message,)
    if isinstance(error, openai.APIError):
        error.message = message


@cache
def _with_short_display(sdk_class: type) -> type[openai.OpenAIError]:
    return type(sdk_class.__name__, (sdk_class, CoursekitError), {"__module__": "openai"})


def explain(error: openai.OpenAIError, provider: Provider, key: str) -> str:
    """What went wrong, and what to do about it."""
    who = provider.label
    match error:
        case openai.LengthFinishReasonError():
            return "The reply hit the token limit and is incomplete. Raise it, or ask for less."
        case openai.ContentFilterFinishReasonError():
            return FILTERED
        case openai.APITimeoutError():
            return f"{who} did not answer in time. Try again, or send a shorter request."
        case openai.APIConnectionError() if not provider.hosted:
            return f"{who} stopped while it answered. Close other programs and try again."
        case openai.APIConnectionError() if "CERTIFICATE" in str(error.__cause__).upper():
            return (
                f"{who} has a certificate that this computer does not trust. On a company "
                "network, set SSL_CERT_FILE to the company's certificate file."
            )
        case openai.APIConnectionError():
            return (
                f"{who} cannot be reached, or the connection broke. Check that it is running, "
                f"your network and proxy{_and_address(provider)}."
            )
        case openai.APIError():
            return _explain_reply(error, provider, server_words(error, key))
    return _without_key(str(error), key)


def _explain_reply(error: openai.APIError, provider: Provider, words: str) -> str:
    who, status = provider.label, getattr(error, "status_code", None)
    said = f" It said: {words}" if words else ""
    azure = provider.kind == "azure"
    model_setting = "AZURE_OPENAI_DEPLOYMENT" if azure else "OPENAI_MODEL"
    check_model = f"{model_setting} in {provider.place}"
    clues = f"{error.code} {words}".lower()

    if status is None:
        return FILTERED if "content_filter" in clues else f"{who} failed in mid-reply.{said}"
    if status >= 500 and status != 511:
        return f"{who} has a fault of its own (error {status}). Try again in a moment.{said}"
    if not provider.hosted:
        return f"Error code {status}: {words}"
    if status in (401, 403) and signs_in(provider.values):
        return (
            f"{who} refused your sign-in. You need the role Cognitive Services OpenAI User.{said}"
        )
    if status == 401:  # Not quoted: servers repeat parts of the key here.
        key_setting = "AZURE_OPENAI_API_KEY" if azure else "OPENAI_API_KEY"
        return (
            f"{who} did not accept the key. Check {key_setting} in {provider.place}, "
            "then run connect() again."
        )
    if error.code in ("content_filter", "content_policy_violation", "data_inspection_failed"):
        return FILTERED
    if status == 429 and "insufficient_quota" in clues:
        return f"{who} says that the account has no credit left. Add some, or use another provider."
    if status == 429:
        return f"{who} is getting too many requests (429). Wait a minute, then try again.{said}"
    if "v1/responses" in clues and "reasoning_effort" not in clues:
        return RESPONSES_ONLY
    if status == 410 or (error.param in (None, "model") and re.search(RETIRED, clues)):
        return f"{who} has retired this model. Put a current one in {check_model}.{said}"
    if error.code == "DeploymentNotFound":
        return (
            f"{who} has no deployment of this name. {check_model} must be the name that you "
            "gave the deployment, which may differ from the model's name."
        )
    if status == 404 and "model" in clues:
        return f"{who} lacks this model: it is misspelt or retired. Check {check_model}.{said}"
    if status in (404, 405):
        version = " and AZURE_OPENAI_API_VERSION" if azure else ", which usually ends in /v1"
        return f"{who} has nothing at this path. Check the address{version}.{said}"
    if status < 400 or status == 511 or _is_web_page(error.body):
        sent = "a redirect" if 300 <= status < 400 else "something else"
        return (
            f"{who} sent {sent} in place of a model's reply: perhaps a login page. "
            f"Check whether your network wants you to sign in{_and_address(provider)}.{said}"
        )
    return f"Error code {status}: {words}"


def server_words(error: openai.APIError, key: str = "") -> str:
    """The server's own message, as one short line of plain text with no key in it."""
    body = error.body
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body
    if not body or _is_web_page(body):
        return ""
    words = " ".join(_without_key(str(body), key).split())
    return "".join(filter(str.isprintable, words[:600]))


def _without_key(text: str, key: str) -> str:
    # A stand-in key such as "x" or "ollama" is hidden only where it is a whole word.
    own = re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key)}(?!\w)"
    other = r"\bsk-[\w*-]{8,}|\beyJ[\w.-]{20,}"  # a partly masked key, or a sign-in token
    return re.sub(f"{own}|{other}" if key else other, "[key]", text)


def _is_web_page(body: object) -> bool:
    return isinstance(body, str) and body.lstrip().startswith("<")


def _and_address(provider: Provider) -> str:
    if provider.url == OPENAI_URL:
        return ""
    name = "AZURE_OPENAI_ENDPOINT" if provider.kind == "azure" else "the base URL"
    return f", and {name} in {provider.place}"
