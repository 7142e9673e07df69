"""The SDK's errors, reworded as a cause and a remedy, with the server's own words."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openai
import pydantic

from coursekit.connection.providers import ADDRESS, IN_BROWSER, KEY, MODEL, Provider, signs_in
from coursekit.errors import CoursekitError

FILTERED = "has a content filter, which blocked this request or its reply. Reword the request."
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
    except pydantic.ValidationError as error:  # from `.parse()`; this class has no subclasses
        lines = [f"ValidationError: The reply does not fit the shape you asked for. {error}"]
        vars(error)["_render_traceback_"] = lambda: lines
        raise


def reconnect() -> str:
    """A client keeps its settings, and an agent or a widget keeps its client."""
    cells = "run the cell with connect() again, and each cell after it down to this one"
    return f"Then {cells if 'IPython' in sys.modules else 'start the program again'}."


def _explain(error: openai.OpenAIError, provider: Provider, key: str) -> str:
    who = provider.label
    match error:
        case openai.LengthFinishReasonError():
            return "The reply hit the token limit and is incomplete. Raise it, or ask for less."
        case openai.ContentFilterFinishReasonError():
            return f"{who} {FILTERED}"
        case openai.APITimeoutError():
            return f"{who} did not answer in time. Try again, or send a shorter request."
        case openai.APIConnectionError() if isinstance(error.__cause__, ValueError):
            return f"{who} sent a stream that is cut off, or is not JSON. Try again."
        case openai.APIConnectionError() if provider.is_local:
            return f"{who} stopped while it answered. Close other programs and try again."
        case openai.APIConnectionError() if "CERTIFICATE" in str(error.__cause__).upper():
            remedy = "On a company network, set SSL_CERT_FILE to the company's certificate file."
            return f"{who} has a certificate that this computer does not trust. {remedy}"
        case openai.APIConnectionError():
            way = "that it allows calls from this web site (CORS)" if IN_BROWSER else "your proxy"
            remedy = f"Check that it is running, your network, {way}, and {ADDRESS[provider.kind]}."
            return f"{who} cannot be reached, or the connection broke. {remedy}"
        case openai.APIError():
            words = " ".join(_without_key(_words(error.body), key).split())[:600]
            words = "".join(filter(str.isprintable, words))
            if cause := _cause(error, provider):
                return f"{who} {cause}" + (f" It said: {words}" if words else "")
            return f"Error code {getattr(error, 'status_code', '')}: {words}"
    return _without_key(str(error), key)


def _cause(error: openai.APIError, provider: Provider) -> str | None:
    status, clues = getattr(error, "status_code", None), str(error.body).lower()
    if status is None:
        return FILTERED if "content_filter" in clues else "failed in mid-reply."
    if status >= 500 and status != 511:
        return f"has a fault of its own (error {status}). Try again in a moment."
    if provider.is_local:
        return None
    model, place = f"{MODEL[provider.kind]} in {provider.place}", provider.place
    if status in (401, 403) and signs_in(provider.values):
        return "refused your sign-in. You need the role Cognitive Services OpenAI User."
    if status == 401 or "valid api key" in clues:  # Gemini gives a 400
        return f"did not accept the key. Check {KEY[provider.kind]} in {place}. {reconnect()}"
    if error.code in ("content_filter", "content_policy_violation", "data_inspection_failed"):
        return FILTERED
    if status == 402 or "insufficient_quota" in clues:
        return "says that the account has no credit left. Add some, or use another provider."
    if isinstance(error, openai.RateLimitError):
        wait = error.response.headers.get("retry-after", "")
        return f"has too many requests. Wait {f'{wait} seconds' if wait.isdigit() else 'a minute'}."
    if status == 400 and "tool_choice" in clues:
        return 'refused this tool_choice. Some servers cannot force a call: use "auto" there.'
    if "v1/responses" in clues or error.param == "reasoning_effort":
        remedy = 'Choose another (see docs/providers.md), or use Agent(..., api="responses").'
        return f"does not take this request for this model on Chat Completions. {remedy}"
    retired = re.search(r"model.*(deprecated|retired|decommissioned)", clues)
    if status == 410 or (retired and error.param in (None, "model")):
        return f"has retired this model. Put a current one in {model}."
    if error.code == "DeploymentNotFound":
        return f"has no deployment of this name. {model} must be the name that you gave it."
    is_page = WEB_PAGE.match(clues)
    if status == 404 and "model" in clues and not is_page:
        return f"lacks this model: it is misspelt or retired. Check {model}."
    if status in (404, 405):
        return f"has nothing at this path. Check the address, and any API version, in {place}."
    if status == 200 and isinstance(error.body, dict) and error.body.get("choices"):
        return "does not stream: it sent a whole reply. Leave out stream=True."
    if status < 400 or status == 511 or is_page:
        sent = f"{'a redirect' if 300 <= status < 400 else 'something else'} in place of a reply"
        return f"sent {sent}: perhaps a login page. Check the address, or sign in to your network."
    return None


def _words(body: Any) -> str:
    """The server's message, from wherever this provider puts it."""
    if isinstance(body, list):  # Gemini
        return " ".join(map(_words, body))
    if isinstance(body, str) and WEB_PAGE.match(body):
        return " ".join(re.findall(r"<title>([^<]*)", body))
    if not isinstance(body, dict):
        return str(body or "")
    said = [_words(body.get("message") or body.get("detail") or body.get("error") or str(body))]
    match body:
        case {"metadata": {"raw": cause}}:  # OpenRouter
            said.append(str(cause))
        case {"innererror": {"content_filter_result": dict(verdicts)}}:  # Azure
            said += [f"({name})" for name in verdicts if "'filtered': True" in str(verdicts[name])]
    return " ".join(said)


def _without_key(text: str, key: str) -> str:
    """Servers repeat a key whole, or its two ends. A short one counts only as a whole word."""
    own = re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key or 'no-key')}(?!\w)"
    return re.sub(rf"{own}|\b(sk-|eyJ)[\w.*-]{{8,}}|[\w-]{{0,12}}\*{{4,}}\w*", "[key]", text)
