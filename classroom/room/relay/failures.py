"""Say what failed: in full to the teacher, and to a learner only what is their own.

A provider's errors can quote a part of the key, and name the organisation or address.
So a learner gets the provider's words only when these are about their own request.
"""

import re
import sys
import time
from pathlib import Path

import httpx2
import openai

from classroom.room.refusals import Refusal
from coursekit.connection.entra import SignInError
from coursekit.connection.explain import (
    FILTER_CODES,
    RECONNECT,
    WEB_PAGE,
    fit_to_show,
    servers_words,
)
from coursekit.connection.providers import KEY, Provider
from coursekit.connection.replay import NoModelError
from coursekit.support.data import Json
from coursekit.support.secrets import MASK, mask, spellings_of

BAD_REQUEST = (400, 413, 422)
BUSY = (429, 503, 529)
# Were these charged, five tries in an outage would spend a learner's whole budget.
OUTAGE = (500, 502)
TIMED_OUT = 408
RETRY_SECONDS = 10
REPEAT_SECONDS = 60  # A class meets one fault many times. The teacher reads it once.
PIECE_OF_A_KEY = 6  # characters

NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
# Some providers refuse a key or an account with the status of a bad request.
ACCOUNT_CODES = re.compile(r"api_key|quota|billing|credit|spend_limit|model_not_found")
ACCOUNT_WORDS = re.compile(
    r"(incorrect|invalid) api key|api key (not|expired)|credit balance"
    r"|your (organi[sz]ation|account|subscription|project|team)",
    re.IGNORECASE,
)
LOOKS_PRIVATE = re.compile(
    r"""
    \*\*\* | :// | \w@\w | \b\d+(\.\d+){3}\b      # a masked key, or an address
    | \b(sk-|org-|org_[0-9]|proj_\w{12})          # the ids of keys and accounts
    | [0-9a-f]{8}(-[0-9a-f]{4}){3}
    | (?<![\w\#$/])/(?!v1/)[\w.-]+/ | \b[A-Z]:\\  # a path, but not one of the API's
    """,
    re.VERBOSE,
)


def cost_nothing(error: Exception) -> bool:
    """Whether the request was turned away before the model worked on it."""
    if isinstance(error, NoModelError | SignInError) or was_never_sent(error):
        return True
    if not isinstance(error, openai.APIStatusError):
        return False

    # Azure charges for what its filter read, and Groq refuses after it has written.
    if error.code in FILTER_CODES or "failed_generation" in str(error.body):
        return False
    if error.type == "model_error":  # OpenAI's 500 for a reply that came out wrong
        return False

    status = error.status_code
    return status in BUSY + OUTAGE or (status < 500 and status != TIMED_OUT)


def was_never_sent(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, NEVER_SENT):
            return True
        error = error.__cause__
    return False


class Failures:
    """Turns one provider's errors into refusals, and tells the teacher of theirs."""

    def __init__(self, provider: Provider) -> None:
        self.key = provider.values.get(KEY.get(provider.kind, ""), "")
        self.private = private_texts(provider, self.key)
        self.last_told: dict[str, float] = {}

    def refusal_for(self, error: Exception) -> Refusal:
        """Give what a learner is told of a request that brought no reply."""
        if isinstance(error, NoModelError | SignInError):
            return self.refused_the_teacher(error)
        if not isinstance(error, openai.APIStatusError):
            return self.failed(error)

        status = error.status_code
        if is_about_the_account(error.body):
            return self.refused_the_teacher(error)
        if status in BAD_REQUEST and not WEB_PAGE.match(str(error.body)):
            return self.bad_request(status, error.body)
        if status in BUSY:
            return busy(error.response)
        if status < 500 and status != TIMED_OUT:
            return self.refused_the_teacher(error)
        return self.failed(error)

    def error_in_reply(self, error: object) -> Json:
        """Give what a learner is told of an error that came with the status 200."""
        if is_about_the_request(error):
            return self.bad_request(400, error).error
        return self.failed(servers_words(error)).error

    def bad_request(self, status: int, body: object) -> Refusal:
        """Give the provider's own words, which tell the learner what to change."""
        fields = body if isinstance(body, dict) else {}
        code = self.without_private(str(fields.get("code") or ""))
        param = self.without_private(str(fields.get("param") or ""))
        message = self.without_private(servers_words(body))
        return Refusal(status, code or None, message, param=param or None)

    def refused_the_teacher(self, cause: object) -> Refusal:
        words = str(cause).replace(RECONNECT, "Then start the room again.")
        self.tell_teacher("refused", f"The room's model cannot be used. {words}")
        return Refusal(
            502,
            "provider_refused",
            "The room's model cannot be used as it is set up. Nothing is wrong with "
            "your request. Tell your teacher, whose terminal says why.",
        )

    def failed(self, cause: object) -> Refusal:
        self.tell_teacher("failed", f"A request to the room's model failed. {cause}")
        return Refusal(
            502,
            "provider_failed",
            "The room's model did not answer, or stopped halfway. Try again, and if "
            "it goes on, tell your teacher.",
        )

    def tell_teacher(self, topic: str, text: str) -> None:
        """Print a line in the room's terminal, unless its topic has just come up."""
        now = time.monotonic()
        if now < self.last_told.get(topic, now - REPEAT_SECONDS) + REPEAT_SECONDS:
            return
        self.last_told[topic] = now

        # The terminal may be on the projector.
        words = [MASK if self.shows_key(word) else word for word in text.split()]
        print(fit_to_show(" ".join(words)), file=sys.stderr, flush=True)

    def without_key(self, text: str) -> str:
        """Give a reply's text without the key, which a server might echo."""
        return mask(text, spellings_of(self.key))

    def without_private(self, text: str) -> str:
        """Give an error's text with a mask for each word that may be the teacher's."""
        words = fit_to_show(mask(text, self.private)).split()
        return " ".join(MASK if self.is_private(word) else word for word in words)

    def is_private(self, word: str) -> bool:
        return bool(LOOKS_PRIVATE.search(word)) or self.shows_key(word)

    def shows_key(self, word: str) -> bool:
        """Whether a word holds a piece of the key, or its last characters."""
        if not spellings_of(self.key):  # none, or a placeholder
            return False
        starts = range(len(word) - PIECE_OF_A_KEY + 1)
        pieces = (word[start : start + PIECE_OF_A_KEY] for start in starts)
        return self.key[-4:] in word or any(piece in self.key for piece in pieces)


def private_texts(provider: Provider, key: str) -> list[str]:
    """List what we know to be the teacher's own, longest first."""
    host = httpx2.URL(provider.url).host
    texts = [host, *spellings_of(key)]
    if provider.kind == "azure" and host.endswith(".azure.com"):
        texts.append(host.partition(".")[0])  # the resource's name
    if Path.home().name:
        texts.append(str(Path.home()))
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        if name in provider.values:
            texts.append(provider.values[name])
    return sorted(texts, key=len, reverse=True)


def is_about_the_account(error: object) -> bool:
    """Whether an error blames the teacher's key, account or choice of model."""
    fields = error if isinstance(error, dict) else {}
    if ACCOUNT_CODES.search(f"{fields.get('code')} {fields.get('type')}"):
        return True
    return bool(ACCOUNT_WORDS.search(servers_words(error)))


def is_about_the_request(error: object) -> bool:
    """Whether an error that has no status of its own blames the learner's request."""
    if not isinstance(error, dict) or is_about_the_account(error):
        return False
    if error.get("type") == "invalid_request_error":
        return True
    return error.get("code") in (400, "context_length_exceeded", *FILTER_CODES)


def busy(response: httpx2.Response) -> Refusal:
    """Give the refusal for a provider's rate limit, or the built-in model's queue."""
    wait = response.headers.get("retry-after", "")
    seconds = int(wait) if re.fullmatch(r"[0-9]{1,5}", wait) else RETRY_SECONDS
    return Refusal(
        429,
        "room_busy",
        f"The room's model is busy with other requests. Try again in {seconds} "
        "seconds. This one took nothing from your budget.",
        retry_after=seconds,
    )
