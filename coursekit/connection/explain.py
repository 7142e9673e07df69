"""The SDK's errors, reworded as a cause and a remedy, with the server's own words."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openai

from coursekit.connection.providers import ADDRESS, IN_BROWSER, KEY, MODEL, Provider, signs_in
from coursekit.errors import CoursekitError

WEB_PAGE = re.compile(r"\s*<(!|\?xml|html|head|body)", re.IGNORECASE)


@contextmanager
def explained(provider: Provider, key: str) -> Iterator[None]:
    """Raise an SDK error again with its class and fields, as a `CoursekitError` too."""
    try:
        yield
    except CoursekitError:
        raise
    except openai.OpenAIError as error:
        message, sdk_class = _explain(error, provider, key), type(error)
        both: Any = type(sdk_class.__name__, (sdk_class, CoursekitError), {"__module__": "openai"})
        short = both.__new__(both, message)
        vars(short).update(vars(error), message=message)
        raise short from error.__cause__


def reconnect() -> str:
    """A client keeps its settings, and an agent or a widget keeps its client."""
    cells = "run the cell with connect() again, and each cell after it down to this one"
    return f"Then {cells if 'IPython' in sys.modules else 'start the program again'}."


def _explain(error: openai.OpenAIError, provider: Provider, key: str) -> str:
    if isinstance(error, openai.APIConnectionError):
        return f"{provider.label} {_why_no_reply(error, provider)}"
    if not isinstance(error, openai.APIError):
        return str(error)
    words = _fit_to_show(_words(error.body), key)
    if not isinstance(error, openai.APIStatusError | openai.APIResponseValidationError):
        return f"{provider.label} failed in mid-reply. It said: {words}"
    if not provider.is_local and (cause := _why_refused(error, error.status_code, provider)):
        return f"{provider.label} {cause}" + (f" It said: {words}" if words else "")
    return f"Error code {error.status_code}: {words}"


def _why_no_reply(error: openai.APIConnectionError, provider: Provider) -> str:
    if isinstance(error, openai.APITimeoutError):
        return "did not answer in time. Try again, or send a shorter request."
    if provider.is_local:
        return "stopped while it answered. Close other programs and try again."
    if "CERTIFICATE" in str(error.__cause__).upper():
        return "has a certificate that this computer does not trust. Name yours in SSL_CERT_FILE."
    way = "that it allows calls from this web site (CORS)" if IN_BROWSER else "your proxy"
    remedy = f"Check that it is running, your network, {way}, and {ADDRESS[provider.kind]}."
    return f"cannot be reached, or the connection broke. {remedy}"


def _why_refused(error: openai.APIError, status: int, provider: Provider) -> str | None:
    """The remedy, where the server's own words would not give it."""
    kind, place, clues = provider.kind, provider.place, str(error.body).lower()
    if status == 401 and not signs_in(provider.values):
        return f"did not accept the key. Check {KEY[kind]} in {place}. {reconnect()}"
    if status == 402 or "insufficient_quota" in clues:
        return "says that the account has no credit left. Add some, or use another provider."
    if error.code in ("content_filter", "content_policy_violation", "data_inspection_failed"):
        return "has a content filter, which blocked this request or its reply. Reword the request."
    if status == 400 and "tool_choice" in clues:
        return 'refused this tool_choice. Some servers cannot force a call: use "auto" there.'
    if "v1/responses" in clues or error.param == "reasoning_effort":
        return 'needs the Responses API for this. Choose another model, or use api="responses".'
    if status in (404, 410):
        return f"lacks this model or this path. Check {MODEL[kind]} and {ADDRESS[kind]} in {place}."
    if isinstance(error, openai.RateLimitError):
        wait = error.response.headers.get("retry-after", "")
        return f"has too many requests. Wait {wait if wait.isdigit() else 60} seconds."
    if status >= 500 and status != 511:  # 511 is a network's login page
        return f"has a fault of its own (error {status}). Try again in a moment."
    if status == 200 and isinstance(error.body, dict) and "error" in error.body:  # OpenRouter
        return "failed in mid-reply."
    if status < 400 or WEB_PAGE.match(clues):
        return "sent no usable reply: perhaps a login page or a redirect. Check the address."
    return None


def _words(body: Any) -> str:
    """The server's message, from wherever this provider puts it."""
    match body:
        case list():  # Gemini
            return " ".join(map(_words, body))
        case {"message": message, "metadata": {"raw": cause}}:  # OpenRouter
            return f"{message} {cause}"
        case {"message": message, "innererror": {"content_filter_result": dict(verdicts)}}:  # Azure
            categories = [name for name in verdicts if "'filtered': True" in str(verdicts[name])]
            return f"{message} ({', '.join(categories)})"
        case dict():
            return _words(body.get("message") or body.get("error") or str(body))
        case str() if WEB_PAGE.match(body):
            return " ".join(re.findall(r"<title>([^<]*)", body))
    return str(body or "")


def _fit_to_show(words: str, key: str) -> str:
    """One short line, without the key or sign-in token that a server may repeat."""
    own_key = re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key or 'no-key')}\b"
    words = re.sub(rf"{own_key}|\b(sk-|eyJ)[\w.*-]{{8,}}", "[key]", " ".join(words.split()))
    return "".join(filter(str.isprintable, words[:600]))
