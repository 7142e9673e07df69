"""Reword the SDK's errors as a cause and a remedy, with the server's own words."""

import re

import openai

from coursekit import CoursekitError, settings
from coursekit.connection.providers import ADDRESS, KEY, MODEL, ROOM, Provider, signs_in
from coursekit.support.secrets import hide_in_error
from coursekit.support.text import printable

RECONNECT = (
    "Then run connect() again, and in a notebook each cell after it down to this one."
)
NO_CREDIT = (
    "says that the account has no credit left. Add some, or use another provider."
)
UNTRUSTED = (
    "has a certificate that this computer does not trust. Add the line "
    "SSL_CERT_FILE=path to .env, with your school's or company's certificate file."
)
LONGEST_QUOTE = 600
WEB_PAGE = re.compile(r"\s*<(!|\?xml|html|head|body)", re.IGNORECASE)
FILTER_CODES = ("content_filter", "content_policy_violation", "data_inspection_failed")
NETWORK_LOGIN = 511
OWN_FAULT = (400, 413, 422)  # the statuses that find fault with the request itself
# How OpenAI, vLLM, llama.cpp and Anthropic say that a request is too long.
TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long")

# The errors that come with an HTTP status.
Refusal = openai.APIStatusError | openai.APIResponseValidationError


def explained(error: openai.OpenAIError, provider: Provider) -> Exception:
    """Give the error with a new message. It keeps its class and its fields.

    It is a `CoursekitError` too, so that a notebook shows it with no traceback.
    """
    message = describe(error, provider)
    sdk_class = type(error)
    both: type[Exception] = type(
        sdk_class.__name__, (sdk_class, CoursekitError), {"__module__": "openai"}
    )
    # Each of the SDK's classes has an `__init__` of its own, so none is called.
    reworded = both.__new__(both, message)
    vars(reworded).update(vars(error), message=message)
    return reworded


def describe(error: openai.OpenAIError, provider: Provider) -> str:
    """Give the message for a request that failed."""
    if not isinstance(error, openai.APIError):  # `.parse()` met an unfinished reply.
        return str(error)

    words = fit_to_show(servers_words(error.body))
    if provider.kind == ROOM and getattr(error, "status_code", None) not in OWN_FAULT:
        return f"{why_room_failed(error, provider, words)} {way_back_from_room(error)}"

    if isinstance(error, Refusal):
        cause = why_refused(error, provider)
        if cause is None:
            return f"Error code {error.status_code}: {words}"
    elif isinstance(error, openai.APIConnectionError):
        cause = why_no_reply(error, provider)
    else:  # an error in the middle of a stream
        cause = cause_in_words(error) or "stopped while it answered. Try again."

    if words:
        return f"{provider.label} {cause} It said: {words}"
    return f"{provider.label} {cause}"


def why_room_failed(error: openai.APIError, provider: Provider, words: str) -> str:
    """Give the room's own words, which hold the remedy, or else say that it is away."""
    if error.code == "not_in_room":
        return "You are no longer in your teacher's room."
    if isinstance(error.body, dict) and words:
        return words
    if is_untrusted(error.__cause__):
        return f"{provider.label} {UNTRUSTED}"
    return (
        f"{provider.label} does not answer, or the connection broke. Check that your "
        "teacher has it running, and that you are on the same network."
    )


def way_back_from_room(error: openai.APIError) -> str:
    """Say how to go on without the room's model."""
    if error.code == "not_in_room":
        return (
            "Run connect() again, and each cell after it, to go back to the "
            "recordings, or to your own provider if you had one."
        )

    place = "open lesson 00's form"
    if settings.in_browser():
        place = "press the page's Room button"
    return (
        f"To go on without its model, {place} and choose Go back to the recordings. "
        f"{RECONNECT} You stay on the board."
    )


def why_no_reply(error: openai.APIConnectionError, provider: Provider) -> str:
    """Give the cause and the remedy when nothing came back, or only a part."""
    if isinstance(error, openai.APITimeoutError):
        return "did not answer in time. Try again, or send a shorter request."
    if provider.is_local:
        return "stopped while it answered. Try again."
    if is_untrusted(error.__cause__):
        return UNTRUSTED
    if isinstance(error.__cause__, ValueError):
        return "sent a garbled stream: perhaps the connection broke. Try again."

    address = ADDRESS[provider.kind]
    if settings.in_browser():
        # OpenAI's 401 has no CORS header, so a page learns only that the call failed.
        return (
            "cannot be reached, or it refused the key: a browser cannot tell which. "
            f"Check {KEY[provider.kind]} and {address} in {provider.place}, your "
            "network, and that the server allows calls from this web site (CORS)."
        )
    return (
        "cannot be reached, or the connection broke. "
        f"Check that it is running, your network, your proxy, and {address}."
    )


def is_untrusted(cause: BaseException | None) -> bool:
    """Whether a connection failed because of the server's certificate."""
    return "CERTIFICATE" in str(cause).upper()


def why_refused(error: Refusal, provider: Provider) -> str | None:
    """Give the cause and the remedy, or None if the server's own words must do."""
    if provider.is_local:  # Its words are ours, and give the remedy.
        return None
    return cause_in_words(error) or cause_in_status(error, provider)


def cause_in_words(error: openai.APIError) -> str | None:
    """Give the causes that each provider sends with a different status, or none."""
    said = str(error.body).lower()
    if "insufficient_quota" in said:
        return NO_CREDIT
    if error.code in FILTER_CODES:
        return (
            "has a content filter, which blocked this request or its reply. "
            "Reword the request."
        )
    if TOO_LONG.search(said):
        return (
            "cannot take a request this long. "
            "Send fewer or shorter messages, or call agent.reset()."
        )
    if "v1/responses" in said or error.param == "reasoning_effort":
        return (
            "needs the Responses API for this. "
            'Choose another model, or use api="responses".'
        )
    return None


def cause_in_status(error: Refusal, provider: Provider) -> str | None:
    """Give the cause that a hosted provider's HTTP status stands for."""
    status = error.status_code
    said = str(error.body).lower()
    kind = provider.kind

    if status == 401 and signs_in(provider.values):
        return (
            "did not accept your sign-in. "
            "Your account needs the role Cognitive Services OpenAI User."
        )
    if status == 401:
        check = f"Check {KEY[kind]} in {provider.place}."
        return f"did not accept the key. {check} {RECONNECT}"
    if status == 402:
        return NO_CREDIT
    if status == 400 and "tool_choice" in said:
        return (
            "refused this tool_choice. "
            'Some servers cannot force a call: use "auto" there.'
        )
    if status in (404, 410):
        check = f"Check {MODEL[kind]} and {ADDRESS[kind]} in {provider.place}."
        return f"lacks this model or this path. {check}"
    if status == 429:
        wait = error.response.headers.get("retry-after", "")
        return f"has too many requests. Wait {wait if wait.isdigit() else 60} seconds."
    if status >= 500 and status != NETWORK_LOGIN:
        return f"has a fault of its own (error {status}). Try again in a moment."
    if status == 200 and isinstance(error.body, dict):  # OpenRouter's bare error
        return None
    if status < 400 or WEB_PAGE.match(said):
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


def fit_to_show(words: str) -> str:
    """Give the words as one short line, without a key that the server repeated."""
    line = " ".join(hide_in_error(words).split())
    return printable(line)[:LONGEST_QUOTE]
