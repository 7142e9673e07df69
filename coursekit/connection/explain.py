"""Reword the SDK's errors as a cause and a remedy, with the server's own words."""

import re
import sys

import openai

from coursekit import CoursekitError
from coursekit.connection.providers import ADDRESS, KEY, MODEL, Provider, signs_in

RECONNECT = (
    "Then run connect() again, and in a notebook each cell after it down to this one."
)
LONGEST_QUOTE = 600
WEB_PAGE = re.compile(r"\s*<(!|\?xml|html|head|body)", re.IGNORECASE)
FILTER_CODES = ("content_filter", "content_policy_violation", "data_inspection_failed")
NETWORK_LOGIN = 511


def explained(error: openai.APIError, provider: Provider, key: str) -> Exception:
    """Give the error with a new message. It keeps its class and its fields.

    It is a `CoursekitError` too, so that a notebook shows it with no traceback.
    """
    message = describe(error, provider, key)
    sdk_class = type(error)
    both: type[Exception] = type(
        sdk_class.__name__, (sdk_class, CoursekitError), {"__module__": "openai"}
    )
    # Each of the SDK's classes has an `__init__` of its own, so none is called.
    reworded = both.__new__(both, message)
    vars(reworded).update(vars(error), message=message)
    return reworded


def describe(error: openai.APIError, provider: Provider, key: str) -> str:
    """Give the message for a request that failed."""
    words = fit_to_show(servers_words(error.body), key)
    if isinstance(error, openai.APIStatusError | openai.APIResponseValidationError):
        # The local server's own words give the remedy.
        cause = None if provider.is_local else why_refused(error, provider)
        if cause is None:
            return f"Error code {error.status_code}: {words}"
    else:
        cause = why_no_reply(error, provider)

    if words:
        return f"{provider.label} {cause} It said: {words}"
    return f"{provider.label} {cause}"


def why_no_reply(error: openai.APIError, provider: Provider) -> str:
    if isinstance(error, openai.APITimeoutError):
        return "did not answer in time. Try again, or send a shorter request."
    if provider.is_local or error.body:
        return "stopped while it answered. Try again."
    if "CERTIFICATE" in str(error.__cause__).upper():
        return "has a certificate that this computer does not trust. Name yours in SSL_CERT_FILE."

    way = (
        "that it allows calls from this web site (CORS)"
        if sys.platform == "emscripten"
        else "your proxy"
    )
    return (
        "cannot be reached, or the connection broke. "
        f"Check that it is running, your network, {way}, and {ADDRESS[provider.kind]}."
    )


def why_refused(
    error: openai.APIStatusError | openai.APIResponseValidationError,
    provider: Provider,
) -> str | None:
    """Give a hosted provider's cause and remedy, or None if its words must do."""
    status = error.status_code
    said = str(error.body).lower()
    kind = provider.kind

    if status == 401 and not signs_in(provider.values):
        check = f"Check {KEY[kind]} in {provider.place}."
        return f"did not accept the key. {check} {RECONNECT}"
    if status == 402 or "insufficient_quota" in said:
        return (
            "says that the account has no credit left. "
            "Add some, or use another provider."
        )
    if error.code in FILTER_CODES:
        return (
            "has a content filter, which blocked this request or its reply. "
            "Reword the request."
        )
    if status == 400 and "tool_choice" in said:
        return (
            "refused this tool_choice. "
            'Some servers cannot force a call: use "auto" there.'
        )
    if "v1/responses" in said or error.param == "reasoning_effort":
        return (
            "needs the Responses API for this. "
            'Choose another model, or use api="responses".'
        )
    if status in (404, 410):
        check = f"Check {MODEL[kind]} and {ADDRESS[kind]} in {provider.place}."
        return f"lacks this model or this path. {check}"
    if status == 429:
        wait = error.response.headers.get("retry-after", "")
        return f"has too many requests. Wait {wait if wait.isdigit() else 60} seconds."
    if status >= 500 and status != NETWORK_LOGIN:
        return f"has a fault of its own (error {status}). Try again in a moment."
    if WEB_PAGE.match(said) or (status < 400 and "error" not in said):
        return (
            "sent no usable reply: perhaps a login page or a redirect. "
            "Check the address."
        )
    return None


def servers_words(body: object) -> str:
    """Give the server's message, from wherever this provider puts it."""
    match body:
        case list():  # Gemini
            return " ".join(servers_words(item) for item in body)
        case {"message": message, "metadata": {"raw": cause}}:  # OpenRouter
            return f"{message} {cause}"
        case {"message": message, "innererror": {"content_filter_result": dict(found)}}:
            return f"{message} ({', '.join(filtered_categories(found))})"  # Azure
        case dict():
            return servers_words(body.get("message") or body.get("error") or str(body))
        case str() if WEB_PAGE.match(body):
            return " ".join(re.findall(r"<title>([^<]*)", body))
    return str(body or "")


def filtered_categories(verdicts: dict[str, object]) -> list[str]:
    return [
        category
        for category, verdict in verdicts.items()
        if isinstance(verdict, dict) and verdict.get("filtered")
    ]


def fit_to_show(words: str, key: str) -> str:
    """Give the words as one short line, without a key that the server repeated."""
    own_key = re.escape(key) if len(key) >= 8 else "no-key"
    words = re.sub(rf"{own_key}|\b(sk-|eyJ)[\w.*-]{{8,}}", "[key]", words)
    return "".join(filter(str.isprintable, " ".join(words.split())[:LONGEST_QUOTE]))
