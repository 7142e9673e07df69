"""Keep the values that we know to be secret out of results and errors."""

import json
import os
import re
from collections.abc import Iterator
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


def mask(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def known_secrets() -> list[str]:
    """List each secret in each spelling. The longest are first, as one may hold another."""
    spellings = set()
    for value in [*_remembered, *secret_settings()]:
        secret = value.strip()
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


def is_secret_name(name: str) -> bool:
    name = name.upper()
    return bool(SECRET_NAME.search(name)) and not ABOUT_A_SECRET.search(name)
