"""Keep the values that we know to be secret out of results and errors."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from dotenv import dotenv_values

from coursekit import settings

MASK = "***"
SHORTEST_SECRET = 6  # Anything shorter would also match ordinary words and numbers.
# What everyone types as the key of a server that has none.
PLACEHOLDERS = {"no-key", "not-needed", "ollama", "lm-studio", "scripted"}

SECRET_NAME = re.compile(
    r"""
    (KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|APP_?ID)(_|\d|$)
    | (^|_)(AUTH|AUTHORIZATION|PASS|PAT|DSN)$
    | _PWD$
    """,
    re.VERBOSE,
)
# TOKEN_LIMIT and KEY_FILE say something about a secret, and are not one.
ABOUT_A_SECRET = re.compile(
    r"_(LIMIT|LENGTH|SECONDS|DATE|NAME|FILE|PATH|DIR|ENDPOINT)$|(?<!WEBHOOK)_URL$"
)
ADDRESS_START = re.compile(r"^https://[^/@]+/(?=.{16})")
# urllib takes a password for a port, and complains of that.
URL_LOGIN = re.compile(r"(://|nonnumeric port: ')[^\s/]+(?=@)")
URL_QUERY_VALUE = re.compile(r"([?&#][\w.%\[\]-]+=)[^\s&\"'<>]+")

_remembered: set[str] = set()


def remember_secret(value: object) -> None:
    """Hide this value from now on. It is for keys that are given in code."""
    if isinstance(value, str):
        _remembered.add(value)


def hide_secrets(text: str) -> str:
    """Give the text with a mask in place of each known secret."""
    return mask(text, known_secrets())


def hide_in_error(text: str) -> str:
    """Give a raised error's text with no known secret, and no URL's login or query.

    A library that fails quotes the URL that it asked for, and so any key in that.
    """
    text = hide_secrets(text)
    text = URL_LOGIN.sub(rf"\1{MASK}", text)
    return URL_QUERY_VALUE.sub(rf"\1{MASK}", text)


@contextmanager
def hiding_secrets(client: object) -> Iterator[None]:
    """Treat the client's key as a secret, and hide all in any error from the block."""
    remember_secret(getattr(client, "api_key", None))
    try:
        yield
    except BaseException as error:
        # A client that signs in may have got a new token meanwhile.
        remember_secret(getattr(client, "api_key", None))
        hide_in_exception(error, seen=set())
        raise


def hide_in_exception(error: BaseException | None, seen: set[int]) -> None:
    """Change an exception's words in place, and those of all that a traceback shows."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))

    def clean(value: Any) -> Any:
        if isinstance(value, BaseException):
            hide_in_exception(value, seen)
        elif type(value) is str:
            return hide_in_error(value)
        elif type(value) is dict:
            return {key: clean(item) for key, item in value.items()}
        elif type(value) in (list, tuple):
            return type(value)(map(clean, value))
        return value

    error.args = clean(error.args)
    vars(error).update(clean(vars(error)))  # The SDK's `message` and `body` are here.
    hide_in_exception(error.__cause__, seen)
    hide_in_exception(error.__context__, seen)


def mask(text: str, secrets: list[str]) -> str:
    """Give the text with a mask in place of each of these secrets."""
    for secret in secrets:
        if secret in text:
            text = text.replace(secret, MASK)
    return text


def known_secrets() -> list[str]:
    """List each secret in each spelling, longest first, as one may hold another."""
    spellings = set()
    for value in [*_remembered, *secret_settings()]:
        # A failed request to a webhook may quote only the path of its secret address.
        secret = ADDRESS_START.sub("", value.strip())
        if len(secret) < SHORTEST_SECRET or secret in PLACEHOLDERS:
            continue
        spellings.add(secret)
        spellings.add(quote(secret, errors="replace"))
        spellings.add(quote_plus(secret, errors="replace"))
        spellings.add(repr(secret)[1:-1])
        spellings.add(json.dumps(secret)[1:-1])
    return sorted(spellings, key=len, reverse=True)


def secret_settings() -> Iterator[str]:
    """Give the value of each setting whose name says that it is a secret."""
    for name in os.environ:
        if is_secret_name(name):
            yield os.environ[name]

    for path in {settings.env_file(), settings.own_file()}:
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                in_file = dotenv_values(stream=file)
        except OSError:
            continue
        for name, value in in_file.items():
            if value and is_secret_name(name):
                yield value


@lru_cache(maxsize=4096)  # Every result asks this of every variable's name.
def is_secret_name(name: str) -> bool:
    name = name.upper()
    return bool(SECRET_NAME.search(name)) and not ABOUT_A_SECRET.search(name)
